"""Fuses the addition of a residual, and the activation after it, into the runtime's convolution."""

from typing import Any

import torch
from torch.fx import Node

from ..graph import Graph, arguments_of, call, name_of, only_user, replace, value_of
from ..operators import Operators
from .activations import activation_of
from .attention import equal
from .layers import NO_ACTIVATION, channels_last

aten = torch.ops.aten


def takes_addend(layer: Any, addend: Any) -> bool:
    if not isinstance(layer, Node) or not isinstance(addend, Node) or layer is addend:
        return False
    if name_of(layer) != "crosstorch.fused_convolution" or len(layer.users) != 1 or layer.args[-3:] != NO_ACTIVATION:
        return False
    options, terms = arguments_of(layer), value_of(addend)
    has_weights = all(isinstance(size, int) and size > 0 for size in value_of(options["weight"]).shape)
    is_plain = has_weights and options["groups"] == 1 and not options["transposed"]
    return is_plain and getattr(terms, "dtype", None) == torch.float32 and equal(terms.shape, value_of(layer).shape)


def fuse_residuals(graph: Graph, operators: Operators) -> None:
    for node in graph.nodes:
        if node.target != aten.add.Tensor or arguments_of(node)["alpha"] != 1:
            continue
        layer, addend = node.args[:2] if takes_addend(*node.args[:2]) else node.args[1::-1]
        if not takes_addend(layer, addend):
            continue
        assert isinstance(layer, Node) and isinstance(addend, Node)
        user = only_user(node)
        activation = activation_of(user, operators) if user else None
        target = torch.ops.crosstorch.residual_convolution.default
        result = call(node, target, *layer.args[:6], channels_last(node, addend), *(activation or NO_ACTIVATION))
        result.meta["stack_trace"] = layer.meta.get("stack_trace")
        replace(node, result)
        if user and activation:
            replace(user, result)
