"""Max pooling with indices, in the forms for which Inductor may call libtorch, and the gradient that reads them."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .decompose import Decomposition
from .window_pooling import window_count

aten = torch.ops.aten


def best_in_windows(values: Tensor, windows: Sequence[tuple[Tensor, Any]]) -> Any:
    """For each of the last dimensions, `windows` has a row of places for each window, and where the windows end."""
    rank = len(windows)
    lengths = values.shape[-rank:]
    indices = torch.arange(math.prod(lengths)).view(lengths).expand(values.shape)
    # The last dimension comes first, so that a tie goes to the element that libtorch visits first.
    for dim in range(-1, -rank - 1, -1):
        places, ends = windows[dim]
        # A place outside the window repeats the nearest one inside it.
        is_inside = (places >= 0) & (places < ends)
        lowest = torch.where(is_inside, places, lengths[dim]).amin(1, keepdim=True)
        highest = torch.where(is_inside, places, 0).amax(1, keepdim=True)
        picks = [*[None] * (values.dim() + dim), torch.minimum(torch.maximum(places, lowest), highest)]
        values, best = aten.index(values, picks).max(dim)
        indices = aten.index(indices, picks).gather(dim, best.unsqueeze(dim)).squeeze(dim)
    return values, indices


def adaptive_max_pool(values: Tensor, counts: Sequence[int]) -> Any:
    windows = []
    for length, count in zip(values.shape[-len(counts) :], counts, strict=True):
        starts = torch.arange(count) * length // count
        ends = (torch.arange(1, count + 1) * length + count - 1) // count
        windows.append((starts[:, None] + torch.arange(length // count + 2), ends[:, None]))
    return best_in_windows(values, windows)


def max_pool(
    rank: int, values: Tensor, kernel: Any, strides: Any, paddings: Any, dilations: Any, rounds_up: bool
) -> Any:
    windows = []
    for dim in range(-rank, 0):
        size, stride, padding, dilation = (
            each[dim % len(each)] for each in (kernel, strides or kernel, paddings, dilations)
        )
        count = window_count(values.shape[dim], (size - 1) * dilation + 1, stride, padding, rounds_up)
        windows.append(
            (torch.arange(count)[:, None] * stride - padding + torch.arange(size) * dilation, values.shape[dim])
        )
    return best_in_windows(values, windows)


def max_pool_gradient(gradient: Tensor, images: Tensor, *rest: Any) -> Tensor:
    totals = torch.zeros_like(images.flatten(-2))
    return totals.scatter_add(-1, rest[-1].flatten(-2), gradient.flatten(-2)).view(images.shape)


WITH_INDICES: dict[Any, Decomposition] = {
    aten.adaptive_max_pool2d.default: adaptive_max_pool,
    aten.adaptive_max_pool3d.default: adaptive_max_pool,
    aten.max_pool2d_with_indices.default: functools.partial(max_pool, 2),
    aten.max_pool3d_with_indices.default: functools.partial(max_pool, 3),
}
