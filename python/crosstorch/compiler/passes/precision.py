"""Lets the runtime's float32 layers serve float16 and bfloat16, and has Inductor compile float64 products."""

from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..graph import Graph, arguments_of, call, fake_like, fake_mode_of, replace, value_of
from .decompose import Decomposition, decompose, replace_results

aten = torch.ops.aten

HALVES = (torch.float16, torch.bfloat16)
LAYERS = (aten.convolution.default, aten.mm.default, aten.bmm.default, aten.addmm.default, aten.baddbmm.default)


def as_float32(before: Node, arguments: Any) -> Any:
    def widen(node: Node) -> Node:
        is_half = getattr(value_of(node), "dtype", None) in HALVES
        return call(before, aten._to_copy.default, node, dtype=torch.float32) if is_half else node

    return torch.fx.node.map_arg(arguments, widen)


def widen_attention(node: Node) -> None:
    """Tracing has chosen this kernel of libtorch for scaled_dot_product_attention."""
    query, key, value, dropout, is_causal, mask, scale = as_float32(node, list(arguments_of(node).values()))
    is_grouped = str(value_of(query).shape[1]) != str(value_of(key).shape[1])
    target = aten.scaled_dot_product_attention.default
    result = call(node, target, query, key, value, mask, dropout, is_causal, scale=scale, enable_gqa=is_grouped)
    if (dtype := value_of(node)[0].dtype) != value_of(result).dtype:
        result = call(node, aten._to_copy.default, result, dtype=dtype)
    replace_results(node, [result])


def widen_half_layers(graph: Graph) -> None:
    """Like libtorch, this sums in float32 and rounds the result."""
    for node in graph.nodes:
        if node.target in LAYERS and value_of(node).dtype in HALVES:
            result = call(node, node.target, *as_float32(node, node.args), **node.kwargs)
            replace(node, call(node, aten._to_copy.default, result, dtype=value_of(node).dtype))
        elif node.target == aten._scaled_dot_product_flash_attention_for_cpu.default:
            if value_of(node)[0].dtype in HALVES and all(user.args[1] == 0 for user in node.users):
                widen_attention(node)


def narrow_linear_weights(graph: Graph) -> None:
    """Gives back its own type to the weight of each linear layer that was widened, so that the file does not grow."""
    for node in graph.module.graph.find_nodes(op="call_function", target=torch.ops.crosstorch.fused_linear.default):
        source, weight = node.args[:2]
        if source.target == aten._to_copy.default and (dtype := value_of(source.args[0]).dtype) in HALVES:
            narrow = graph.weights[weight].to(dtype)
            # A float32 layer may also read a tensor of half precision. Its weight would lose digits.
            if torch.equal(narrow.float(), graph.weights[weight]):
                graph.weights[weight] = narrow
                weight.meta["val"] = fake_like(narrow, fake_mode_of(node.graph))


def product(left: Tensor, right: Tensor) -> Tensor:
    """Inductor makes one loop of this, and does not store the terms."""
    return (left.unsqueeze(-1) * right.unsqueeze(-3)).sum(-2)


def add_product(addend: Tensor, left: Tensor, right: Tensor, beta: float, alpha: float) -> Tensor:
    result = product(left, right) * alpha
    return result + addend * beta if beta else result


PRODUCTS: dict[Any, Decomposition] = {
    aten.mm.default: product,
    aten.bmm.default: product,
    aten.addmm.default: add_product,
    aten.baddbmm.default: add_product,
}


def multiply_in_loops(graph: Graph) -> None:
    decompose(graph, PRODUCTS, lambda node: value_of(node).dtype == torch.float64)
