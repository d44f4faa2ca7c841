"""Writes a convolution of float64 or integers as a sum of products, which Inductor compiles into one loop."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


def tap_places(length: int, taps: int, geometry: Sequence[int], is_transposed: bool) -> tuple[Tensor, Tensor]:
    """For each place of the result and each tap: the place of the input that it reads, and whether that exists."""
    stride, padding, dilation, output_padding = geometry
    extent, offsets = dilation * (taps - 1) + 1, torch.arange(taps) * dilation - padding
    if is_transposed:
        distances = torch.arange((length - 1) * stride - 2 * padding + extent + output_padding)[:, None] - offsets
        places = (distances // stride).clamp(0, length - 1)
        return places, places * stride == distances
    places = torch.arange((length + 2 * padding - extent) // stride + 1)[:, None] * stride + offsets
    return places.clamp(0, length - 1), (places >= 0) & (places < length)


def windows_of(input: Tensor, weight: Tensor, options: Sequence[Any]) -> Tensor:
    """Gives [batch, groups, 1, inputs of a group], and then a place and a tap for each dimension."""
    *steps, is_transposed, output_padding, groups = options
    rank, windows = input.dim() - 2, input
    for dim in reversed(range(rank)):
        geometry = [each[dim % len(each)] for each in (*steps, output_padding)]
        places, exists = tap_places(input.shape[2 + dim], weight.shape[2 + dim], geometry, is_transposed)
        picked = aten.index(windows, [*[None] * (2 + dim), places])
        windows = torch.where(exists[(..., *(None,) * (2 * (rank - 1 - dim)))], picked, 0)
    return windows.reshape(input.shape[0], groups, 1, input.shape[1] // groups, *windows.shape[2:])


def convolve_directly(input: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Any:
    rank, is_transposed, groups = input.dim() - 2, options[3], options[5]
    filters = weight.unflatten(0, (groups, -1))
    filters = (filters.transpose(1, 2) if is_transposed else filters)[(..., *(None, slice(None)) * rank)]
    terms = windows_of(input, weight, options) * filters
    result = terms.sum([3, *range(5, 5 + 2 * rank, 2)]).flatten(1, 2).to(input.dtype)
    return result if bias is None else result + bias[(..., *(None,) * rank)]


def convolution_gradients(gradient: Tensor, input: Tensor, weight: Tensor, _bias_sizes: Any, *options: Any) -> Any:
    """This serves an exported graph that holds the operator. Training has faster kernels."""
    rank, (strides, paddings, dilations, is_transposed, _, groups, _wanted) = input.dim() - 2, options
    # A stride may leave the last pixels unread, so the gradient is made large enough and then cut.
    extra = [0 if is_transposed else each - 1 for each in strides]
    of_input = aten.convolution(gradient, weight, None, strides, paddings, dilations, not is_transposed, extra, groups)
    of_input = of_input[(..., *(slice(size) for size in input.shape[2:]))]
    factors = gradient.unflatten(1, (groups, -1, 1))[(..., *(slice(None), None) * rank)]
    of_weight = (windows_of(input, weight, options[:6]) * factors).sum([0, *range(4, 4 + 2 * rank, 2)])
    of_weight = (of_weight.transpose(1, 2) if is_transposed else of_weight).flatten(0, 1)
    return of_input, of_weight, gradient.sum([0, *range(2, 2 + rank)])
