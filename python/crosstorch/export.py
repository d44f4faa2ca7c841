"""Writes the files that the command takes, from the modules and tensors of the running program."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy
import torch
from torch.utils import _pytree as pytree

from .command import Error
from .compiler.passes.box_counts import any_box_count
from .errors import reason_of


def copied(inputs: Any) -> Any:
    """Export would take a tensor that is passed twice for one input, and would save the whole storage of a view."""
    tensors = pytree.tree_map_only(numpy.ndarray, lambda array: torch.from_numpy(array.copy()), inputs)
    return pytree.tree_map_only(
        torch.Tensor, lambda tensor: tensor.detach().clone(memory_format=torch.contiguous_format), tensors
    )


def call_arguments(inputs: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(inputs, Mapping):
        return (), copied(dict(inputs))
    return copied(tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)), {}


@contextlib.contextmanager
def restored_afterwards(module: torch.nn.Module) -> Iterator[None]:
    """Undoes the change of mode, and the assignments to attributes that `forward` makes while it is traced."""
    attributes = [(vars(each), dict(vars(each))) for each in module.modules()]
    try:
        yield
    finally:
        for current, original in attributes:
            current.clear()
            current.update(original)


def export(module: torch.nn.Module, inputs: Any, dynamic_shapes: Any, trains: bool) -> torch.export.ExportedProgram:
    arguments, keywords = call_arguments(inputs)
    with restored_afterwards(module), torch.set_grad_enabled(trains), any_box_count():
        if not trains:
            module.eval()
        try:
            return torch.export.export(module, arguments, keywords, dynamic_shapes=dynamic_shapes)
        except Exception as error:
            raise Error(
                f"torch.export cannot export {type(module).__name__}: {reason_of(error)}",
                "check that the module runs with these inputs; torch's whole message is this exception's cause",
            ) from error


def save_model(file: Path, model: object, inputs: Any, dynamic_shapes: Any, trains: bool) -> None:
    if isinstance(model, torch.nn.Module):
        model = export(model, inputs, dynamic_shapes, trains)
    elif not isinstance(model, torch.export.ExportedProgram):
        raise Error(
            f"deploy takes a torch.nn.Module, and not {type(model).__name__}", "call it from a module's forward"
        )
    elif inputs is not None or dynamic_shapes is not None:
        raise Error("an ExportedProgram has its own example inputs and sizes", "pass None for them")
    torch.export.save(model, file)


def save_examples(folder: Path, examples: Iterable[Any]) -> None:
    """Writes a folder for --calibrate."""
    folder.mkdir()
    for number, example in enumerate(examples):
        leaves = pytree.tree_leaves(call_arguments(example))
        arrays = [leaf.numpy(force=True) for leaf in leaves if isinstance(leaf, torch.Tensor)]
        if len(arrays) == 1:
            numpy.save(folder / f"{number:06}.npy", arrays[0])
        else:
            numpy.savez(folder / f"{number:06}.npz", *arrays)
