"""Chooses each layer's precision, so that every output keeps a signal-to-noise ratio at the least cost."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from ..errors import BadInput, last_line
from ..verify.calls import Example
from ..verify.inputs import as_array
from ..verify.noise import Noise
from ..verify.reference import Reference, Results
from .layers import CONVOLUTION, EMBEDDING, Layer
from .numbers import NO_RANGE
from .precisions import Precision
from .sensitivity import Choice, estimate_noise
from .simulation import Simulation, evaluate

# The search measures at most this many of the examples that calibration saw, unless the model has state.
MOST_TUNING_EXAMPLES = 12
# In decibels. One round of the search aims at least at the first of these gains, and at most at the second.
SMALLEST_GAIN, LARGEST_GAIN = 0.2, 10
# If the budget is met by far, so many layers are tried at their lowest precision again. They must leave this to spare.
MOST_TAKEN_BACK, SPARE_DECIBELS = 8, 1


def run_example(model: Reference, example: Example) -> Results:
    try:
        return model.run(example.entry, example.inputs)
    except (RuntimeError, IndexError, ValueError, AssertionError) as error:
        raise BadInput(
            f"the model fails in Python with {example.name}: {last_line(error)}",
            "check the values and the order of the inputs; crosstorch doctor MODEL shows the arguments",
        ) from error


def run_examples(model: Reference, examples: list[Example]) -> list[Results]:
    model.reset()
    return [run_example(model, each) for each in examples]


@dataclass
class Step:
    """Raises one layer's precision."""

    key: bytes
    precision: Precision
    gain: float  # The noise that it removes.
    cost: float


class Budget:
    def __init__(self, simulation: Simulation, reference: Reference, examples: list[Example]) -> None:
        self.simulation = simulation
        self.plan = simulation.plan
        self.multiplications: dict[bytes, int] = defaultdict(int)
        tuning = [each for each in examples if each.is_for_tuning and not each.is_measured]
        unused = [] if simulation.state else set(tuning) - set(tuning[:: -(-len(tuning) // MOST_TUNING_EXAMPLES) or 1])
        self.examples = [each for each in examples if each not in unused]
        self.expected = run_examples(reference, self.examples)
        self.calibrate(examples)

    def calibrate(self, examples: list[Example]) -> None:
        """Finds the range of each convolution's input in the real examples, and each layer's amount of work."""

        def observe(layer: Layer, arguments: tuple[Any, ...]) -> Tensor:
            result = evaluate(layer.kind, arguments)
            if layer.kind != EMBEDDING:
                self.multiplications[layer.key] += result.numel() * layer.weight[0].numel()
            if layer.kind == CONVOLUTION and not current.is_measured and arguments[0].numel():
                low, high = map(float, arguments[0].aminmax())
                known = self.plan.ranges.get(layer.key, NO_RANGE)
                if math.isfinite(high - low):
                    self.plan.ranges[layer.key] = min(low, known[0]), max(high, known[1])
            return result

        self.simulation.reset()
        with self.simulation.using(observe):
            for current in examples:
                run_example(self.simulation, current)

    def lowest_ratio(self) -> float:
        """Of any output, in the examples for tuning or in those that the check will measure."""
        noise: dict[object, Noise] = defaultdict(Noise)
        try:
            results = run_examples(self.simulation, self.examples)
        except BadInput:
            return -math.inf  # The noise has made the model fail, as with an index that it computes.
        for example, expected, actual in zip(self.examples, self.expected, results, strict=True):
            for part, tensor in expected.items():
                noise[example.entry, part, example.is_measured].add(as_array(tensor), as_array(actual[part]))
        return min((each.decibels for each in noise.values()), default=math.inf)

    def steps(self, choices: dict[bytes, list[Precision]], noise: dict[Choice, float]) -> list[Step]:
        """All steps, those first that remove the most noise for their share of the size and of the time."""
        layers = self.simulation.layers()
        size = sum(layers[key].bytes_at(each[0]) for key, each in choices.items())
        work = max(sum(self.multiplications.values()), 1)

        def cost(key: bytes, precision: Precision) -> float:
            time = precision.times[self.simulation.has_dot_product] * self.multiplications[key]
            return layers[key].bytes_at(precision) / size + time / work

        steps = []
        for key, (current, *higher) in choices.items():
            while higher:
                options = [
                    Step(key, each, noise[key, current] - noise[key, each], cost(key, each) - cost(key, current))
                    for each in higher
                ]
                best = max(options, key=worth)
                steps.append(best)
                current, higher = best.precision, higher[higher.index(best.precision) + 1 :]
        return sorted(steps, key=worth, reverse=True)

    def meet(self, precisions: list[Precision], decibels: float) -> float:
        """Fills in the plan, and returns its lowest ratio. That is below `decibels` only if float32 is too."""
        layers = self.simulation.layers()
        choices = {key: [each for each in precisions if layer.supports(each)] for key, layer in layers.items()}
        self.plan.precisions |= {key: each[0] for key, each in choices.items()}
        if (ratio := self.lowest_ratio()) >= decibels or not choices:
            return ratio
        steps = self.steps(choices, estimate_noise(self.simulation, choices, self.examples))
        # The estimated noise that is left after each number of steps. Measurements correct its scale in each round.
        left = list(itertools.accumulate((max(step.gain, 0) for step in reversed(steps)), initial=0.0))[::-1]
        taken = 0
        for round in itertools.count():
            if ratio >= decibels or taken == len(steps):
                break
            gain = min(max(decibels - ratio, SMALLEST_GAIN * 2**round), LARGEST_GAIN)
            goal = left[taken] * 10 ** (-gain / 10)
            end = next(count for count in range(taken + 1, len(left)) if left[count] <= goal) if goal else len(steps)
            for step in steps[taken:end]:
                self.plan.precisions[step.key] = max(
                    self.plan.precisions[step.key], step.precision, key=precisions.index
                )
            taken, ratio = end, self.lowest_ratio()
        raised = list(dict.fromkeys(step.key for step in reversed(steps[:taken])))
        return self.take_back({key: choices[key][0] for key in raised[:MOST_TAKEN_BACK]}, ratio, decibels)

    def take_back(self, lowest: dict[bytes, Precision], ratio: float, decibels: float) -> float:
        """A round can raise layers that did not need it, such as those of another entry point. Returns the ratio."""
        for key, precision in lowest.items():
            if ratio < decibels + 3 * SPARE_DECIBELS:
                break
            raised, self.plan.precisions[key] = self.plan.precisions[key], precision
            if (lowered := self.lowest_ratio()) >= decibels + SPARE_DECIBELS:
                ratio = lowered
            else:
                self.plan.precisions[key] = raised
        return ratio


def worth(step: Step) -> float:
    return step.gain / max(step.cost, 1e-9)
