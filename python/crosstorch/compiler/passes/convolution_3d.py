"""Writes a convolution in three dimensions as one in two, with the depth in the batch and its taps in the channels."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..graph import Graph, value_of
from .decompose import decompose

aten = torch.ops.aten


def gather_taps(volumes: Tensor, taps: int, stride: int, padding: int, dilation: int) -> Tensor:
    """Gives [batch, depth of the result, channels * taps, height, width]."""
    padded = torch.constant_pad_nd(volumes, [0, 0, 0, 0, padding, padding])
    depth = (padded.shape[2] - dilation * (taps - 1) - 1) // stride + 1
    places = torch.arange(depth)[:, None] * stride + torch.arange(taps) * dilation
    return padded[:, :, places].transpose(1, 2).flatten(2, 3)


def add_taps(parts: Tensor, stride: int, padding: int, dilation: int, output_padding: int) -> Tensor:
    """Takes [batch, channels, depth, taps, height, width], and sums the parts that fall on each depth of the result."""
    depth, taps = parts.shape[2:4]
    result_depth = (depth - 1) * stride - 2 * padding + dilation * (taps - 1) + output_padding + 1
    distances = torch.arange(result_depth)[:, None] + padding - torch.arange(taps) * dilation
    places = (distances // stride).clamp(0, depth - 1)
    is_used = places * stride == distances
    return torch.where(is_used[:, :, None, None], parts[:, :, places, torch.arange(taps)], 0).sum(3)


def convolve(
    volumes: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Any:
    # One number stands for all three dimensions.
    geometry = [list(each) * (3 // len(each)) for each in (stride, padding, dilation, output_padding)]
    in_depth, in_plane = [each[0] for each in geometry], [each[1:] for each in geometry]
    taps = weight.shape[2]
    planes = volumes.transpose(1, 2) if transposed else gather_taps(volumes, taps, *in_depth[:3])
    options = (None if transposed else bias, *in_plane[:3], transposed, in_plane[3], groups)
    result = aten.convolution(planes.flatten(0, 1), weight.flatten(1, 2), *options)
    result = result.reshape(*planes.shape[:2], *result.shape[1:])
    if not transposed:
        return result.transpose(1, 2)
    result = add_taps(result.unflatten(2, (weight.shape[1] * groups, taps)).transpose(1, 2), *in_depth)
    return result if bias is None else result + bias[:, None, None, None]


def convolve_in_planes(graph: Graph) -> None:
    decompose(graph, {aten.convolution.default: convolve}, lambda node: value_of(node).dim() == 5)
