"""Makes programs and graphs from small functions."""

import torch
from crosstorch.compiler.compile import WHOLE_OPERATORS
from crosstorch.compiler.graph import name_of
from crosstorch.compiler.inductor import portable_tracing
from crosstorch.compiler.load import Program
from crosstorch.compiler.trace import Trace

COMPILER = ["clang++-19", "--target=aarch64-linux-gnu"]


class Function(torch.nn.Module):
    def __init__(self, function, **attributes):
        super().__init__()
        self.function = function
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def export(module, *inputs, dynamic=None):
    """`dynamic` holds the dynamic dimensions of each input."""
    shapes = dynamic and ((tuple(dynamic),) if isinstance(module, Function) else dynamic)
    return torch.export.export(module, inputs, dynamic_shapes=shapes)


def program_of(module, *inputs, dynamic=None):
    return Program("forward", export(module.eval(), *inputs, dynamic=dynamic), inputs)


def graph_of(module, *inputs, dynamic=None):
    program = program_of(module, *inputs, dynamic=dynamic)
    with portable_tracing():
        graph, _ = Trace(program, program.sizes.example).record(WHOLE_OPERATORS)
    placeholders = graph.module.graph.find_nodes(op="placeholder")
    graph.weights = {node: each.value for node, each in zip(placeholders, program.stored, strict=False)}
    return graph


def calls(graph):
    graph.remove_unused()
    return [name_of(node) for node in graph.nodes]


def run(graph, *inputs):
    graph.remove_unused()
    weights = [graph.weights[node] for node in graph.module.graph.find_nodes(op="placeholder") if node in graph.weights]
    return graph.module(*weights, *inputs)
