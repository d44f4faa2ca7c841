"""The sequence of the compile stage: trace, rewrite, generate code for each variant, and write the folder."""

import functools
from pathlib import Path

import torch

from ..errors import BadInput
from ..quantize.archives import find_scales
from ..quantize.layers import Plan
from ..quantize.rewrite import quantize_layers
from . import inductor
from .graph import Graph
from .layer_names import record_modules
from .load import Program, Stored
from .operators import Operators, compile_each
from .output import write_sources
from .passes.activations import fuse_activations
from .passes.adaptive_pooling import pool_any_size
from .passes.attention import use_runtime_attention
from .passes.batch_norm import fold_batch_norm, fold_channel_arithmetic
from .passes.box_counts import any_box_count, box_count_notes
from .passes.complex_parts import split_complex_tensors
from .passes.constants import fold_constants, lift_literals
from .passes.convolution_3d import convolve_in_planes
from .passes.empty_results import skip_empty_results
from .passes.fallbacks import compute_random_words, replace_fallbacks
from .passes.layers import use_runtime_layers
from .passes.masks import use_runtime_masks
from .passes.precision import multiply_in_loops, narrow_linear_weights, widen_half_layers
from .passes.residuals import fuse_residuals
from .passes.resize import use_runtime_resize
from .passes.selection import use_runtime_selection
from .passes.strides import pin_strides
from .passes.trained_batch_norm import use_runtime_batch_norm
from .passes.value_checks import check_values
from .passes.window_pooling import pool_by_dimension
from .state import lay_out_state, share_state
from .tables import Entry
from .trace import Trace
from .training_mode import refuse_training_mode
from .variants import Search
from .weights import WeightsFile

aten = torch.ops.aten

# The runtime's operators replace these, so tracing must not decompose them.
WHOLE_OPERATORS = (aten.linear.default, aten.matmul.default, aten.scaled_dot_product_attention.default)


def rewrite(graph: Graph, operators: Operators | None, plan: Plan | None = None) -> None:
    record_modules(graph)
    lift_literals(graph)
    scales = find_scales(graph) if operators else {}
    fold_batch_norm(graph)
    fold_channel_arithmetic(graph)
    fold_constants(graph)
    check_values(graph)
    skip_empty_results(graph)
    pool_any_size(graph)
    if operators:
        graph.remove_unused()
        pin_strides(graph)
        split_complex_tensors(graph)
        replace_fallbacks(graph)
        use_runtime_masks(graph)
        use_runtime_selection(graph)
        use_runtime_resize(graph)
        pool_by_dimension(graph)
        widen_half_layers(graph)
        multiply_in_loops(graph)
        convolve_in_planes(graph)
        use_runtime_batch_norm(graph)
        use_runtime_layers(graph)
        narrow_linear_weights(graph)
        quantize_layers(graph, plan or Plan(), scales)
        use_runtime_attention(graph)
        fuse_activations(graph, operators)
        fuse_residuals(graph, operators)
    else:
        compute_random_words(graph)
    graph.remove_unused()


class Compiler:
    def __init__(self, programs: list[Program], compiler: list[str], operators: Operators | None) -> None:
        """`compiler` is the target's, with its flags. Without `operators`, the code is for libtorch."""
        self.programs = programs
        self.compiler = compiler
        self.operators = operators
        self.kept = WHOLE_OPERATORS if operators else ()
        self.state: list[Stored] = []
        self.plan = Plan()

    def compile(self, folder: Path) -> list[Entry]:
        for program in self.programs:
            refuse_training_mode(program)
        with inductor.portable_tracing(), any_box_count(), (folder / "model.weights").open("wb") as stream:
            traces = [Trace(program, program.sizes.example) for program in self.programs]
            graphs, written = zip(*(trace.record(self.kept) for trace in traces), strict=True)
            self.state = share_state(self.programs, list(written))
            weights = WeightsFile(stream)
            entries = compile_each(functools.partial(self.compile_entry, weights=weights), traces, graphs, written)
            entries[0].coverage.notes += box_count_notes([program.module for program in self.programs])
            write_sources(folder, entries, weights, self.compiler, self.operators)
        return entries

    def compile_entry(self, first: Trace, graph: Graph, written: set[int], weights: WeightsFile) -> Entry:
        program = first.program

        def record(trace: Trace) -> Graph:
            graph, changed = trace.record(self.kept)
            if not changed <= written:
                raise ValueError("the model writes other tensors than it does for the example")
            return graph

        if not graph.outputs and not written:
            raise BadInput("the model returns no tensor or number, and changes none")
        coverage = Search(program, record, lambda each: self.build(program, each, weights)).run(first, graph)
        return Entry(
            program, coverage, {index - len(program.stored) for index in written if index >= len(program.stored)}
        )

    def build(self, program: Program, graph: Graph, weights: WeightsFile) -> inductor.Code:
        placeholders = graph.module.graph.find_nodes(op="placeholder")
        stored = dict(zip(placeholders, program.stored, strict=False))
        inputs = placeholders[len(stored) :]
        state = lay_out_state({node: each for node, each in stored.items() if any(each is one for one in self.state)})
        graph.weights = {node: each.value for node, each in stored.items() if node not in state}
        rewrite(graph, self.operators, self.plan)
        arguments = [node for node in graph.module.graph.find_nodes(op="placeholder") if node not in inputs]
        code = inductor.generate(graph, self.compiler, self.operators)
        code.arguments = [weights.add("constant", each) for each in code.constants]
        for node in arguments:
            name = stored[node].names[0] if node in stored else "folded"
            value = state[node] if node in state else graph.weights[node]
            code.arguments.append(weights.add(name, value, node in state))
        return code
