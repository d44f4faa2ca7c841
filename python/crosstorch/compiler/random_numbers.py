"""Gives a model that samples its own seeded generator, so that Python and every bundle draw the same numbers.

Its state is a tensor of the model, with a seed and a count of draws.
"""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .graph import calls_in
from .random_words import random_words

STATE_NAME = "random_state"


class Generator(TorchFunctionMode):
    """Replaces the calls of torch's sampling operators. It computes in float64."""

    def __init__(self, state: Tensor) -> None:
        super().__init__()
        self.state = state

    def words(self, shape: Any) -> tuple[Tensor, Tensor]:
        left, right = random_words(self.state, math.prod(shape))
        self.state.add_(torch.arange(2))
        return left.view(shape), right.view(shape)

    def unit(self, shape: Any) -> Tensor:
        """Above 0 and below 1."""
        high, low = self.words(shape)
        return ((high * 2**20 + (low >> 12)).double() + 0.5) * 2.0**-52

    def uniform(self, shape: Any, dtype: torch.dtype) -> Tensor:
        """It has no more digits than the type, which would round some values to 1."""
        step = torch.finfo(dtype).eps / 2
        return (self.unit(shape) / step).floor() * step

    def normal(self, shape: Any) -> Tensor:
        radius, angle = ((each.double() + 0.5) * 2.0**-32 for each in self.words(shape))
        return (-2 * radius.log()).sqrt() * (2 * math.pi * angle).cos()

    def integers(self, shape: Any, low: int, high: int) -> Tensor:
        first, second = self.words(shape)
        return (first * 2**31 + (second >> 1)) % (high - low) + low

    def choose(self, weights: Tensor, count: int, replaces: bool) -> Tensor:
        is_valid = ((weights >= 0) & weights.isfinite()).all() & (weights.sum(-1) > 0).all()
        torch.ops.aten._assert_async.msg(is_valid, "a probability is negative or not finite, or all are zero")
        if not replaces:
            return (weights / -self.unit(weights.shape).log()).topk(count).indices
        totals = weights.double().cumsum(-1)
        return torch.searchsorted(totals, self.unit((*weights.shape[:-1], count)) * totals[..., -1:])

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        if function is torch.ops.higher_order.wrap_with_set_grad_enabled:
            with self:
                return arguments[1](*arguments[2:])
        if not (sampler := sampler_of(function)):
            return function(*arguments, **options)
        schema = function._schema
        given = {each.name: each.default_value for each in schema.arguments}
        given |= dict(zip(given, arguments, strict=False)) | options
        like = next((each for each in arguments if isinstance(each, Tensor)), None)
        is_whole = schema.name in ("aten::randint", "aten::randperm", "aten::multinomial")
        dtype = options.get("dtype") or (torch.int64 if is_whole else torch.float32 if like is None else like.dtype)
        shape = given.get("size", () if like is None else like.shape)
        values = sampler(self, shape, given | {"dtype": dtype}).to(dtype)
        return arguments[0].copy_(values) if schema.is_mutable else values


def shifted_normal(generator: Generator, shape: Any, given: dict[str, Any]) -> Any:
    shapes = [each.shape for each in (given["mean"], given["std"]) if isinstance(each, Tensor)]
    return generator.normal(torch.broadcast_shapes(shape, *shapes)) * given["std"] + given["mean"]


def scaled_uniform(generator: Generator, shape: Any, given: dict[str, Any]) -> Any:
    return generator.uniform(shape, given["dtype"]) * (given["to"] - given["from"]) + given["from"]


# By an operator's name without the ending "_" or "_like". Each takes the shape and the arguments by name.
SAMPLERS: dict[str, Callable[[Generator, Any, dict[str, Any]], Any]] = {
    "rand": lambda generator, shape, given: generator.uniform(shape, given["dtype"]),
    "randn": lambda generator, shape, _: generator.normal(shape),
    "randint": lambda generator, shape, given: generator.integers(shape, given.get("low", 0), given["high"]),
    "randperm": lambda generator, _, given: generator.unit([given["n"]]).argsort(stable=True),
    "uniform": scaled_uniform,
    "normal": shifted_normal,
    "log_normal": lambda *arguments: shifted_normal(*arguments).exp(),
    "exponential": lambda generator, shape, given: -generator.unit(shape).log() / given["lambd"],
    "geometric": lambda generator, shape, given: (generator.unit(shape).log() / math.log1p(-given["p"])).ceil(),
    "cauchy": lambda g, shape, given: (math.pi * (g.unit(shape) - 0.5)).tan() * given["sigma"] + given["median"],
    "bernoulli": lambda generator, shape, given: generator.unit(shape) < given.get("p", given["self"]),
    "multinomial": lambda generator, _, given: generator.choose(
        given["self"], given["num_samples"], given["replacement"]
    ),
}


def sampler_of(function: Any) -> Any:
    if not isinstance(function, torch._ops.OpOverload) or function.namespace != "aten":
        return None
    return SAMPLERS.get(function._schema.name.removeprefix("aten::").removesuffix("_like").removesuffix("_"))


def draws_random_numbers(module: torch.nn.Module) -> bool:
    return any(sampler_of(node.target) for node in calls_in(module))


def own_generator(names: list[list[str]], tensors: Sequence[Tensor]) -> Any:
    """The context for a call of a program whose stored tensors have these names. Training has its own numbers."""
    if [STATE_NAME] not in names or torch.is_grad_enabled():
        return contextlib.nullcontext()
    return Generator(tensors[names.index([STATE_NAME])])
