"""Traces a program again for symbolic sizes, and records every assumption that is made about them."""

import contextlib
import copy
import functools
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch._dynamo.source import ConstantSource
from torch._functorch.aot_autograd import aot_export_module
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic
from torch.utils import _pytree as pytree
from torch.utils._sympy.numbers import int_oo

from .assumptions import Assumptions
from .conditions import Condition
from .graph import Graph, calls_in, fake_like
from .inductor import recurrent_layers_as_loops
from .load import Program
from .recurrent import fits_the_runtime, run_layers
from .size_checks import check_sizes
from .sizes import UNBOUNDED, Sizes
from .training_mode import TrainingProgram

aten = torch.ops.aten

# The last argument of each is batch_first.
RECURRENT = (aten.lstm.input, aten.gru.input)


@functools.cache
def opaque(operator: Any) -> Any:
    """An operator that gives the same result, and that tracing does not decompose."""
    name = "whole_" + operator.__name__.replace(".", "_")
    schema = str(operator._schema)
    torch.library.define(f"crosstorch::{name}", schema[schema.index("(") :])
    torch.library.register_fake(f"crosstorch::{name}", operator)
    return getattr(torch.ops.crosstorch, name).default


def needs_gradient(arguments: Any) -> bool:
    leaves = pytree.tree_leaves(arguments) if torch.is_grad_enabled() else []
    return any(isinstance(each, torch.Tensor) and each.requires_grad for each in leaves)


class Interpreter(torch.fx.Interpreter):
    def __init__(
        self, module: torch.fx.GraphModule, kept: Sequence[Any], shapes: list[Any], has_gradients: bool
    ) -> None:
        super().__init__(module)
        self.extra_traceback = False
        self.kept = kept
        self.shapes = shapes
        self.has_gradients = has_gradients

    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self.kept and needs_gradient((args, kwargs)) and isinstance(target, torch._ops.OpOverload):
            # The runtime's operators have no derivatives.
            decomposing = copy.copy(self)
            decomposing.kept = ()
            return decomposing.call_function(target, args, kwargs)
        if target is torch.ops.higher_order.wrap_with_set_grad_enabled:
            with torch.set_grad_enabled(args[0] and self.has_gradients):
                return Interpreter(args[1], self.kept, self.shapes, self.has_gradients).run(*args[2:])
        check_sizes(target, args, kwargs)
        if self.kept and fits_the_runtime(target, args):
            target = functools.partial(run_layers, target)
        if target in self.kept and all(each.dtype == torch.float32 for each in args[:2]):
            target = opaque(target)
        has_any_length = target in RECURRENT and not isinstance(args[0].shape[1 if args[-1] else 0], int)
        with recurrent_layers_as_loops() if has_any_length else contextlib.nullcontext():
            result = target(*args, **kwargs)
        self.shapes.append(result.shape if isinstance(result, torch.Tensor) else ())
        return result


class Trace:
    """One run of a program on fake tensors. A dynamic dimension is symbolic, unless its size is 0 or 1 or `fixed`."""

    def __init__(self, program: Program, sizes: Sizes, fixed: bool = False) -> None:
        self.program = program
        self.sizes = sizes
        self.assumptions = Assumptions()
        self.mode = FakeTensorMode(shape_env=self.assumptions, allow_non_fake_inputs=True)
        self.positions: dict[sympy.Symbol, int] = {}
        self.fixed: list[int] = []
        self.shapes: list[Any] = []  # Of the results of the program's calls.
        symbolic = self.make_sizes(fixed)
        self.tensors = [fake_like(each.value, self.mode) for each in program.stored]
        with self.mode:
            for each, shape in zip(program.inputs, program.sizes.shapes(symbolic), strict=True):
                self.tensors.append(torch.empty(shape, dtype=each.dtype))

    def make_sizes(self, fixed: bool) -> list[Any]:
        space = self.program.sizes
        result: list[Any] = list(self.sizes)
        first_equal: dict[object, int] = {}
        forms = {position: (name, use) for name, each in space.symbols.items() for position, use in each.uses.items()}
        for position in space.dynamic_positions():
            first = first_equal.setdefault(forms.get(position, position), position)
            if first != position:
                result[position] = result[first]
            elif fixed or self.sizes[position] < 2:
                self.fixed.append(position)
            else:
                result[position] = self.make_symbol(position)
        return result

    def make_symbol(self, position: int) -> Any:
        size, source = self.sizes[position], ConstantSource(f"size_{position}")
        symbol = self.assumptions.create_symbol(size, source, DimDynamic.DYNAMIC, do_not_specialize_zero_one=True)
        low, high = self.program.sizes.ranges[position]
        self.assumptions.constrain_symbol_range(symbol, max(low, 1), high if high < UNBOUNDED else int_oo)
        self.positions[symbol] = position
        return self.assumptions.create_symintnode(symbol, hint=size, source=source)

    def call(self, tensors: Sequence[torch.Tensor], kept: Sequence[Any] = ()) -> list[torch.Tensor]:
        self.shapes.clear()
        interpreter = Interpreter(self.program.module, kept, self.shapes, isinstance(self.program, TrainingProgram))
        with torch.fx.traceback.preserve_node_meta():
            return self.program.call(tensors, interpreter.run)

    def run(self) -> None:
        """Only works out the shapes."""
        with self.mode, torch._dispatch.python.enable_python_dispatcher():
            self.call(self.tensors)

    def record(self, kept: Sequence[Any]) -> tuple[Graph, set[int]]:
        """Returns the graph and the indices of the tensors that it writes. The operators in `kept` stay whole."""
        function = torch.nn.Module()
        function.forward = lambda *tensors: tuple(self.call(tensors, kept))
        module: Any
        module, signature = aot_export_module(function, self.tensors, trace_joint=False)
        originals = {opaque(operator): operator for operator in kept}
        for node in calls_in(module):
            node.target = originals.get(node.target, node.target)
        placeholders = module.graph.find_nodes(op="placeholder")
        index_of = {node.name: index for index, node in enumerate(placeholders)}
        written = [index_of[name] for name in signature.user_inputs_to_mutate.values()]
        output = module.graph.output_node()
        with module.graph.inserting_before(output):
            for index, value in zip(written, output.args[0], strict=False):
                module.graph.call_function(aten.copy_.default, (placeholders[index], value))
        output.args = (tuple(output.args[0][len(written) :]),)
        module.recompile()
        graph = Graph(module)
        if isinstance(self.program, TrainingProgram):
            return graph, self.program.finish_trace(graph, set(written))
        return graph, set(written)

    def conditions(self) -> list[Condition]:
        """Everything that has been assumed about the sizes so far."""
        assumed = self.assumptions
        facts = [guard.expr for guard in assumed.guards]
        facts += [each.expr for asserts in assumed.deferred_runtime_asserts.values() for each in asserts]
        for symbol in self.positions:
            bounds = assumed.var_to_range[symbol]
            facts.append(sympy.Ge(symbol, bounds.lower, evaluate=False))
            facts += [symbol <= bounds.upper] if bounds.upper < UNBOUNDED - 1 else []
            facts.append(sympy.Eq(symbol, assumed.replacements.get(symbol, symbol)))
        fixed = [Condition(f"s[{position}] == {self.sizes[position]}") for position in self.fixed]
        return fixed + self.as_conditions(facts)

    def skipped_conditions(self) -> list[Condition]:
        return self.as_conditions(list(self.assumptions.skipped))

    def as_conditions(self, facts: list[sympy.Basic]) -> list[Condition]:
        """Leaves out the facts about sizes that depend on the data, which the generated code checks."""
        known = (
            each for each in dict.fromkeys(facts) if each.free_symbols and each.free_symbols <= self.positions.keys()
        )
        return [Condition.of(each, self.positions) for each in known]
