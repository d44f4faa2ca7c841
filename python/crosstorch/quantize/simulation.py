"""Runs a model in Python with the weights and the rounding that a plan gives its layers."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.fx import Node

from ..compiler.compile import WHOLE_OPERATORS, rewrite
from ..compiler.conditions import Condition
from ..compiler.graph import Graph, name_of
from ..compiler.inductor import portable_tracing
from ..compiler.load import Program
from ..compiler.passes.constants import lift_literals
from ..compiler.passes.convolution_3d import convolve_in_planes
from ..compiler.passes.layers import use_runtime_layers
from ..compiler.passes.precision import narrow_linear_weights, widen_half_layers
from ..compiler.passes.strides import pin_strides
from ..compiler.sizes import Sizes
from ..compiler.state import share_state
from ..compiler.trace import Trace
from ..verify.reference import Reference, Results
from .archives import find_scales, given_integers
from .layers import CONVOLUTION, EMBEDDING, LINEAR, Layer, Plan, find_layers
from .numbers import round_input
from .precisions import FLOAT16, Precision

# Gives a layer's result for the values of its arguments.
Compute = Callable[[Layer, tuple[Any, ...]], Tensor]
# Gets the outputs of a call before the state changes.
Inspect = Callable[[list[Tensor]], None]


def evaluate(kind: str, arguments: tuple[Any, ...]) -> Tensor:
    if kind == EMBEDDING:
        return F.embedding(arguments[1], arguments[0])
    if kind == LINEAR:
        return F.linear(arguments[0], arguments[1].float(), arguments[2])
    return torch.convolution(*arguments[:9])


@dataclass
class Traced:
    """A graph with the layers that the compiler will find, whose other calls Python can run."""

    graph: Graph
    placeholders: list[Node]  # Of the program's stored tensors and inputs.
    conditions: list[Condition]
    layers: dict[Node, Layer]


class Run(torch.fx.Interpreter):
    """It leaves the writes for later, so that gradients can be taken first."""

    def __init__(self, traced: Traced, compute: Compute) -> None:
        super().__init__(traced.graph.module)
        self.extra_traceback = False
        self.layers = traced.layers
        self.compute = compute
        self.writes: list[tuple[Tensor, Tensor]] = []

    def run_node(self, n: Node) -> Any:
        kind = name_of(n)
        if kind not in (LINEAR, CONVOLUTION, "aten.copy_") and n not in self.layers:
            return super().run_node(n)
        arguments, _ = self.fetch_args_kwargs_from_env(n)
        if kind == "aten.copy_":
            self.writes.append((arguments[0], arguments[1].detach().clone()))
            return None
        return self.compute(self.layers[n], arguments) if n in self.layers else evaluate(kind, arguments)


class Simulation(Reference):
    def __init__(self, programs: list[Program], plan: Plan, has_dot_product: bool) -> None:
        super().__init__()
        self.programs = {program.name: program for program in programs}
        self.plan = plan
        self.has_dot_product = has_dot_product
        self.compute: Compute = self.as_planned
        self.inspect: Inspect | None = None
        self.values: dict[int, Tensor] = {}
        self.weights: dict[bytes, tuple[Precision, Tensor]] = {}
        with portable_tracing():
            traces = [Trace(program, program.sizes.example) for program in programs]
            graphs, written = zip(*(trace.record(WHOLE_OPERATORS) for trace in traces), strict=True)
            self.state = share_state(programs, list(written))
            self.traced = {
                each.program.name: [self.prepare(each, graph)] for each, graph in zip(traces, graphs, strict=True)
            }
        self.written_inputs = {
            program.name: [index - len(program.stored) for index in indices if index >= len(program.stored)]
            for program, indices in zip(programs, written, strict=True)
        }

    def prepare(self, trace: Trace, graph: Graph) -> Traced:
        placeholders = graph.module.graph.find_nodes(op="placeholder")
        stored = zip(placeholders, trace.program.stored, strict=False)
        graph.weights = {node: each.value for node, each in stored if not any(each is other for other in self.state)}
        lift_literals(graph)
        scales = find_scales(graph)
        rewrite(graph, None)
        for step in (pin_strides, widen_half_layers, convolve_in_planes, use_runtime_layers, narrow_linear_weights):
            step(graph)
        graph.remove_unused()
        conditions = trace.conditions() + trace.skipped_conditions()
        layers = {layer.node: layer for layer in find_layers(graph) if not given_integers(layer, scales)}
        return Traced(graph, placeholders, conditions, layers)

    def traced_for(self, entry: str, sizes: Sizes) -> Traced:
        for each in self.traced[entry]:
            if all(condition.holds(sizes) for condition in each.conditions):
                return each
        with portable_tracing():
            trace = Trace(self.programs[entry], sizes)
            self.traced[entry].append(self.prepare(trace, trace.record(WHOLE_OPERATORS)[0]))
        return self.traced[entry][-1]

    def layers(self) -> dict[bytes, Layer]:
        """One layer for each weight."""
        return {layer.key: layer for each in self.traced.values() for one in each for layer in one.layers.values()}

    @contextlib.contextmanager
    def using(self, compute: Compute, inspect: Inspect | None = None) -> Iterator[None]:
        self.compute, self.inspect = compute, inspect
        try:
            yield
        finally:
            self.compute, self.inspect = self.as_planned, None

    def reset(self) -> None:
        self.values.clear()

    def call(self, entry: str, inputs: list[Tensor]) -> Results:
        program = self.programs[entry]
        traced = self.traced_for(entry, tuple(size for tensor in inputs for size in tensor.shape))
        if not self.values:
            self.values = {id(each): each.value.clone() for each in self.state}
        inputs = [tensor.to(each.dtype) for tensor, each in zip(inputs, program.inputs, strict=True)]
        tensors = [self.values.get(id(each), each.value) for each in program.stored] + inputs
        known = traced.graph.weights | dict(zip(traced.placeholders, tensors, strict=True))
        run = Run(traced, self.compute)
        outputs = run.run(*(known[node] for node in traced.graph.module.graph.find_nodes(op="placeholder")))
        if self.inspect:
            self.inspect(list(outputs))
        results = {str(index): tensor.detach().clone() for index, tensor in enumerate(outputs)}
        for destination, value in run.writes:
            destination.copy_(value)
        return results | {f"input{index}": inputs[index] for index in self.written_inputs[entry]}

    def weight_at(self, layer: Layer, precision: Precision) -> Tensor:
        if layer.key not in self.weights or self.weights[layer.key][0] != precision:
            weight = layer.weight
            if precision.is_integer:
                weight = layer.shaped(self.plan.integers_of(layer, precision).dequantize(weight[0].numel()))
            elif precision == FLOAT16 and weight.dtype == torch.float32:
                weight = weight.half().float()
            self.weights[layer.key] = precision, weight
        return self.weights[layer.key][1]

    def as_planned(self, layer: Layer, arguments: tuple[Any, ...]) -> Tensor:
        return self.quantized(layer, arguments, self.plan.precision_of(layer))

    def quantized(self, layer: Layer, arguments: tuple[Any, ...], precision: Precision) -> Tensor:
        weight = self.weight_at(layer, precision)
        if layer.kind == EMBEDDING:
            return evaluate(layer.kind, (weight, arguments[1])).to(layer.weight.dtype)
        source = arguments[0]
        if precision.is_integer:
            has_8_bits = self.has_dot_product and not precision.is_precise
            block = self.plan.integers_of(layer, precision).values.shape[2]
            parts = source if layer.kind == CONVOLUTION else source.reshape(-1, source.shape[-1])
            source = round_input(parts, has_8_bits, self.plan.range_of(layer, precision), block).reshape(source.shape)
        return evaluate(layer.kind, (source, weight, *arguments[2:]))
