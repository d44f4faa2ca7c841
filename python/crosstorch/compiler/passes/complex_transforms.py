"""The three Fourier transforms of torch, written with the runtime's complex one along rows."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .complex_math import Parts, divide, parts_of

aten = torch.ops.aten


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
