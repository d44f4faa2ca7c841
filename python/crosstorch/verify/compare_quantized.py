"""The check of a quantised bundle, whose results differ from Python's by noise. It needs only NumPy.

The measured calls must meet the budget together. Every call must also stay near the error that a simulation of the
quantised model had, which catches wrong code at any size.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy

from .compare import TOLERANCES, Array, Comparison, describe, distance, name_of, typical_magnitude
from .noise import Noise, is_numeric

# A bundle's error may be this many times the simulation's. They differ, because one other rounding changes later ones.
SPREAD = 4


def largest_error(expected: Array, actual: Array) -> float:
    """For labels it is the share that differs. It is the largest number if the shapes differ."""
    if expected.shape != actual.shape:
        return sys.float_info.max
    if not is_numeric(expected):
        return numpy.count_nonzero(expected != actual) / max(expected.size, 1)
    return min(float(distance(expected, actual).max(initial=0)), sys.float_info.max)


class QuantizedComparison(Comparison):
    def __init__(self, folder: Path, tolerance: float | None, budget: float, is_archive_quantized: bool) -> None:
        """The rounding in an archive that was quantised before is not simulated, so there the budget also suffices."""
        self.budget = budget
        self.is_archive_quantized = is_archive_quantized
        self.noise: dict[tuple[str, str], Noise] = defaultdict(Noise)
        self.simulated: dict[tuple[str, str], list[float]] = defaultdict(list)
        for call in json.loads((folder / "calls.json").read_text(encoding="utf-8")):
            for part, error in call["simulated"].items():
                self.simulated[call["entry"], part].append(error)
        super().__init__(folder, tolerance, list)
        counts: dict[str, int] = defaultdict(int)
        for output in self.outputs:
            output["snr_db"] = self.noise[output["entry"], str(counts[output["entry"]])].decibels
            counts[output["entry"]] += 1
        self.shortfall = 0 if self.mismatches else max([0, *(budget - each.decibels for each in self.noise.values())])
        for (entry, part), each in self.noise.items():
            if each.decibels < budget:
                subject = f"{entry}, {name_of(part)}" if len(counts) > 1 else name_of(part)
                self.mismatches.append(
                    f"{subject} has a signal-to-noise ratio of {each.decibels:.1f} dB, below {budget:g}"
                )

    def allowance(self, call: dict[str, Any], part: str, expected: Array) -> float:
        """One call's error can be small by chance, so that of a typical call is allowed too."""
        errors = [call["simulated"].get(part, 0), statistics.median_low(self.simulated[call["entry"], part] or [0])]
        if expected.dtype.kind in "fc":
            magnitudes = numpy.nan_to_num(numpy.abs(numpy.atleast_1d(expected)).astype(numpy.float64), posinf=0)
            tolerance = TOLERANCES.get(call["types"][part], 0.0) if self.tolerance is None else self.tolerance
            rounding = tolerance * typical_magnitude(magnitudes)
        elif is_numeric(expected):
            rounding = 1
        else:
            rounding = max(0.01, 1 / max(expected.size, 1))  # A near tie can go either way.
        return min(SPREAD * float(max(errors)) + rounding, sys.float_info.max)

    def compare_part(self, call: dict[str, Any], part: str, expected: Array, actual: Array) -> dict[str, Any]:
        if call["measured"]:
            self.noise[call["entry"], part].add(expected, actual)
        error, allowed = largest_error(expected, actual), self.allowance(call, part, expected)
        ratio = Noise().add(expected, actual).decibels
        mismatch = ""
        if expected.dtype != actual.dtype or (expected.shape != actual.shape and error > allowed):
            mismatch = f"it is {describe(actual)}, and Python's is {describe(expected)}"
        elif error > allowed and self.is_archive_quantized and ratio >= self.budget:
            allowed = error
        elif error > allowed and self.is_archive_quantized:
            mismatch = f"its signal-to-noise ratio is {ratio:.1f} dB, below {self.budget:g}"
        elif error > allowed:
            mismatch = f"it differs by {error:.3g}, and quantisation explains at most {allowed:.3g}"
        return {
            "type": str(expected.dtype),
            "shape": expected.shape,
            "difference": error if expected.shape == actual.shape else 0.0,
            "allowed": allowed,
            "mismatch": mismatch,
        }
