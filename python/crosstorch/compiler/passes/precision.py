"""Lets the runtime's float32 layers serve float16 and bfloat16, and has Inductor compile those of other types."""

from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..graph import Graph, arguments_of, call, fake_like, fake_mode_of, name_of, replace, value_of
from .decompose import Decomposition, decompose, replace_results
from .direct_convolution import convolve_directly

aten = torch.ops.aten

HALVES = (torch.float16, torch.bfloat16)
LOOP_TYPES = (torch.float64, torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)
LAYERS = (aten.convolution.default, aten.mm.default, aten.bmm.default, aten.addmm.default, aten.baddbmm.default)
RUNTIME_LAYERS = ("crosstorch.fused_linear", "crosstorch.fused_convolution")
REARRANGING = ("aten.permute", "aten.clone", "aten.unsqueeze", "aten.view", "aten.reshape")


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
    """Gives back its own type to the weight of each layer that was widened, so that the file does not grow."""
    for node in graph.nodes:
        if name_of(node) not in RUNTIME_LAYERS or node.args[1] not in graph.weights:
            continue
        source: Any = node.args[0]
        weight: Any = node.args[1]
        while name_of(source) in REARRANGING:
            source = source.args[0]
        if source.target == aten._to_copy.default and (dtype := value_of(source.args[0]).dtype) in HALVES:
            narrow = graph.weights[weight].to(dtype)
            # A float32 layer may also read a tensor of half precision. Its weight would lose digits.
            if torch.equal(narrow.float(), graph.weights[weight]):
                graph.weights[weight] = narrow
                weight.meta["val"] = fake_like(narrow, fake_mode_of(node.graph))


def product(left: Tensor, right: Tensor) -> Tensor:
    """Inductor makes one loop of this, and does not store the terms."""
    return (left.unsqueeze(-1) * right.unsqueeze(-3)).sum(-2).to(left.dtype)


def add_product(addend: Tensor, left: Tensor, right: Tensor, beta: float, alpha: float) -> Tensor:
    result = product(left, right) * alpha
    return result + addend * beta if beta else result


def attend(query: Tensor, key: Tensor, value: Tensor, _dropout: float, is_causal: bool, mask: Any, scale: Any) -> Any:
    """Also gives the logarithm of each softmax's divisor. A query that may read no key gets zeros."""
    heads = torch.arange(query.shape[1]) // (query.shape[1] // key.shape[1])
    scores = product(query, key[:, heads].mT) * (query.shape[-1] ** -0.5 if scale is None else scale)
    scores = scores if mask is None else scores + mask
    if is_causal:
        scores = scores.masked_fill(torch.arange(key.shape[2]) > torch.arange(query.shape[2])[:, None], -torch.inf)
    divisors = scores.logsumexp(-1)
    divisors = torch.where(divisors == -torch.inf, 0, divisors)
    return product((scores - divisors[..., None]).exp(), value[:, heads]), divisors


PRODUCTS: dict[Any, Decomposition] = {
    aten.mm.default: product,
    aten.bmm.default: product,
    aten.addmm.default: add_product,
    aten.baddbmm.default: add_product,
    aten.convolution.default: convolve_directly,
}


def multiply_in_loops(graph: Graph) -> None:
    decompose(graph, PRODUCTS, lambda node: value_of(node).dtype in LOOP_TYPES)
    decompose(graph, {aten._int_mm.default: lambda left, right: product(left.int(), right.int())}, lambda _: True)
    attention = {aten._scaled_dot_product_flash_attention_for_cpu.default: attend}
    decompose(graph, attention, lambda node: value_of(node)[0].dtype not in HALVES)
