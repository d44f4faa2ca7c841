"""Compares the files that `infer --calls` wrote to FOLDER/actual with those in FOLDER/expected. It needs only NumPy."""

import functools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

Array = NDArray[Any]

# An element may differ by this share of its own magnitude, or of the typical one. Other types must be equal.
TOLERANCES = {
    "float64": 1e-4,
    "complex128": 1e-4,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float16": 1e-2,
    "bfloat16": 5e-2,
}


def typical_magnitude(magnitudes: Array) -> float:
    """The largest magnitude that is no outlier. A mask's value and a sentinel are outliers, however many there are."""
    values = numpy.unique(magnitudes[magnitudes > 0])
    if values.size == 0:
        return 0.0
    # A gap of a factor 100 marks outliers, unless so few values lie below it that they may be small by chance.
    gaps = numpy.diff(numpy.log10(values))
    is_gap = (gaps >= 2) & (gaps * numpy.arange(1, values.size) >= 5)
    bulk = values[: int(is_gap.argmax()) + 1] if is_gap.any() else values
    return float(bulk[bulk <= 32 * bulk[bulk.size // 2]].max())


def describe(array: Array) -> str:
    return f"{array.dtype} {list(array.shape)}"


def distance(left: Array, right: Array) -> Array:
    """It is 0 between equal infinities and between NaNs, and infinite between one of those and anything else."""
    if left.dtype.kind not in "fc":
        return numpy.asarray(numpy.where(left == right, 0, numpy.maximum(abs(left * 1.0 - right * 1.0), 1)))
    with numpy.errstate(invalid="ignore", over="ignore"):
        apart = numpy.abs(left.astype(numpy.promote_types(left.dtype, numpy.float64)) - right)
    is_same = (left == right) | (numpy.isnan(left) & numpy.isnan(right))
    return numpy.asarray(numpy.where(is_same, 0, numpy.nan_to_num(apart, nan=numpy.inf, posinf=numpy.inf)))


def allowance_for_rounding(
    expected: Array, actual: Array, allowed: Array, tolerance: float, others: list[Array]
) -> Array:
    """Widens `allowed` where Python's own result is that sensitive. `others` are its results with other rounding."""
    others = [each for each in others if each.shape == expected.shape]
    if not others:
        return allowed
    spread = numpy.nan_to_num(numpy.max([distance(expected, each) for each in others], axis=0), posinf=0)
    # Sensitivity excuses a cancellation, but not a result that rounding makes meaningless.
    largest = numpy.nan_to_num(numpy.abs(expected[spread > 0]), posinf=0).max(initial=0)
    widened = allowed + numpy.minimum(8 * spread, tolerance * max(10 * float(largest), 0.1))
    # A comparison or an argmax can go either way in a tie.
    is_tie = numpy.any([distance(actual, each) <= allowed / 16 for each in others], axis=0)
    return numpy.asarray(numpy.where(is_tie, numpy.maximum(widened, distance(expected, actual)), widened))


def compare(expected: Array, actual: Array, tolerance: float, others: Callable[[], list[Array]]) -> dict[str, Any]:
    """`others` is called only if an element differs by more than the tolerance."""
    result = {"type": str(expected.dtype), "shape": expected.shape, "difference": 0.0, "allowed": 0.0, "mismatch": ""}
    if describe(expected) != describe(actual):
        return result | {"mismatch": f"it is {describe(actual)}, and Python's is {describe(expected)}"}
    if expected.size == 0:
        return result
    apart = distance(expected, actual)
    magnitudes = numpy.nan_to_num(numpy.abs(expected * 1.0).astype(numpy.float64), posinf=0)
    allowed = tolerance * numpy.asarray(numpy.maximum(magnitudes, typical_magnitude(numpy.atleast_1d(magnitudes))))
    if (apart > allowed).any():
        allowed = allowance_for_rounding(expected, actual, allowed, tolerance, others())
    is_wrong = apart > allowed
    worst = numpy.unravel_index(
        numpy.where(is_wrong, apart, -1).argmax() if is_wrong.any() else apart.argmax(), apart.shape
    )
    largest = sys.float_info.max
    result |= {"difference": min(float(apart[worst]), largest), "allowed": min(float(allowed[worst]), largest)}
    if is_wrong.any():
        result["mismatch"] = (
            f"it differs by {apart[worst]:.3g}, and {allowed[worst]:.3g} is allowed: "
            f"element {list(map(int, worst))} is {actual[worst]:.7g}, and Python's is {expected[worst]:.7g}"
        )
    return result


def name_of(part: str) -> str:
    return f"the changed {part.replace('input', 'input ')}" if part.startswith("input") else f"output {part}"


class Comparison:
    def __init__(self, folder: Path, tolerance: float | None, rerun: Callable[[], list[dict[str, Array]]]) -> None:
        """`rerun` gives the results of all calls by file name, several times, with other rounding in each."""
        self.folder = folder
        self.tolerance = tolerance
        self.rerun = functools.cache(rerun)
        self.outputs: list[dict[str, Any]] = []  # Of the calls with the user's inputs.
        self.largest_difference = 0.0
        self.mismatches: list[str] = []
        self.shortfall = 0.0  # The decibels by which a quantised model misses its budget, if nothing else is wrong.
        calls = json.loads((folder / "calls.json").read_text(encoding="utf-8"))
        several = len({call["entry"] for call in calls}) > 1
        for call in calls:
            prefix = f"{call['entry']}, with {call['what']}" if several else f"with {call['what']}"
            self.mismatches += [f"{prefix}: {problem}" for problem in self.check(call)]

    def check(self, call: dict[str, Any]) -> list[str]:
        actual = self.folder / "actual"
        error = actual / f"{call['line']}.error"
        if call["types"] is None:
            return [] if error.exists() else ["the model fails in Python, and the bundle gives a result"]
        if error.exists():
            return [f"the bundle fails: {error.read_text(encoding='utf-8', errors='replace').strip()}"]
        names = {f"{call['line']}.{part}.npy": part for part in call["types"]}
        found = {file.name for file in actual.glob(f"{call['line']}.*.npy")}
        if found != names.keys():
            return [f"the bundle gives {len(found)} results, and Python gives {len(names)}"]
        results = {part: self.compare_file(call, part, name) for name, part in names.items()}
        if call["given"]:
            self.outputs += [each | {"entry": call["entry"]} for part, each in results.items() if part.isdigit()]
        return [f"{name_of(part)}: {each['mismatch']}" for part, each in results.items() if each["mismatch"]]

    def compare_file(self, call: dict[str, Any], part: str, name: str) -> dict[str, Any]:
        expected, actual = (numpy.load(self.folder / side / name) for side in ("expected", "actual"))
        result = self.compare_part(call, part, expected, actual)
        self.largest_difference = max(self.largest_difference, result["difference"])
        return result

    def compare_part(self, call: dict[str, Any], part: str, expected: Array, actual: Array) -> dict[str, Any]:
        tolerance = TOLERANCES.get(call["types"][part], 0.0)
        if tolerance and self.tolerance is not None:
            tolerance = self.tolerance
        name = f"{call['line']}.{part}.npy"
        return compare(expected, actual, tolerance, lambda: [each[name] for each in self.rerun() if name in each])
