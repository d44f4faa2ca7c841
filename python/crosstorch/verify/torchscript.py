"""Runs a TorchScript model. runtime/libtorch binds inputs to arguments and flattens outputs by the same rules."""

import importlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from ..compiler.load import as_tensor
from ..errors import BadInput, reason_of


def load(file: Path) -> Any:
    try:
        # From release 2.16, torch.jit no longer exports this function.
        return importlib.import_module("torch.jit._serialization").load(file, map_location="cpu").eval()
    except Exception as error:
        reason = reason_of(error)
        help = "save the model again"
        if "version" in reason or "Unknown builtin op" in reason:
            help = "if a newer torch saved it, name that release with --torch"
        raise BadInput(f"torch {torch.__version__} cannot load {file}: {reason}", help) from error


def flatten(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from flatten(item)
    elif isinstance(value, complex):
        yield torch.tensor(value, dtype=torch.complex128)
    elif value is not None and not isinstance(value, str):
        tensor = as_tensor(value)
        yield tensor.dequantize() if tensor.is_quantized else tensor


def take_argument(kind: Any, inputs: deque[torch.Tensor]) -> Any:
    """Raises IndexError if the inputs run out."""
    if isinstance(kind, torch.OptionalType):
        return take_argument(kind.getElementType(), inputs) if inputs else None
    if isinstance(kind, torch.TupleType):
        return tuple(take_argument(item, inputs) for item in kind.elements())
    if kind == torch.ListType.ofTensors():
        return [inputs.popleft() for _ in range(max(len(inputs), 1))]
    if isinstance(kind, torch.TensorType):
        return inputs.popleft()
    for scalar, convert in ((torch.IntType, int), (torch.FloatType, float), (torch.BoolType, bool)):
        if isinstance(kind, scalar):
            return convert(inputs.popleft().item())
    raise BadInput(
        f"an argument of type {kind} cannot come from a .npy file", "wrap the model in one that takes tensors"
    )


def run(model: Any, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    inputs = deque(tensors)
    values = []
    wrong_count = BadInput(
        f"the number of inputs is {len(tensors)}, but the model is {model.forward.schema}",
        "give one --input for each argument, in order",
    )
    try:
        for argument in model.forward.schema.arguments[1:]:
            if not inputs and argument.has_default_value():
                break
            values.append(take_argument(argument.type, inputs))
    except IndexError:
        raise wrong_count from None
    if inputs:
        raise wrong_count
    outputs = list(flatten(model(*values)))
    if not outputs:
        raise BadInput("the model returns no tensor or number, so there is nothing to compare")
    return outputs
