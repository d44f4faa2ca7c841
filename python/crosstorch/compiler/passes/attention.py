"""Makes scaled_dot_product_attention call the runtime's operator."""

import math
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from ..graph import Graph, arguments_of, call, replace, value_of

aten = torch.ops.aten

RESHAPES = (aten.view.default, aten._unsafe_view.default, aten.reshape.default)


def equal(left: Any, right: Any) -> bool:
    """Compares sizes without making an assumption about them."""
    return len(left) == len(right) and all(statically_known_true(a == b) for a, b in zip(left, right, strict=True))


def without_repeated_heads(node: Node) -> Node:
    """Looks through the copy by which transformers repeats each head of a key or a value for grouped queries."""
    source: Any = node
    for step in (RESHAPES, [aten.clone.default], [aten.expand.default]):
        if source.target not in step:
            return node
        source = source.args[0]
    while source.target == aten.slice.Tensor and equal(value_of(source).shape, value_of(source.args[0]).shape):
        source = source.args[0]
    if source.target != aten.unsqueeze.default or source.args[1] != 2:
        return node
    before, expanded, after = (value_of(each).shape for each in (source.args[0], node.args[0], node))
    is_repeat = equal(expanded, (*before[:2], expanded[2], *before[2:]))
    return source.args[0] if is_repeat and equal(after, (before[0], before[1] * expanded[2], *before[2:])) else node


def without_copy(node: Any) -> Any:
    """The operator takes any strides, and is fast with all whose last is 1."""
    is_copy = node.target == aten.clone.default and statically_known_true(value_of(node.args[0]).stride(-1) == 1)
    return node.args[0] if is_copy else node


def use_runtime_attention(graph: Graph) -> None:
    additive_masks: dict[Node, Node] = {}
    for node in graph.nodes:
        if node.target != aten.scaled_dot_product_attention.default:
            continue
        query, key, value, mask, dropout, is_causal, scale, _ = arguments_of(node).values()
        q, k, v, result = (value_of(each).shape for each in (query, key, value, node))
        if dropout != 0 or any(len(shape) != 4 for shape in (q, k, v)) or not isinstance(q[3], int):
            continue
        # torch also broadcasts the batch and the heads, which is left to its own decomposition.
        if not (equal(q[:3], result[:3]) and equal(k[:3], v[:3]) and equal(q[:1], k[:1])):
            continue
        plain_key, plain_value = without_repeated_heads(key), without_repeated_heads(value)
        if equal(value_of(plain_key).shape[:3], value_of(plain_value).shape[:3]):
            key, value = plain_key, plain_value
        query, key, value = map(without_copy, (query, key, value))
        if mask is not None and value_of(mask).dtype == torch.bool:
            if mask not in additive_masks:
                additive_masks[mask] = call(node, aten.where.Scalar, mask, 0.0, -math.inf)
            mask = additive_masks[mask]
        scale = q[3] ** -0.5 if scale is None else scale
        replace(
            node, call(node, torch.ops.crosstorch.fused_attention.default, query, key, value, mask, is_causal, scale)
        )
