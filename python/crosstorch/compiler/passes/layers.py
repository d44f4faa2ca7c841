"""Makes convolutions and linear layers call the runtime's operators, and gives them their weights in its order."""

import math
from typing import Any

import torch
from torch.fx import Node

from ..graph import Graph, arguments_of, call, replace, value_of
from .constants import Constants

aten = torch.ops.aten

PRODUCTS = (aten.linear.default, aten.addmm.default, aten.mm.default, aten.matmul.default)
NO_ACTIVATION = (-math.inf, math.inf, "")


def channels_last(before: Node, images: Node) -> Node:
    """Unlike contiguous(memory_format=...), this makes no assumption about sizes of 1."""
    pixels = call(before, aten.permute.default, images, [0, 2, 3, 1])
    pixels = call(before, aten.clone.default, pixels, memory_format=torch.contiguous_format)
    return call(before, aten.permute.default, pixels, [0, 3, 1, 2])


class Layers:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.constants = Constants(graph)

    def stored(self, node: Node | None) -> Node | None:
        is_stored = node is None or node in self.graph.weights or not self.constants.holds(node)
        return node if is_stored else self.graph.add_weight(self.constants.value(node).contiguous())

    def convolution(self, node: Node) -> None:
        source, weight, bias, stride, padding, dilation, transposed, output_padding, groups = arguments_of(
            node
        ).values()
        rank = value_of(node).dim()
        if rank not in (3, 4) or not all(isinstance(size, int) for size in (*stride, *padding, *dilation, groups)):
            return
        if self.constants.holds(weight):
            value = self.constants.value(weight)
            value = value.unsqueeze(2) if rank == 3 else value
            weight = self.graph.add_weight(value.contiguous(memory_format=torch.channels_last))
        elif rank == 3:
            weight = call(node, aten.unsqueeze.default, weight, 2)
        if rank == 3:
            source = call(node, aten.unsqueeze.default, source, 2)
            stride, dilation = [1, stride[0]], [1, dilation[0]]
            padding, output_padding = [0, padding[0]], [0, output_padding[0]]
        geometry = (stride, padding, dilation, transposed, output_padding, groups)
        target = torch.ops.crosstorch.fused_convolution.default
        result = call(node, target, channels_last(node, source), weight, self.stored(bias), *geometry, *NO_ACTIVATION)
        replace(node, call(node, aten.squeeze.dim, result, 2) if rank == 3 else result)

    def linear(self, node: Node) -> None:
        given: list[Any] = list(arguments_of(node).values())
        if node.target == aten.addmm.default:
            bias, source, weight, *factors = given
        else:
            source, weight, bias, *factors = *given, None
        if any(factor not in (1, None) for factor in factors) or not self.constants.holds(weight, bias):
            return
        value = self.constants.value(weight)
        if value.dim() != 2 or value.numel() == 0:
            return
        value = value if node.target == aten.linear.default else value.t()
        if bias is not None and value_of(bias).shape != value.shape[:1]:
            return
        target = torch.ops.crosstorch.fused_linear.default
        weight = self.graph.add_weight(value.contiguous())
        replace(node, call(node, target, source, weight, self.stored(bias), *NO_ACTIVATION))


def use_runtime_layers(graph: Graph) -> None:
    layers = Layers(graph)
    for node in graph.nodes:
        if getattr(node.meta.get("val"), "dtype", None) is not torch.float32:
            continue
        if node.target == aten.convolution.default and node not in layers.constants.sources:
            layers.convolution(node)
        elif node.target in PRODUCTS and node not in layers.constants.sources:
            layers.linear(node)
