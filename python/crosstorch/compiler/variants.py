"""Compiles as many variants of a program as it takes to cover the sizes that it accepts in Python.

Tracing and Inductor make assumptions about symbolic sizes. Each variant runs only where all of its assumptions hold.
For a size that no variant covers, the program is traced again, which gives either another variant or a region of sizes
in which the program fails.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import sympy
import torch

from ..errors import BadInput, Unsupported, reason_of
from .conditions import Condition
from .graph import Graph
from .inductor import Code
from .load import Program
from .sizes import Sizes
from .trace import Trace

MOST_VARIANTS = 32
MOST_VARIANTS_FOR_EMPTY_INPUTS = 8
MOST_FAILING_REGIONS = 64


@dataclass
class Variant:
    sizes: Sizes  # It was traced for these.
    conditions: list[Condition]
    code: Code | None = None
    refusal: str = ""  # Why the program fails for these sizes, if there is no code.

    def accepts(self, sizes: Sizes) -> bool:
        return all(condition.holds(sizes) for condition in self.conditions)

    def has_one_size(self) -> bool:
        """Whether it fixes a dimension at a size other than 0 or 1."""
        texts = {condition.text for condition in self.conditions}
        return any(f"s[{position}] == {size}" in texts for position, size in enumerate(self.sizes) if size > 1)


@dataclass
class Coverage:
    variants: list[Variant] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def find(self, sizes: Sizes) -> Variant | None:
        return next((variant for variant in self.variants if variant.accepts(sizes)), None)

    def runs(self, sizes: Sizes) -> bool:
        variant = self.find(sizes)
        return variant is not None and variant.code is not None

    def conditions(self) -> list[Condition]:
        return [condition for variant in self.variants for condition in variant.conditions]


def failure_at(program: Program, sizes: Sizes) -> str | None:
    """Why the program fails for these sizes, or None if it does not."""
    try:
        Trace(program, sizes, fixed=True).run()
    except Exception as error:
        return reason_of(error)
    return None


def real_failure_at(program: Program, sizes: Sizes) -> str | None:
    """Many kernels refuse an empty tensor where their fake versions do not, and running them on one costs little."""
    shapes = zip(program.sizes.shapes(sizes), program.inputs, strict=True)
    inputs = [torch.zeros(shape, dtype=each.dtype) for shape, each in shapes]
    try:
        program.call([each.value.clone() for each in program.stored] + inputs)
    except Exception as error:
        return reason_of(error)
    return None


def has_same_shapes(trace: Trace, shapes: list[torch.Size], sizes: Sizes) -> bool:
    """Whether the symbolic shapes of a trace are those that the program has for these sizes."""
    actual = Trace(trace.program, sizes, fixed=True)
    try:
        actual.run()
    except Exception:
        return False
    values = {symbol: sympy.Integer(sizes[position]) for symbol, position in trace.positions.items()}
    for symbolic, shape in zip(shapes, actual.shapes, strict=True):
        predicted = [size if isinstance(size, int) else size.node.expr.xreplace(values) for size in symbolic]
        if len(predicted) != len(shape) or any(
            isinstance(b, int) and a != b for a, b in zip(predicted, shape, strict=True)
        ):
            return False
    return True


class Search:
    def __init__(self, program: Program, record: Callable[[Trace], Graph], build: Callable[[Graph], Code]) -> None:
        self.program = program
        self.space = program.sizes
        self.record = record
        self.build = build
        self.coverage = Coverage()

    def run(self, first: Trace, graph: Graph) -> Coverage:
        self.add_compiled(first, graph)
        while (sizes := self.uncovered(is_empty=False)) is not None:
            self.require_room(sizes)
            self.cover(sizes)
        self.cover_empty_inputs()
        return self.coverage

    def is_empty(self, sizes: Sizes) -> bool:
        return any(sizes[position] == 0 for position in self.space.dynamic_positions())

    def uncovered(self, is_empty: bool) -> Sizes | None:
        samples = (
            sizes for sizes in self.space.samples(self.coverage.conditions()) if self.is_empty(sizes) == is_empty
        )
        return next((sizes for sizes in samples if not self.coverage.find(sizes)), None)

    def cover(self, sizes: Sizes) -> None:
        trace = Trace(self.program, sizes)
        is_empty = self.is_empty(sizes)
        if refusal := (real_failure_at if is_empty else failure_at)(self.program, sizes):
            try:
                trace.run()
                trace = trace if is_empty else Trace(self.program, sizes, fixed=True)
            except Exception:
                pass  # The program fails in the same way wherever the trace's assumptions hold.
            self.coverage.variants.append(Variant(sizes, trace.conditions(), refusal=refusal))
            return
        try:
            self.add_compiled(trace, self.record(trace))
        except (BadInput, Unsupported):
            raise
        except Exception as error:
            raise self.cannot_cover(sizes, reason_of(error)) from error

    def add_compiled(self, trace: Trace, graph: Graph) -> None:
        shapes = list(trace.shapes)
        code = self.build(graph)
        variant = Variant(trace.sizes, trace.conditions(), code)
        variant.conditions += self.conditions_that_matter(trace, shapes, variant)
        if not variant.accepts(trace.sizes):
            raise self.cannot_cover(trace.sizes, "Inductor made an assumption that does not hold")
        self.coverage.variants.append(variant)

    def conditions_that_matter(self, trace: Trace, shapes: list[torch.Size], variant: Variant) -> list[Condition]:
        """Tries a size that breaks each of the trace's skipped conditions, and returns those that change a shape."""
        skipped = trace.skipped_conditions()
        samples = [sizes for sizes in self.space.samples() if variant.accepts(sizes)] if skipped else []
        is_safe = functools.cache(lambda sizes: has_same_shapes(trace, shapes, sizes))
        breaking = (next((sizes for sizes in samples if not each.holds(sizes)), None) for each in skipped)
        return [each for each, sizes in zip(skipped, breaking, strict=True) if sizes and not is_safe(sizes)]

    def cover_empty_inputs(self) -> None:
        """An empty input is rarely meant, so a deploy does not fail for lack of code for one."""
        for _ in range(MOST_VARIANTS_FOR_EMPTY_INPUTS):
            if (sizes := self.uncovered(is_empty=True)) is None:
                return
            try:
                self.cover(sizes)
            except (BadInput, Unsupported):
                break
        if sizes := self.uncovered(is_empty=True):
            empty = [position for position in self.space.dynamic_positions() if sizes[position] == 0]
            self.coverage.notes.append(f"the bundle refuses empty inputs such as {self.space.describe(sizes, empty)}")

    def require_room(self, sizes: Sizes) -> None:
        compiled = [variant for variant in self.coverage.variants if variant.code]
        # Variants that each serve one size cannot cover a long range, so that is reported early.
        if sum(variant.has_one_size() for variant in compiled) > 1:
            left = [each for each in self.space.samples() if not self.coverage.find(each)]
            if len(left) > 2 * MOST_VARIANTS:
                raise self.cannot_cover(sizes, "torch needs separate code for each size")
        if len(compiled) >= MOST_VARIANTS or len(self.coverage.variants) - len(compiled) >= MOST_FAILING_REGIONS:
            raise self.cannot_cover(sizes, f"torch needs more than {MOST_VARIANTS} variants of the code")

    def cannot_cover(self, sizes: Sizes, reason: str) -> BadInput:
        broken = [
            each for variant in self.coverage.variants[:1] for each in variant.conditions if not each.holds(sizes)
        ]
        positions = broken[0].positions if broken else self.space.dynamic_positions()
        names = " and ".join(self.space.labels[position] for position in positions)
        return BadInput(
            f"the model cannot be compiled for every size of {names} that it accepts in Python, such as "
            f"{self.space.describe(sizes, positions)}: {reason}",
            "export it with a fixed size or a short range there, and pad the inputs if need be",
        )
