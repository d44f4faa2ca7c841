"""Records what tracing and Inductor assume about symbolic sizes, except for assumptions that change no result."""

import sys
from types import FrameType
from typing import Any

import sympy
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils._sympy.functions import Mod, PythonMod

# These functions of torch choose strides, or decide between a view and a copy. They ask whether a size is small or
# equal to another only to take a shortcut. If a release renames one, more variants are compiled, and none is wrong.
LAYOUT_FUNCTIONS = {
    "_collapse_view_helper",
    "_compute_stride",
    "_is_non_overlapping_and_dense_or_false",
    "_reshape_view_helper_core_alg",
    "are_strides_like_channels_last",
    "are_strides_like_channels_last_or_false",
    "check_contiguous_sizes_strides",
    "compute_elementwise_output_logical_to_physical_perm",
    "is_channels_last_contiguous_2d",
    "is_contiguous",
    "is_contiguous_for_memory_format",
    "is_non_overlapping_and_dense",
    "should_expand",
}
LARGE_SIZE = 1_000_003


def is_choosing_layout() -> bool:
    frame: FrameType | None = sys._getframe()
    # The search ends at the dispatcher, because an operator that such a function calls makes its own checks.
    while frame and frame.f_code.co_name != "__torch_dispatch__":
        if frame.f_code.co_name in LAYOUT_FUNCTIONS:
            return True
        frame = frame.f_back
    return False


class Assumptions(ShapeEnv):
    """Its sizes may be 1, where torch's usually start at 2."""

    def __init__(self) -> None:
        super().__init__(specialize_zero_one=False, duck_shape=False)
        # The facts that were not recorded as guards. The caller must check that they have changed no shape.
        self.skipped: dict[sympy.Basic, None] = {}

    def evaluate_sym_node(self, sym_node: Any, *rest: Any, **options: Any) -> Any:
        answer = sym_node.hint
        if isinstance(answer, bool) and sym_node.expr.free_symbols:
            fact = sym_node.expr if answer else sympy.Not(sym_node.expr)
            if takes_no_shortcut(fact) and is_choosing_layout():
                return sympy.sympify(answer)
            # torch passes a fallback with a question that it can do without, such as whether a size is 1.
            if options.get("fallback_value") is not None and excludes_one(fact):
                self.skipped[fact] = None
                return sympy.sympify(answer)
        return super().evaluate_sym_node(sym_node, *rest, **options)


def excludes_one(fact: sympy.Basic) -> bool:
    if isinstance(fact, sympy.Ne):
        return 1 in fact.args and not fact.has(Mod, PythonMod)
    if not isinstance(fact, sympy.Lt | sympy.Le | sympy.Gt | sympy.Ge):
        return False
    # These are the forms 2 <= x, 1 < x and c < c * x.
    return bool(fact.lts.is_Integer and fact.lts == (fact.gts.as_coeff_Mul()[0] if fact.rel_op in "<>" else 2))


def takes_no_shortcut(fact: sympy.Basic) -> bool:
    """Whether the fact is that two sizes differ, or is an order that holds for all large sizes."""
    if isinstance(fact, sympy.Ne):
        return True
    if not isinstance(fact, sympy.Lt | sympy.Le | sympy.Gt | sympy.Ge):
        return False
    symbols = sorted(fact.free_symbols, key=str)
    points = (
        {each: sympy.Integer(LARGE_SIZE * 7**rank) for rank, each in enumerate(order)}
        for order in (symbols, symbols[::-1])
    )
    return all(fact.xreplace(point) is sympy.true for point in points)
