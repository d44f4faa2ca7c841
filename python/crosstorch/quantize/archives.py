"""Finds the integer weights of a model that was quantised before it was exported, as torchao does.

Such a graph turns integers into floats and gives those to ordinary layers. The passes before this one may transpose or
reshape them, so a layer's integers are found again from its float weights and the scales that the graph has.
"""

import importlib
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..compiler.graph import Graph, arguments_of, replace, value_of
from ..compiler.passes.constants import Constants, is_view
from ..compiler.passes.decompose import decompose
from .layers import Layer
from .numbers import BLOCK_STEP, DEEPEST_BLOCK, NO_RANGE, Integers, Range, in_blocks, round_up

aten = torch.ops.aten

BYTES = (torch.int8, torch.uint8)
NAMESPACE = "quantized_decomposed"
# Inductor cannot compile these, but torch's definitions of them can be traced.
PER_TOKEN = (
    "choose_qparams_per_token",
    "choose_qparams_per_token_asymmetric",
    "quantize_per_token",
    "dequantize_per_token",
)

# The scales by which the graph multiplies integer weights, by the number of those weights.
Scales = dict[int, list[Tensor]]


def integer_product(left: Tensor, right: Tensor) -> Tensor:
    return torch.mm(left.float(), right.float()).round().int()


def dtype_of(node: Node) -> torch.dtype | None:
    return getattr(node.meta.get("val"), "dtype", None)


def fold_dequantized_weights(graph: Graph, scales: Scales) -> None:
    nodes = [node for node in graph.module.graph.nodes if getattr(node.target, "namespace", "") == NAMESPACE]
    constants = Constants(graph) if nodes else None
    for node in nodes:
        if constants and dtype_of(node) and constants.holds(*node.all_input_nodes):
            arguments = torch.fx.node.map_arg(arguments_of(node), constants.value)
            assert isinstance(arguments, dict)
            if (scale := arguments.get("scale", arguments.get("scales"))) is not None:
                scales[value_of(node).numel()].append(torch.as_tensor(scale))
            replace(node, graph.add_weight(constants.value(node)))


def find_multiplied_scales(graph: Graph, scales: Scales) -> None:
    """A scale may also be applied after the layer, so 1 is one of them."""
    integers = {node for node in graph.weights if dtype_of(node) in BYTES and value_of(node).dim() > 1}
    if not integers:
        return
    constants = Constants(graph)
    for node in integers:
        scales[value_of(node).numel()].append(torch.ones(()))
    for node, sources in constants.sources.items():
        if node.target == aten.mul.Tensor and sources & integers:
            for each in node.args:
                if not isinstance(each, Node) or not constants.sources[each] & integers:
                    value = constants.value(each) if isinstance(each, Node) else each
                    scales[value_of(node).numel()].append(torch.as_tensor(value))


def find_scales(graph: Graph) -> Scales:
    """Call it before constants are folded. It also rewrites the operators that only quantised models call."""
    scales: Scales = defaultdict(list)
    table: dict[Any, Any] = {aten._int_mm.default: integer_product}
    if any(getattr(node.target, "namespace", "") == NAMESPACE for node in graph.nodes):
        definitions = importlib.import_module("torch.ao.quantization.fx._decomposed")
        table |= {f"{NAMESPACE}.{name}.default": getattr(definitions, name) for name in PER_TOKEN}
    # Tracing has made these checks, and they would keep a second copy of the integers in the weights file.
    for node in graph.module.graph.find_nodes(op="call_function", target=aten._assert_tensor_metadata.default):
        node.graph.erase_node(node)
    decompose(graph, table, lambda _: True)
    fold_dequantized_weights(graph, scales)
    find_multiplied_scales(graph, scales)
    return scales


def divide_exactly(matrix: Tensor, scales: Tensor, tolerance: float) -> Tensor | None:
    """The blocks of 8-bit integers that give the matrix with these scales, if there are such."""
    count = scales.shape[1]
    blocks = in_blocks(matrix, matrix.shape[1] // count if count > 1 else round_up(matrix.shape[1], BLOCK_STEP))
    values = (blocks / scales[..., None]).nan_to_num_(0).round_().clamp_(-128, 127)
    return values.to(torch.int8) if torch.allclose(values * scales[..., None], blocks, tolerance, 0) else None


def given_integers(layer: Layer, scales: Scales) -> Integers | None:
    """None unless the weights are integers times one of the scales, and the runtime's kernels take them."""
    if layer.weight.numel() not in scales or not layer.takes_integers():
        return None
    matrix, tolerance = layer.matrix, 2 * torch.finfo(layer.weight.dtype).eps
    rows, inputs = matrix.shape
    for scale in scales[matrix.numel()]:
        count, rest = divmod(scale.numel(), rows) if scale.numel() > 1 else (1, 0)
        if rest or (count > 1 and inputs % (count * BLOCK_STEP)) or inputs > count * DEEPEST_BLOCK:
            continue
        factors = scale.float().flatten().expand(rows * count).reshape(rows, count)
        if divide_exactly(matrix[:2], factors[:2], tolerance) is None:
            continue
        if (values := divide_exactly(matrix, factors, tolerance)) is not None:
            is_short = torch.equal(factors.bfloat16().float(), factors)
            bits = 4 if values.min() >= -8 and values.max() <= 7 else 8
            return Integers(values, factors.bfloat16() if is_short else factors, bits)
    return None


def given_range(source: Any) -> Range:
    """The range of the 8-bit grid on which a layer's input lies, if that is fixed."""
    while is_view(source) or source.target in (aten.clone.default, aten._unsafe_view.default):
        source = source.args[0]
    if source.target == aten._to_copy.default and (dtype := dtype_of(source.args[0])) in BYTES:
        return float(torch.iinfo(dtype).min), float(torch.iinfo(dtype).max)
    if str(source.target) == f"{NAMESPACE}.dequantize_per_tensor.default":
        _, scale, zero, least, most, *_ = arguments_of(source).values()
        if least <= zero <= most <= least + 255:
            return (least - zero) * scale, (least + 255 - zero) * scale
    return NO_RANGE
