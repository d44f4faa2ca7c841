"""Operators that read images at computed places: grid_sample in three dimensions, and torchvision's."""

import functools
import itertools
from typing import Any

import torch
from torch import Tensor

from .decompose import Decomposition
from .selection import widened

aten = torch.ops.aten
runtime = torch.ops.crosstorch

NEAREST, BICUBIC = 1, 2
ZEROS, REFLECTION = 0, 2


def source_position(grid: Tensor, length: int, padding: int, aligns_corners: bool) -> Any:
    span, first = (length - 1, 0.0) if aligns_corners else (length, -0.5)
    position: Any = (grid + 1) / 2 * span
    if padding == REFLECTION:
        position = position.abs() % torch.sym_max(2 * span, 1)
        position = torch.minimum(position, 2 * span - position)
    return position + first if padding == ZEROS else (position + first).clamp(0, length - 1)


def neighbours(position: Tensor, length: int, mode: int) -> list[tuple[Tensor, Tensor, Tensor]]:
    """For each element that a sample reads along one dimension: its index, its weight, and whether it exists."""
    low = position.floor()
    pairs = [(low, low + 1 - position), (low + 1, position - low)]
    pairs = [(position.round(), torch.ones_like(position))] if mode == NEAREST else pairs
    inside = [(place >= 0) & (place < length) for place, _ in pairs]
    return [
        (torch.where(has, place, 0).long(), weight, has) for (place, weight), has in zip(pairs, inside, strict=True)
    ]


def grid_sample_3d(volumes: Tensor, grid: Tensor, mode: int, padding: int, aligns_corners: bool) -> Any:
    if mode == BICUBIC:
        return None
    positions = [
        source_position(widened(grid[..., 2 - d]), volumes.shape[2 + d], padding, aligns_corners) for d in range(3)
    ]
    batch, total = torch.arange(volumes.shape[0])[:, None, None, None], widened(volumes.new_zeros(()))
    for z, y, x in itertools.product(*(neighbours(positions[d], volumes.shape[2 + d], mode) for d in range(3))):
        term = volumes[batch, :, z[0], y[0], x[0]] * (z[1] * y[1] * x[1])[..., None]
        total = total + torch.where((z[2] & y[2] & x[2])[..., None], term, 0)
    return total.movedim(-1, 1).to(volumes.dtype)


def deform_conv2d(images: Tensor, weight: Tensor, offsets: Tensor, mask: Tensor, bias: Tensor, *geometry: Any) -> Any:
    strides, paddings, dilations, (groups, offset_groups, has_mask) = (
        *(geometry[n : n + 2] for n in (0, 2, 4)),
        geometry[6:],
    )
    batch, (height, width), kernel = images.shape[0], offsets.shape[2:], weight.shape[2:]
    offsets = widened(offsets).reshape(batch, offset_groups, *kernel, 2, height, width)
    taps = [torch.arange(kernel[0])[:, None, None, None], torch.arange(kernel[1])[:, None, None]]
    outputs = [torch.arange(height)[:, None], torch.arange(width)]
    positions = [
        offsets[:, :, :, :, d] + (outputs[d] * strides[d] - paddings[d] + taps[d] * dilations[d]) for d in (0, 1)
    ]
    pixels = images.unflatten(1, (offset_groups, -1))
    image, group = torch.arange(batch).view(batch, 1, 1, 1, 1, 1), torch.arange(offset_groups).view(-1, 1, 1, 1, 1)
    samples = offsets.new_zeros(())
    for y, x in itertools.product(*(neighbours(positions[d], images.shape[2 + d], 0) for d in (0, 1))):
        term = pixels[image, group, :, y[0], x[0]] * (y[1] * x[1])[..., None]
        samples = samples + torch.where((y[2] & x[2])[..., None], term, 0)
    if has_mask:
        samples = samples * mask.reshape(batch, offset_groups, *kernel, height, width, 1)
    # The samples of each place become the channels of a convolution with one tap.
    samples = samples.movedim(-1, 2).flatten(1, 4)
    result = torch.conv2d(samples, widened(weight).flatten(1)[..., None, None], widened(bias), groups=groups)
    return result.to(images.dtype)


def on_regions(name: str, is_position_sensitive: bool, images: Tensor, regions: Tensor, *options: Any) -> Any:
    """The second result of torchvision's operator serves only the gradient."""
    result = getattr(runtime, name)(widened(images), widened(regions), *options, is_position_sensitive)
    return result.to(images.dtype), None


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten.grid_sampler_3d.default: grid_sample_3d,
    "torchvision.deform_conv2d.default": deform_conv2d,
    "torchvision.roi_align.default": lambda *arguments: on_regions("roi_align", False, *arguments)[0],
    "torchvision.ps_roi_align.default": lambda *arguments: on_regions("roi_align", True, *arguments, True),
    "torchvision.roi_pool.default": functools.partial(on_regions, "roi_pool", False),
    "torchvision.ps_roi_pool.default": functools.partial(on_regions, "roi_pool", True),
    "torchvision.nms.default": lambda boxes, scores, limit: runtime.nms(widened(boxes), widened(scores), limit),
}
