"""Leaves out the work of computing a tensor without elements."""

from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

from ..graph import Graph, call, replace, value_of

aten = torch.ops.aten


def skip_empty_results(graph: Graph) -> None:
    # The node that computes each symbolic size, among those seen so far.
    sizes: dict[Any, Node] = {}
    nodes = list(graph.module.graph.nodes)
    first_call = next(node for node in nodes if node.op != "placeholder")
    for node in nodes:
        if not isinstance(node.meta.get("val"), torch.Tensor) or free_unbacked_symbols(value := value_of(node)):
            continue
        symbolic = {size.node.expr: dim for dim, size in enumerate(value.shape) if not isinstance(size, int)}
        is_empty = any(isinstance(size, int) and size == 0 for size in value.shape)
        if is_empty and node.op == "call_function" and symbolic.keys() <= sizes.keys():
            shape = [size if isinstance(size, int) else sizes[size.node.expr] for size in value.shape]
            replace(node, call(node, aten.empty.memory_format, shape, dtype=value.dtype, device=value.device))
            continue
        for expression in symbolic.keys() - sizes.keys():
            place = first_call if node.op == "placeholder" else node.next
            sizes[expression] = call(place, aten.sym_size.int, node, symbolic[expression])
