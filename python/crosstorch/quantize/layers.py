"""The layers of a graph whose weights can be quantised, and the plan that says how each of them is."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..compiler.graph import Graph, arguments_of, name_of, source_line
from ..compiler.layer_names import describe_step
from ..compiler.passes.constants import Constants
from ..compiler.weights import bytes_of
from .numbers import BLOCK_STEP, DEEPEST_BLOCK, NO_RANGE, PANEL_WIDTH, Integers, Range, quantize_weights, round_up
from .precisions import FLOAT32, INT8, Precision

LINEAR, CONVOLUTION, EMBEDDING = "crosstorch.fused_linear", "crosstorch.fused_convolution", "aten.embedding"
# Smaller weights, such as those of a filter for edges, would save nothing.
FEWEST_WEIGHTS = 1024


@dataclass
class Layer:
    """One call. Layers with the same `key` have equal weights, which are stored once and so have one precision."""

    node: Node
    weight: Tensor
    key: bytes = b""

    @property
    def arguments(self) -> dict[str, Any]:
        return arguments_of(self.node)

    @property
    def kind(self) -> str:
        return name_of(self.node)

    @property
    def name(self) -> str:
        module, operator = describe_step([self.node])
        return module or f"{operator} {source_line(self.node)}".strip()

    @property
    def groups(self) -> int:
        return int(self.arguments.get("groups", 1))

    @property
    def matrix(self) -> Tensor:
        """A float32 row of weights for each output."""
        return (self.weight.movedim(1, -1).flatten(1) if self.weight.dim() > 2 else self.weight).float()

    def shaped(self, matrix: Tensor) -> Tensor:
        outputs, inputs, *taps = self.weight.shape
        return matrix.reshape(outputs, *taps, inputs).movedim(-1, 1)

    def bytes_at(self, precision: Precision) -> int:
        if not precision.is_integer:
            return self.weight.numel() * min(precision.bits // 8, self.weight.element_size())
        rows = self.groups * round_up(len(self.weight) // self.groups, PANEL_WIDTH)
        depth = round_up(self.weight[0].numel(), precision.block or BLOCK_STEP)
        return rows * (depth * precision.bits // 8 + (depth // precision.block * 2 if precision.block else 4))

    def takes_integers(self, precision: Precision = INT8) -> bool:
        """They must also be smaller than float16, which they are not in a depthwise convolution."""
        return not self.arguments.get("transposed") and self.bytes_at(precision) < 2 * self.weight.numel()

    def supports(self, precision: Precision) -> bool:
        if not precision.is_integer:
            return precision == FLOAT32 or bool(torch.stack(self.weight.aminmax()).half().isfinite().all())
        return self.takes_integers(precision) and (precision.block or self.weight[0].numel()) <= DEEPEST_BLOCK


def find_layers(graph: Graph) -> Iterator[Layer]:
    """Call it after use_runtime_layers."""
    constants = Constants(graph)
    for node in list(graph.module.graph.nodes):
        if name_of(node) not in (LINEAR, CONVOLUTION, EMBEDDING):
            continue
        arguments = arguments_of(node)
        if not constants.holds(arguments["weight"]):
            continue
        layer = Layer(node, constants.value(arguments["weight"]))
        is_float = layer.weight.dtype in (torch.float32, torch.float16, torch.bfloat16)
        if is_float and layer.weight.numel() >= FEWEST_WEIGHTS and torch.stack(layer.weight.aminmax()).isfinite().all():
            form = repr((layer.weight.shape, layer.groups, arguments.get("transposed", False))).encode()
            layer.key = hashlib.sha256(bytes_of(layer.matrix.contiguous())).digest() + form
            yield layer


@dataclass
class Applied:
    """What the compiler did with one weight."""

    name: str
    precision: str
    bytes: int
    float_bytes: int


@dataclass
class Plan:
    """Each dictionary is by the layers' keys. A layer that it lacks stays as it is."""

    precisions: dict[bytes, Precision] = field(default_factory=dict)
    # The ranges of the inputs, from calibration.
    ranges: dict[bytes, Range] = field(default_factory=dict)
    integers: dict[tuple[bytes, int, int], Integers] = field(default_factory=dict)
    # The compiler fills in these. The weights in `given` were integers in the archive.
    applied: dict[bytes, Applied] = field(default_factory=dict)
    given: set[bytes] = field(default_factory=set)

    def precision_of(self, layer: Layer) -> Precision:
        return self.precisions.get(layer.key, FLOAT32)

    def range_of(self, layer: Layer, precision: Precision) -> Range:
        return NO_RANGE if precision.is_precise else self.ranges.get(layer.key, NO_RANGE)

    def integers_of(self, layer: Layer, precision: Precision) -> Integers:
        key = layer.key, precision.bits, precision.block
        if key not in self.integers:
            self.integers[key] = quantize_weights(layer.matrix, precision.bits, precision.block)
        return self.integers[key]
