"""Fuses an activation function into the runtime's layer before it."""

import math

import torch
from torch.fx import Node

from ..graph import Graph, arguments_of, name_of, only_user, replace
from ..operators import Operators

aten = torch.ops.aten

LAYERS = [f"crosstorch.{kind}_{layer}" for kind in ("fused", "quantized") for layer in ("convolution", "linear")]


def activation_of(node: Node, operators: Operators) -> tuple[float, float, str] | None:
    """The range of the clamp and the name of the function that do the node's work."""
    if node.target == aten.relu.default:
        return 0.0, math.inf, ""
    if node.target == aten.hardtanh.default:
        _, lowest, highest = arguments_of(node).values()
        is_plain = isinstance(lowest, int | float) and isinstance(highest, int | float) and lowest < highest
        return (float(lowest), float(highest), "") if is_plain else None
    if name_of(node) in operators.activations and node.kwargs.get("approximate", "none") == "none":
        return -math.inf, math.inf, operators.activations[name_of(node)]
    return None


def fuse_activations(graph: Graph, operators: Operators) -> None:
    for layer in graph.nodes:
        if name_of(layer) not in LAYERS:
            continue
        # A convolution in one dimension is followed by a squeeze.
        user = only_user(layer)
        last = user if user and user.target == aten.squeeze.dim else layer
        if (user := only_user(last)) and (activation := activation_of(user, operators)):
            layer.args = (*layer.args[:-3], *activation)
            replace(user, last)
