"""Makes a batch norm whose tensors are state call the runtime. Inductor would take a square root for each element."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ...training.batch_norm import take_clamp, with_channels_last
from ..graph import Graph, arguments_of, name_of, value_of
from .decompose import decompose


def normalize(input: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, _: float, eps: float) -> Any:
    layer = torch.stack([mean, variance]), weight, bias, eps, -math.inf, math.inf
    return [torch.ops.crosstorch.normalize_channels(with_channels_last(input), *layer)]


def use_runtime_batch_norm(graph: Graph) -> None:
    def applies(node: Node) -> bool:
        tensors = list(arguments_of(node).values())[:5]
        if None in tensors or any(value_of(each).dtype != torch.float32 for each in tensors):
            return False
        is_state = any(each.op == "placeholder" and each not in graph.weights for each in tensors[1:])
        return is_state and node.graph is graph.module.graph and all(user.args[1] == 0 for user in node.users)

    decompose(graph, {torch.ops.aten._native_batch_norm_legit_no_training.default: normalize}, applies)
    for node in graph.nodes:
        if name_of(node) == "crosstorch.normalize_channels" and node.args[-2:] == (-math.inf, math.inf):
            node.args = (*node.args[:-2], *take_clamp(node))
