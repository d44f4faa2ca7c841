"""Estimates how much noise each layer adds to the outputs at each precision.

A layer's error is added to its result times a factor of 0. The gradient of a random projection of the outputs by that
factor is the error's effect on the projection, so one backward pass measures all layers at all precisions.
"""

import contextlib
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from ..verify.calls import Example
from .layers import Layer
from .precisions import FLOAT32, Precision
from .simulation import Simulation, evaluate

PROBED_EXAMPLES, PROJECTIONS = 4, 4
# A layer's own relative error counts a little, and so decides where no gradient arrives, as behind an argmax.
OWN_SHARE = 1e-4

Choice = tuple[bytes, Precision]


class Probe:
    def __init__(self, simulation: Simulation, choices: dict[bytes, list[Precision]]) -> None:
        self.simulation = simulation
        self.choices = choices
        self.noise: dict[Choice, float] = defaultdict(float)
        self.factors: dict[Choice, Tensor] = {}
        self.generator = torch.Generator().manual_seed(0)

    def compute(self, layer: Layer, arguments: tuple[Any, ...]) -> Tensor:
        result = exact = evaluate(layer.kind, arguments)
        for precision in self.choices.get(layer.key, []):
            if precision == FLOAT32:
                continue
            with torch.no_grad():
                error = (self.simulation.quantized(layer, arguments, precision) - exact).nan_to_num_(0, 0, 0)
                share = error.float().square().sum() / exact.float().square().sum()
            self.noise[layer.key, precision] += OWN_SHARE * float(share.nan_to_num(0, 0, 0))
            factor = self.factors.setdefault((layer.key, precision), torch.zeros((), requires_grad=True))
            result = result + (factor * error).to(exact.dtype)
        return result

    def inspect(self, outputs: list[Tensor]) -> None:
        """Each output counts relative to its own size."""
        outputs = [each.float().nan_to_num(0, 0, 0) for each in outputs if each.requires_grad]
        outputs = [each / each.detach().norm() for each in outputs if each.detach().norm() > 0]
        for _ in range(PROJECTIONS if outputs else 0):
            directions = [torch.randn(each.shape, generator=self.generator) for each in outputs]
            factors = list(self.factors.values())
            # Some operators have no derivative.
            with contextlib.suppress(RuntimeError):
                effects = torch.autograd.grad(outputs, factors, directions, retain_graph=True, materialize_grads=True)
                for choice, effect in zip(self.factors, effects, strict=True):
                    self.noise[choice] += float(effect.nan_to_num(0, 0, 0)) ** 2 / PROJECTIONS


def estimate_noise(
    simulation: Simulation, choices: dict[bytes, list[Precision]], examples: list[Example]
) -> dict[Choice, float]:
    """The results compare the choices with each other, and have no unit. Examples that are held out are not probed."""
    probe = Probe(simulation, choices)
    probed = []
    for entry in simulation.programs:
        own = [each for each in examples if each.entry == entry and each.is_for_tuning]
        probed += own[:: -max(1, len(own) // PROBED_EXAMPLES)][:PROBED_EXAMPLES]
    simulation.reset()
    for example in examples:
        if example in probed:
            probe.factors.clear()
            # An operator may refuse an argument that needs a gradient.
            with contextlib.suppress(RuntimeError), torch.enable_grad(), simulation.using(probe.compute, probe.inspect):
                simulation.call(example.entry, [each.clone() for each in example.inputs])
        elif simulation.state:
            with simulation.using(lambda layer, arguments: evaluate(layer.kind, arguments)):
                simulation.run(example.entry, example.inputs)
    return probe.noise
