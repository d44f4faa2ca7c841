"""Replaces torch's random numbers in a step by ones that depend only on the seed and on the number of steps."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy
import torch
from torch import Tensor
from torch.fx import GraphModule, Node
from torch.utils._python_dispatch import TorchDispatchMode

from ..compiler.graph import arguments_of, calls_in, name_of
from ..errors import BadInput

aten = torch.ops.aten

# It takes the number of the draw within the step and a count, and gives that many values that are uniform in [0, 1).
Source = Callable[[int, Any], Tensor]


def mix_wide(bits: int) -> int:
    bits = (bits + 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def mix_narrow(bits: Any) -> Any:
    bits = (bits ^ bits >> 16) * numpy.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * numpy.uint32(0xC2B2AE35)
    return bits ^ bits >> 16


def step_noise(seed: int, step: int, draw: int, count: int) -> Tensor:
    """The values of runtime/src/kernels/step_noise.cpp."""
    high, low = map(numpy.uint32, divmod(mix_wide(mix_wide(mix_wide(seed) + step) + draw), 2**32))
    bits = mix_narrow(mix_narrow(numpy.arange(count, dtype=numpy.uint32) + low) ^ high)
    return torch.from_numpy((bits >> 8).astype(numpy.float32) / 2**24)


def draws_numbers(node: Node) -> bool:
    name = name_of(node)
    if not name.startswith("aten."):
        return False
    given = arguments_of(node)
    if given.get("train") is False or given.get("training") is False:
        return False
    for share in ("dropout_p", "dropout", *(["p"] if "dropout" in name else [])):
        if share in given:
            return bool(given[share]) and given.get("num_layers", 2) > 1
    target: Any = node.target
    return torch.Tag.nondeterministic_seeded in target.tags


class Noise(TorchDispatchMode):
    """It works below autograd, so it also sees the draws within attention and recurrent layers."""

    def __init__(self, source: Source) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.source = source
        self.draws = 0

    def uniform(self, shape: Sequence[Any]) -> Tensor:
        self.draws += 1
        return self.source(self.draws - 1, math.prod(shape)).view(list(shape))

    def normal(self, shape: Sequence[Any]) -> Tensor:
        """The Box-Muller transform."""
        return torch.sqrt(-2 * torch.log(1 - self.uniform(shape))) * torch.cos(2 * math.pi * self.uniform(shape))

    def dropout(self, input: Tensor, share: float) -> tuple[Tensor, Tensor]:
        if share == 1:
            return input * 0, torch.zeros_like(input, dtype=torch.bool)
        is_kept = self.uniform(input.shape) < 1 - share
        return input * is_kept * (1 / (1 - share)), is_kept

    def values(self, name: str, shape: Sequence[Any], given: dict[str, Any]) -> Tensor | None:
        if name == "bernoulli":
            is_one: Tensor = self.uniform(shape) < given.get("p", given["self"])
            return is_one
        if name in ("rand", "rand_like", "uniform"):
            low, high = float(given.get("from", 0)), float(given.get("to", 1))
            return self.uniform(shape) * (high - low) + low
        if name in ("randn", "randn_like", "normal_functional") or (name == "normal" and "self" in given):
            return self.normal(shape) * float(given.get("std", 1)) + float(given.get("mean", 0))
        return None

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = operator.overloadpacket.__name__
        if torch.Tag.nondeterministic_seeded not in operator.tags or "attention" in name:
            return operator(*args, **kwargs or {})
        given = {each.name: each.default_value for each in operator._schema.arguments}
        given |= dict(zip(given, args, strict=False)) | (kwargs or {})
        if name == "native_dropout":
            return operator(*args) if given["train"] is False else self.dropout(given["input"], given["p"])
        like = given.get("self")
        values = self.values(name.removesuffix("_"), given.get("size", ()) if like is None else like.shape, given)
        if values is None:
            raise BadInput(
                f"a training step cannot draw random numbers with aten.{name}",
                "use dropout, bernoulli, rand or randn, or make the numbers an input",
            )
        if like is None:
            return values.to(given["dtype"] or torch.float32)
        return (like if name.endswith("_") else torch.empty_like(like, dtype=given.get("dtype"))).copy_(values)


def noise_for(module: GraphModule, source: Source) -> contextlib.AbstractContextManager[Any]:
    return Noise(source) if any(map(draws_numbers, calls_in(module))) else contextlib.nullcontext()
