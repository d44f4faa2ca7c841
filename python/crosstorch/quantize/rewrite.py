"""Makes a graph's layers call the runtime's operators for integer weights, or gives them float16 weights."""

import torch
from torch.fx import Node

from ..compiler.graph import Graph, call, replace, value_of
from ..compiler.passes.layers import NO_ACTIVATION
from .archives import Scales, given_integers, given_range
from .layers import CONVOLUTION, EMBEDDING, Applied, Layer, Plan, find_layers
from .numbers import NO_RANGE, Integers, Range
from .precisions import FLOAT16

aten = torch.ops.aten


def replace_as_same_type(old: Node, new: Node) -> None:
    dtype = value_of(old).dtype
    replace(old, new if value_of(new).dtype == dtype else call(old, aten._to_copy.default, new, dtype=dtype))


def use_integers(graph: Graph, layer: Layer, integers: Integers, is_precise: bool, static: Range) -> None:
    node, arguments, operators = layer.node, layer.arguments, torch.ops.crosstorch
    weights = [graph.add_weight(each) for each in integers.pack(layer.groups)]
    if layer.kind == EMBEDDING:
        target = operators.quantized_embedding.default
        replace_as_same_type(node, call(node, target, arguments["indices"], *weights, *layer.weight.shape))
        return
    target, geometry = operators.quantized_linear.default, []
    if layer.kind == CONVOLUTION:
        pairs = [(arguments[name][0], arguments[name][-1]) for name in ("stride", "padding", "dilation")]
        target = operators.quantized_convolution.default
        geometry = [[*layer.weight.shape[2:], *(size for pair in pairs for size in pair)], layer.groups]
    operands = (arguments["input"], *weights, arguments["bias"], len(layer.weight))
    replace(node, call(node, target, *operands, *geometry, is_precise, *static, *NO_ACTIVATION))


def use_float16(graph: Graph, layer: Layer) -> None:
    node = layer.node
    weight = graph.add_weight(layer.weight.half())
    if layer.kind == EMBEDDING:
        replace_as_same_type(node, call(node, aten.embedding.default, weight, layer.arguments["indices"]))
    else:
        node.update_arg(1, weight)


def use_given_integers(graph: Graph, layer: Layer, integers: Integers) -> None:
    """Unless the input is known to have 8 bits, it is rounded so finely that the result stays that of the archive."""
    static = NO_RANGE if layer.kind == EMBEDDING else given_range(layer.arguments["input"])
    use_integers(graph, layer, integers, static == NO_RANGE, static)


def quantize_layers(graph: Graph, plan: Plan, scales: Scales) -> None:
    for layer in list(find_layers(graph)) if plan.precisions or scales else []:
        precision = plan.precision_of(layer)
        applied = Applied(layer.name, precision.name, layer.bytes_at(precision), layer.weight.nbytes)
        if integers := given_integers(layer, scales):
            applied.precision, applied.bytes = (
                f"int{integers.bits}",
                sum(each.nbytes for each in integers.pack(layer.groups)),
            )
            plan.given.add(layer.key)
            use_given_integers(graph, layer, integers)
        elif precision.is_integer:
            static = plan.range_of(layer, precision)
            use_integers(graph, layer, plan.integers_of(layer, precision), precision.is_precise, static)
        elif precision == FLOAT16 and layer.weight.dtype == torch.float32:
            use_float16(graph, layer)
        plan.applied.setdefault(layer.key, applied)
