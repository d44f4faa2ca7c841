"""Writes antialiased interpolation as two calls of the runtime's operator, first across and then down."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..graph import Graph
from .decompose import decompose

aten = torch.ops.aten


def resize(
    images: Tensor, size: Sequence[int], align_corners: bool, down: float | None, across: float | None, is_cubic: bool
) -> Any:
    batch, channels, height, width = images.shape
    along = torch.ops.crosstorch.resize_antialiased
    values = images.float() if images.dtype in (torch.float16, torch.bfloat16) else images
    values = along(values.reshape(batch * channels * height, width, 1), size[1], is_cubic, align_corners, across or 0.0)
    values = along(values.reshape(batch * channels, height, size[1]), size[0], is_cubic, align_corners, down or 0.0)
    return values.reshape(batch, channels, *size).to(images.dtype)


DECOMPOSITIONS = {
    aten._upsample_bilinear2d_aa.default: functools.partial(resize, is_cubic=False),
    aten._upsample_bicubic2d_aa.default: functools.partial(resize, is_cubic=True),
}


def use_runtime_resize(graph: Graph) -> None:
    decompose(graph, DECOMPOSITIONS, lambda _: True)
