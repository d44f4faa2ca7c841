"""Writes antialiased and area interpolation as two calls of the runtime's operator, first across and then down."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..graph import Graph
from .decompose import Decomposition, decompose

aten = torch.ops.aten


def resize(
    images: Tensor, size: Sequence[int], align_corners: bool, down: float | None, across: float | None, filter: str
) -> Any:
    batch, channels, height, width = images.shape
    along = torch.ops.crosstorch.resize_antialiased
    values = images.float() if images.dtype in (torch.float16, torch.bfloat16) else images
    values = along(values.reshape(batch * channels * height, width, 1), size[1], filter, align_corners, across or 0.0)
    values = along(values.reshape(batch * channels, height, size[1]), size[0], filter, align_corners, down or 0.0)
    return values.reshape(batch, channels, *size).to(images.dtype)


def resize_by_area(images: Tensor, size: Sequence[int], down: float | None, across: float | None) -> Any:
    """If either side grows, torch interpolates both. Its rounding of uint8 is not reproduced."""
    if not images.is_floating_point():
        return None
    sides = zip((down, across), size, images.shape[2:], strict=True)
    grows = any(factor > 1 if factor else new > old for factor, new, old in sides)
    return resize(images, size, False, down, across, "enlarged area" if grows else "area")


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten._upsample_bilinear2d_aa.default: functools.partial(resize, filter="linear"),
    aten._upsample_bicubic2d_aa.default: functools.partial(resize, filter="cubic"),
    "aten._upsample_lanczos2d_aa.default": functools.partial(resize, filter="lanczos"),
    "aten._upsample_inter_area2d.default": resize_by_area,
}


def use_runtime_resize(graph: Graph) -> None:
    decompose(graph, DECOMPOSITIONS, lambda _: True)
