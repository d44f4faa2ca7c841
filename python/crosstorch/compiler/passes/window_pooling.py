"""Pools one dimension at a time where Inductor may call libtorch: with large windows, or adaptively in 3-D."""

import functools
import math
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..graph import Graph, arguments_of, value_of
from .decompose import inline, replace_results

aten = torch.ops.aten

# Inductor compiles windows of up to this many elements in every release.
LARGEST_WINDOW = 25


def reduce_windows(values: Tensor, dim: int, places: Tensor, ends: Any, is_maximum: bool) -> Tensor:
    """`places` has a row for each window. Those below 0 or not below `ends` are left out. `dim` is negative."""
    later = (None,) * (-dim - 1)
    is_inside = ((places >= 0) & (places < ends))[(..., *later)]
    windows: Tensor = aten.index(values, [*[None] * (values.dim() + dim), places.clamp(0, values.shape[dim] - 1)])
    windows = torch.where(is_inside, windows, -math.inf if is_maximum else 0.0)
    return windows.amax(dim) if is_maximum else windows.sum(dim)


def pool_adaptively(values: Tensor, options: dict[str, Any], is_maximum: bool) -> Tensor:
    for dim in range(-len(options["output_size"]), 0):
        length, count = values.shape[dim], options["output_size"][dim]
        starts = torch.arange(count) * length // count
        ends = (torch.arange(1, count + 1) * length + count - 1) // count
        places = starts[:, None] + torch.arange(length // count + (2 if length % count else 0))
        values = reduce_windows(values, dim, places, ends[:, None], is_maximum)
        values = values if is_maximum else values / (ends - starts).view(count, *[1] * (-dim - 1))
    return values


def window_count(length: int, extent: int, stride: int, padding: int, ceil_mode: bool) -> int:
    """With `ceil_mode`, the last window may reach past the padding, but must start before it."""
    last_start = length + 2 * padding - extent
    if ceil_mode:
        last_start = length + min(2 * padding - extent + stride - 1, padding - 1)
    return last_start // stride + 1


def pool(values: Tensor, options: dict[str, Any], is_maximum: bool, rank: int) -> Tensor:
    kernel = options["kernel_size"]
    geometry = (kernel, options["stride"] or kernel, options["padding"], options.get("dilation", [1]))
    for dim in range(-rank, 0):
        size, stride, padding, dilation = (each[dim % len(each)] for each in geometry)
        length = values.shape[dim]
        count = window_count(length, (size - 1) * dilation + 1, stride, padding, options["ceil_mode"])
        starts = torch.arange(count) * stride - padding
        values = reduce_windows(values, dim, starts[:, None] + torch.arange(size) * dilation, length, is_maximum)
        if not is_maximum and not options["divisor_override"]:
            counted = padding if options["count_include_pad"] else 0
            counts = (starts + size).clamp(max=length + counted) - starts.clamp(min=-counted)
            values = values / counts.view(count, *[1] * (-dim - 1))
    return values / options["divisor_override"] if options.get("divisor_override") else values


# For each operator: its dimensions, whether it takes the maximum, and whether it is adaptive.
POOLS: dict[Any, tuple[int, bool, bool]] = {
    aten.avg_pool2d.default: (2, False, False),
    aten.avg_pool3d.default: (3, False, False),
    aten.max_pool2d_with_indices.default: (2, True, False),
    aten.max_pool3d_with_indices.default: (3, True, False),
    aten._adaptive_avg_pool2d.default: (2, False, True),
    aten._adaptive_avg_pool3d.default: (3, False, True),
    aten.adaptive_max_pool2d.default: (2, True, True),
    aten.adaptive_max_pool3d.default: (3, True, True),
}


def window_size(node: Node, rank: int, is_adaptive: bool) -> Any:
    """An upper bound, or None if it is not a fixed number."""
    options = arguments_of(node)
    given = options["output_size" if is_adaptive else "kernel_size"]
    lengths = value_of(options["self"]).shape[-rank:] if is_adaptive else ()
    if not all(isinstance(each, int) and each > 0 for each in (*given, *lengths)):
        return None
    if is_adaptive:
        return math.prod(length // count + 2 for length, count in zip(lengths, given, strict=True))
    return math.prod(given) ** (rank // len(given))


def pooled(values: Tensor, options: dict[str, Any], function: Any) -> Any:
    return function(values.to(torch.promote_types(values.dtype, torch.float32)), options).to(values.dtype)


def pool_by_dimension(graph: Graph) -> None:
    for node in graph.nodes:
        if node.target not in POOLS:
            continue
        rank, is_maximum, is_adaptive = POOLS[node.target]
        options = arguments_of(node)
        source = options.pop("self")
        size = window_size(node, rank, is_adaptive)
        needs_indices = is_maximum and any(user.args[1] == 1 for user in node.users)
        if size is None or needs_indices or not value_of(source).is_floating_point():
            continue
        if size > LARGEST_WINDOW or (rank == 3 and is_adaptive):
            function = pool_adaptively if is_adaptive else functools.partial(pool, rank=rank)
            result = inline(node, pooled, source, options, functools.partial(function, is_maximum=is_maximum))
            replace_results(node, [result] if is_maximum else result)
