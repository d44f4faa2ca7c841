"""Folds a batch norm, or the same arithmetic written out, into the weights of the convolution before it."""

import operator
from typing import Any

import torch
from torch.fx import Node

from ..graph import Graph, arguments_of, only_user, replace, value_of
from .constants import Constants

aten = torch.ops.aten


def fold_batch_norm(graph: Graph) -> None:
    constants = Constants(graph)
    for node in graph.module.graph.find_nodes(op="call_function", target=aten.convolution.default):
        norm = only_user(node)
        if norm is None or norm.target != aten._native_batch_norm_legit_no_training.default:
            continue
        layer = arguments_of(node)
        _, *statistics, _, epsilon = arguments_of(norm).values()
        result = only_user(norm)
        is_plain = result is not None and result.target == operator.getitem and result.args[1] == 0
        if not result or not is_plain or layer["transposed"]:
            continue
        if not constants.holds(layer["weight"], layer["bias"], *statistics):
            continue
        weight, bias, gain, shift, mean, variance = map(constants.value, (layer["weight"], layer["bias"], *statistics))
        # In half precision, the folded weights would be rounded more coarsely than Python's results are.
        if weight.element_size() < 4:
            continue
        folded = torch.nn.utils.fuse_conv_bn_weights(weight, bias, mean, variance, epsilon, gain, shift)
        for position, tensor in enumerate(folded, 1):
            node.update_arg(position, graph.add_weight(tensor.detach()))
        replace(result, node)
        norm.graph.erase_node(norm)


def channel_values(constants: Constants, operand: Any, layer: Node) -> torch.Tensor | None:
    """One value for each of the layer's channels, if the operand is a finite constant that varies only with those."""
    if not isinstance(operand, Node) or not constants.holds(operand):
        return None
    described, (_, channels, *sizes) = value_of(operand), value_of(layer).shape
    if getattr(described, "dtype", None) != value_of(layer).dtype:
        return None
    shape = (1,) * (len(sizes) + 2 - described.dim()) + tuple(described.shape)
    if shape != (1, channels, *[1] * len(sizes)):
        return None
    values: torch.Tensor = constants.value(operand).flatten()
    return values if values.isfinite().all() else None


def fold_step(graph: Graph, constants: Constants, layer: Node) -> bool:
    """Folds the multiplication or addition that follows the layer, if there is one."""
    step = only_user(layer)
    if step is None or step.target not in (aten.mul.Tensor, aten.add.Tensor) or step.kwargs.get("alpha", 1) != 1:
        return False
    values = channel_values(constants, step.args[1 if step.args[0] is layer else 0], layer)
    if values is None:
        return False
    weight, bias = (constants.value(arguments_of(layer)[name]) for name in ("weight", "bias"))
    bias = torch.zeros_like(values) if bias is None else bias
    if step.target == aten.mul.Tensor:
        layer.update_arg(1, graph.add_weight(weight * values.view(-1, *[1] * (weight.dim() - 1))))
    layer.update_arg(2, graph.add_weight(bias * values if step.target == aten.mul.Tensor else bias + values))
    replace(step, layer)
    return True


def fold_channel_arithmetic(graph: Graph) -> None:
    """Detectors have frozen batch norms, which multiply and add."""
    constants = Constants(graph)
    for node in graph.module.graph.find_nodes(op="call_function", target=aten.convolution.default):
        layer = arguments_of(node)
        is_plain = not layer["transposed"] and value_of(node).dtype == torch.float32
        while is_plain and constants.holds(layer["weight"], layer["bias"]) and fold_step(graph, constants, node):
            pass
