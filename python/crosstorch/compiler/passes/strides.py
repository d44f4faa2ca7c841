"""Makes the graph independent of strides, because the runtime's operators lay out their results in their own way."""

import operator
from typing import Any

import torch
from torch.fx import Node

from ..graph import Graph, call, graph_modules, value_of
from .constants import is_view

aten = torch.ops.aten

# The results of these depend on the strides of their first argument, or they accept only some.
NEED_STRIDES = (
    aten.as_strided.default,
    aten.as_strided_copy.default,
    aten.as_strided_scatter.default,
    aten.view_as_complex.default,
    aten.view.dtype,
)


def hint_of(size: Any) -> int:
    return size if isinstance(size, int) else size.node.hint or 0


def in_traced_order(before: Node, node: Node) -> Node:
    """A copy of the node's value whose dimensions lie in memory as they did in the trace."""
    value = value_of(node)
    order = sorted(range(value.dim()), key=lambda dim: -hint_of(value.stride(dim)))
    dense = call(before, aten.permute.default, node, order)
    dense = call(before, aten.clone.default, dense, memory_format=torch.contiguous_format)
    return call(before, aten.permute.default, dense, [order.index(dim) for dim in range(value.dim())])


def base_of(node: Any) -> Any:
    while is_view(node) or (node.target == operator.getitem and is_view(node.args[0])):
        node = node.args[0]
    return node


def pin_strides(graph: Graph) -> None:
    """Puts a copy in the traced layout before each call that needs that layout, and turns views into reshapes."""
    needed = [node.args[0] for node in graph.nodes if node.target in NEED_STRIDES]
    # The branches of a condition must agree on the strides of their results, and so must the rounds of a loop.
    for node in graph.nodes:
        needed += node.all_input_nodes if isinstance(node.target, torch._ops.HigherOrderOperator) else []
    for part in graph_modules(graph.module)[1:]:
        needed += part.graph.output_node().all_input_nodes
    for base in dict.fromkeys(map(base_of, needed)):
        value = base.meta.get("val")
        if base.op == "call_function" and isinstance(value, torch.Tensor) and value.dim() > 1:
            users = list(base.users)
            copy = in_traced_order(base.next, base)
            for user in users:
                user.replace_input_with(base, copy)
    for node in graph.nodes:
        if node.target in (aten.view.default, aten._unsafe_view.default):
            node.target = aten.reshape.default
