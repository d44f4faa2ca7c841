"""The rule for each operator on complex tensors."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from .complex_math import (
    Parts,
    add,
    add_product,
    conjugate,
    divide,
    equal,
    exponential,
    logarithm,
    multiply,
    parts_of,
    polar,
    power,
    product,
    sign,
    square_root,
)
from .complex_transforms import complex_to_complex, complex_to_real, real_to_complex
from .decompose import Decomposition

aten = torch.ops.aten


def on_each_part(operator: Any, value: Any, *rest: Any, **options: Any) -> Parts:
    return Parts(*(operator(each, *rest, **options) for each in value))


def concatenate(values: Sequence[Any], dim: int = 0, join: Any = torch.cat) -> Parts:
    return Parts(*(join(each, dim) for each in zip(*map(parts_of, values), strict=True)))


def pad(value: Parts, sizes: Sequence[int], filler: Any = 0) -> Parts:
    return Parts(*(aten.constant_pad_nd(each, sizes, part) for each, part in zip(value, parts_of(filler), strict=True)))


def convert(value: Any, dtype: torch.dtype | None = None, **_: Any) -> Any:
    """The caller casts the result."""
    if dtype is None or dtype.is_complex:
        return parts_of(value)
    return (value.real != 0) | (value.imag != 0) if dtype == torch.bool else value.real


def reduce(operator: Any, value: Any, dims: Any, keepdim: bool = False, **_: Any) -> Parts:
    return on_each_part(operator, parts_of(value), dims, keepdim)


def full(size: Any, filler: Any, dtype: torch.dtype | None = None, **_: Any) -> Parts:
    return Parts(*(torch.full(size, each, dtype=torch.float64) for each in parts_of(filler)))


def full_like(like: Any, filler: Any, dtype: torch.dtype | None = None, **_: Any) -> Any:
    return convert(full(parts_of(like).real.shape, filler), dtype)


def in_pairs(operator: Any, position: int, value: Any, *rest: Any, **options: Any) -> Parts:
    """For an operator that combines the parts of its first argument with those of the one at `position`."""
    pairs = zip(parts_of(value), parts_of(rest[position - 1]), strict=True)
    return Parts(*(operator(a, *rest[: position - 1], b, *rest[position:], **options) for a, b in pairs))


# The operators that combine two tensors linearly, with the position of the second among their arguments.
COMBINING = {
    aten.copy.default: 1,
    aten.fill.Scalar: 1,
    aten.fill.Tensor: 1,
    aten.index_put.default: 2,
    aten.masked_fill.Scalar: 2,
    aten.select_scatter.default: 1,
    aten.slice_scatter.default: 1,
}
LINEAR = (
    *(aten.diagonal.default, aten.gather.default, aten.repeat.default, aten.squeeze.default, aten.unfold.default),
    *(aten.tril.default, aten.triu.default, aten.lift_fresh_copy.default),
    *(aten.alias.default, aten.clone.default, aten.detach.default, aten.expand.default, aten.flip.default),
    *(aten.index.Tensor, aten.index_select.default, aten.neg.default, aten.permute.default, aten.reshape.default),
    *(aten.roll.default, aten.select.int, aten.slice.Tensor, aten.squeeze.dim, aten.squeeze.dims, aten.t.default),
    *(aten.transpose.int, aten.unsqueeze.default),
)

# Each takes the arguments of a call as they were given, with Parts for a complex tensor.
RULES: dict[Any, Decomposition] = {
    **{operator: functools.partial(on_each_part, operator) for operator in LINEAR},
    **{operator: functools.partial(reduce, operator) for operator in (aten.sum.dim_IntList, aten.mean.dim)},
    aten.view_as_complex.default: lambda pairs: Parts(pairs.select(-1, 0), pairs.select(-1, 1)),
    aten.view_as_real.default: lambda value: torch.stack(list(value), -1),
    aten.complex.default: Parts,
    aten.polar.default: polar,
    aten._to_copy.default: convert,
    **dict.fromkeys((aten._conj.default, aten._conj_physical.default), conjugate),
    **{operator: functools.partial(in_pairs, operator, position) for operator, position in COMBINING.items()},
    **dict.fromkeys((aten.eq.Tensor, aten.eq.Scalar), equal),
    **dict.fromkeys((aten.ne.Tensor, aten.ne.Scalar), lambda left, right: ~equal(left, right)),
    **{each: functools.partial(product, each) for each in (aten.mm.default, aten.bmm.default)},
    aten.addmm.default: functools.partial(add_product, aten.mm.default),
    aten.sum.default: lambda value, **_: reduce(aten.sum.dim_IntList, value, None),
    aten.mean.default: lambda value, **_: reduce(aten.mean.dim, value, None),
    aten.where.self: lambda mask, *both: Parts(*map(functools.partial(torch.where, mask), *map(parts_of, both))),
    aten.stack.default: lambda values, dim=0: concatenate(values, dim, torch.stack),
    aten.full.default: full,
    aten.full_like.default: full_like,
    aten.scalar_tensor.default: lambda filler, **_: full([], filler),
    **dict.fromkeys((aten.zeros.default, aten.empty.memory_format), lambda size, **_: full(size, 0)),
    **dict.fromkeys((aten.zeros_like.default, aten.empty_like.default), functools.partial(full_like, filler=0)),
    aten.ones_like.default: functools.partial(full_like, filler=1),
    aten.cumsum.default: lambda value, dim, **_: on_each_part(aten.cumsum.default, parts_of(value), dim),
    aten.log.default: logarithm,
    aten.sqrt.default: square_root,
    aten.sgn.default: sign,
    aten.reciprocal.default: lambda value: divide(torch.ones_like(value.real), value),
    aten.pow.Tensor_Scalar: power,
    aten.mul.Scalar: multiply,
    aten.div.Scalar: divide,
    aten.abs.default: lambda value: torch.hypot(*value),
    aten.angle.default: lambda value: torch.atan2(value.imag, value.real),
    aten.exp.default: exponential,
    aten.add.Tensor: add,
    aten.sub.Tensor: functools.partial(add, sign=-1),
    aten.mul.Tensor: multiply,
    aten.div.Tensor: divide,
    aten.cat.default: concatenate,
    aten.constant_pad_nd.default: pad,
    aten._fft_c2c.default: complex_to_complex,
    aten._fft_r2c.default: real_to_complex,
    aten._fft_c2r.default: complex_to_real,
}
