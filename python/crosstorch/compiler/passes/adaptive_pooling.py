"""Writes adaptive pooling of a dynamic size as masked reductions, because Inductor would fix that size."""

import math
import operator

import torch
from torch.fx import Node

from ..graph import Graph, call, replace, value_of

aten = torch.ops.aten

AVERAGES = (aten._adaptive_avg_pool2d.default, aten._adaptive_avg_pool3d.default)
MAXIMA = (aten.adaptive_max_pool2d.default, aten.adaptive_max_pool3d.default)


def pool_last_dimension(at: Node, source: Node, count: int, is_average: bool) -> Node:
    """Window i reaches from floor(i * length / count) to before ceil((i + 1) * length / count)."""
    length = call(at, aten.sym_size.int, source, value_of(source).dim() - 1)
    windows = call(at, aten.unsqueeze.default, call(at, aten.arange.default, count, device="cpu"), 1)
    window_starts = call(at, aten.mul.Tensor, windows, length)
    element_starts = call(at, aten.mul.Tensor, call(at, aten.arange.default, length, device="cpu"), count)
    distance = call(at, aten.sub.Tensor, element_starts, window_starts)
    after_start, before_end = call(at, aten.gt.Scalar, distance, -count), call(at, aten.lt.Scalar, distance, length)
    outside = call(at, aten.logical_not.default, inside := call(at, aten.logical_and.default, after_start, before_end))
    spread = call(at, aten.unsqueeze.default, source, -2)
    masked = call(at, aten.where.ScalarSelf, outside, 0.0 if is_average else -math.inf, spread)
    if not is_average:
        return call(at, aten.amax.default, masked, [-1])
    total, elements = (call(at, aten.sum.dim_IntList, each, [-1]) for each in (masked, inside))
    return call(at, aten.div.Tensor, total, elements)


def pool_any_size(graph: Graph) -> None:
    for node in graph.nodes:
        if node.target not in (*AVERAGES, *MAXIMA):
            continue
        result, counts = node.args
        assert isinstance(result, Node) and isinstance(counts, list)
        is_dynamic = not all(isinstance(size, int) for size in value_of(result).shape[-len(counts) :])
        replaced = [node] if node.target in AVERAGES else [user for user in node.users if user.users]
        needs_indices = any(each.target == operator.getitem and each.args[1] == 1 for each in replaced)
        if not is_dynamic or needs_indices or not all(isinstance(count, int) for count in counts):
            continue
        for dim, count in enumerate(counts, -len(counts)):
            assert isinstance(count, int)
            result = call(node, aten.transpose.int, result, dim, -1)
            result = pool_last_dimension(node, result, count, node.target in AVERAGES)
            result = call(node, aten.transpose.int, result, dim, -1)
        for each in replaced:
            replace(each, result)
