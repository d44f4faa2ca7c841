"""torch's operators on complex tensors, written for their real and imaginary parts."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .decompose import Decomposition

aten = torch.ops.aten


class Parts(NamedTuple):
    """Two tensors, numbers or nodes."""

    real: Any
    imag: Any


def parts_of(value: Any) -> Parts:
    if isinstance(value, Parts):
        return value
    if isinstance(value, Tensor):
        return Parts(value, torch.zeros_like(value))
    return Parts(value.real, value.imag) if isinstance(value, complex) else Parts(value, 0)


def multiply(left: Any, right: Any) -> Parts:
    (a, b), (c, d) = parts_of(left), parts_of(right)
    return Parts(a * c - b * d, a * d + b * c)


def add(left: Any, right: Any, alpha: Any = 1, sign: int = 1) -> Parts:
    (a, b), (c, d) = parts_of(left), parts_of(right) if alpha == 1 else multiply(right, alpha)
    return Parts(a + sign * c, b + sign * d)


def divide(left: Any, right: Any) -> Parts:
    """The divisor is scaled so that its square does not overflow."""
    (a, b), (c, d) = parts_of(left), parts_of(right)
    if not isinstance(right, Parts | complex):
        return Parts(a / c, b / c)
    c, d = (each if isinstance(each, Tensor) else a.new_full((), each, dtype=torch.float64) for each in (c, d))
    is_flat = c.abs() >= d.abs()
    ratio = torch.where(is_flat, d / c, c / d)
    scale = torch.where(is_flat, c + d * ratio, d + c * ratio)
    real = torch.where(is_flat, a + b * ratio, a * ratio + b) / scale
    imag = torch.where(is_flat, b - a * ratio, b * ratio - a) / scale
    is_zero = (c == 0) & (d == 0)
    return Parts(torch.where(is_zero, a / c.abs(), real), torch.where(is_zero, b / d.abs(), imag))


def polar(radius: Tensor, angle: Tensor) -> Parts:
    return Parts(radius * angle.cos(), radius * angle.sin())


def exponential(value: Parts) -> Parts:
    real, imag = polar(value.real.exp(), value.imag)
    return Parts(real, torch.where(value.imag == 0, value.imag, imag))


def transform(value: Parts, dims: Sequence[int], is_inverse: bool) -> Parts:
    for dim in dims:
        pairs = torch.stack([each.transpose(dim, -1) for each in value], -1)
        pairs = torch.ops.crosstorch.fourier_transform(pairs, is_inverse)
        value = Parts(*(pairs.select(-1, part).transpose(dim, -1) for part in (0, 1)))
    return value


def normalised(value: Parts, lengths: Sequence[int], normalization: int) -> Parts:
    """torch's codes are 0 for no division, 1 for one by the square root of the length, and 2 for one by the length."""
    length = value.real.new_full((), math.prod(lengths))
    return divide(value, length.sqrt() if normalization == 1 else length) if normalization else value


def along(dim: int, tensor: Tensor) -> Tensor:
    """The indices of a dimension, in a shape that broadcasts to the tensor's."""
    return torch.arange(tensor.shape[dim]).view(tensor.shape[dim], *[1] * (tensor.dim() - 1 - dim))


def complex_to_complex(value: Parts, dims: Sequence[int], normalization: int, forward: bool) -> Parts:
    return normalised(transform(value, dims, not forward), [value.real.shape[dim] for dim in dims], normalization)


def real_to_complex(signal: Tensor, dims: Sequence[int], normalization: int, onesided: bool) -> Parts:
    last, length = dims[-1], signal.shape[dims[-1]]
    real, imag = transform(parts_of(signal), [last], False)
    # These frequencies are real. A rounding error there would decide whether an angle is pi or -pi.
    frequencies = along(last, imag)
    value = Parts(real, torch.where((frequencies == 0) | (2 * frequencies == length), 0.0, imag))
    if onesided:
        value = Parts(*(each.narrow(last, 0, length // 2 + 1) for each in value))
    return normalised(transform(value, dims[:-1], False), [signal.shape[dim] for dim in dims], normalization)


def complex_to_real(value: Parts, dims: Sequence[int], normalization: int, length: int) -> Any:
    last, frequencies = dims[-1], torch.arange(length)
    mirrored = [*[None] * last, torch.minimum(frequencies, length - frequencies)]
    real, imag = (aten.index(each, mirrored) for each in transform(value, dims[:-1], True))
    twice = 2 * along(last, imag)
    imag = torch.where((twice == 0) | (twice == length), 0.0, torch.where(twice > length, -imag, imag))
    return normalised(transform(Parts(real, imag), [last], True), [real.shape[dim] for dim in dims], normalization).real


def on_each_part(operator: Any, value: Any, *rest: Any, **options: Any) -> Parts:
    return Parts(*(operator(each, *rest, **options) for each in value))


def concatenate(values: Sequence[Any], dim: int = 0) -> Parts:
    return Parts(*(torch.cat(each, dim) for each in zip(*map(parts_of, values), strict=True)))


def pad(value: Parts, sizes: Sequence[int], filler: Any = 0) -> Parts:
    return Parts(*(aten.constant_pad_nd(each, sizes, part) for each, part in zip(value, parts_of(filler), strict=True)))


def convert(value: Any, dtype: torch.dtype | None = None, **_: Any) -> Any:
    """The caller casts the result."""
    if dtype is None or dtype.is_complex:
        return parts_of(value)
    return (value.real != 0) | (value.imag != 0) if dtype == torch.bool else value.real


def reduce(operator: Any, value: Any, dims: Any, keepdim: bool = False, **_: Any) -> Parts:
    return on_each_part(operator, parts_of(value), dims, keepdim)


LINEAR = (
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
    aten._conj.default: lambda value: Parts(value.real, -value.imag),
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
