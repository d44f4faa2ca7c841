"""Folds a batch norm into the weights of the convolution before it."""

import operator

import torch

from ..graph import Graph, arguments_of, only_user, replace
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
