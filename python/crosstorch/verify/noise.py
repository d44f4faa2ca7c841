"""The signal-to-noise ratio of a quantised model's output. It needs only NumPy."""

import math
from dataclasses import dataclass

import numpy

from .compare import Array, distance, typical_magnitude

# The ratio of an exact result, since JSON has no infinity. A result of another shape gets its negative.
EXACT = 200.0
# The value of a mask is at least this large.
SMALLEST_MASK = 1e3


def is_numeric(array: Array) -> bool:
    """Bytes are taken for the pixels of an image, and other integers for labels or indices."""
    return array.dtype.kind in "fc" or array.dtype == numpy.uint8


@dataclass
class Noise:
    """The sums of squares over any number of calls. Of integers and booleans, it counts all and the unequal ones."""

    signal: float = 0
    noise: float = 0

    def add(self, expected: Array, actual: Array) -> "Noise":
        if expected.shape != actual.shape:
            self.noise = math.inf
        elif is_numeric(expected):
            self.add_numbers(numpy.atleast_1d(expected), numpy.atleast_1d(actual))
        else:
            self.signal += expected.size
            self.noise += int(numpy.count_nonzero(expected != actual))
        return self

    def add_numbers(self, expected: Array, actual: Array) -> None:
        errors = distance(expected, actual)
        magnitudes = numpy.nan_to_num(numpy.abs(expected).astype(numpy.float64), posinf=0)
        # Masked logits are no signal, and would hide any noise.
        if magnitudes.max(initial=0) >= SMALLEST_MASK:
            least = max(SMALLEST_MASK, typical_magnitude(magnitudes) * 1.01)
            is_mask = (magnitudes >= least) & (errors <= 1e-3 * magnitudes)
            magnitudes, errors = magnitudes[~is_mask], errors[~is_mask]
        with numpy.errstate(over="ignore"):
            self.signal += float(numpy.square(magnitudes).sum())
            self.noise += float(numpy.square(errors).sum())

    @property
    def decibels(self) -> float:
        if self.noise == 0:
            return EXACT
        if self.signal == 0 or self.noise == math.inf:
            return -EXACT
        return min(max(10 * (math.log10(self.signal) - math.log10(self.noise)), -EXACT), EXACT)
