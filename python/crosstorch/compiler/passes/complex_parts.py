"""Replaces each complex tensor with two real ones, because Inductor generates no code for complex numbers."""

import functools
from typing import Any

import torch
from torch.fx import Node

from ..graph import Graph, replace, value_of
from .complex_math import RULES, Parts
from .decompose import inline

aten = torch.ops.aten

# These read no values.
METADATA = (aten.sym_size.int, aten._assert_tensor_metadata.default)


def is_complex(node: Node) -> bool:
    value = node.meta.get("val")
    return isinstance(value, torch.Tensor) and value.is_complex()


def apply_rule(rule: Any, dtype: torch.dtype, arguments: Any, options: Any) -> Any:
    result = rule(*arguments, **options)
    if not dtype.is_complex:
        return result.to(dtype)
    return [each.to(dtype.to_real()) for each in aten.broadcast_tensors(list(result))]


def split_complex_tensors(graph: Graph) -> None:
    """Does nothing unless it can replace them all. It cannot replace an input, an output or state."""
    nodes = [node for node in graph.module.graph.nodes if any(map(is_complex, [node, *node.all_input_nodes]))]
    if not all(node in graph.weights or node.target in RULES or node.target in METADATA for node in nodes):
        return
    parts: dict[Node, Parts] = {}
    for node in nodes:
        if node in graph.weights:
            value = graph.weights[node].resolve_conj()
            parts[node] = Parts(graph.add_weight(value.real), graph.add_weight(value.imag))
        elif node.target == aten.sym_size.int:
            node.update_arg(0, parts[node.all_input_nodes[0]].real)
        elif node.target in METADATA:
            node.graph.erase_node(node)
        else:
            given: Any = torch.fx.node.map_arg((node.args, node.kwargs), lambda each: parts.get(each, each))
            result = inline(node, functools.partial(apply_rule, RULES[node.target], value_of(node).dtype), *given)
            if is_complex(node):
                parts[node] = Parts(*result)
            else:
                replace(node, result)
    graph.remove_unused()
