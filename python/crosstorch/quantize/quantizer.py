"""The sequence of `deploy --quantize`: read the examples, calibrate, meet the budget, and report."""

from pathlib import Path
from typing import Any

from torch import Tensor

from ..compiler.compile import Compiler
from ..compiler.inductor import target_macros
from ..compiler.load import Program
from ..compiler.training_mode import refuse_training_mode
from ..errors import BadInput
from ..request import Quantization
from ..verify.calls import Quantized
from ..verify.reference import ExportedReference
from .budget import Budget
from .examples import choose_examples, files_by_entry
from .precisions import precisions_from
from .simulation import Simulation


class Quantizer:
    def __init__(self, options: Quantization, programs: list[Program], compiler: Compiler) -> None:
        self.options = options
        self.programs = programs
        self.compiler = compiler.compiler
        self.plan = compiler.plan
        self.files: dict[str, list[Path]] = {}
        self.check: Quantized | None = None

    def has_dot_product(self) -> bool:
        return {"__aarch64__", "__ARM_FEATURE_DOTPROD"} <= target_macros(tuple(self.compiler))

    def find_files(self) -> None:
        if self.options.calibration:
            self.files = files_by_entry(Path(self.options.calibration), [each.name for each in self.programs])

    def choose_precisions(self, inputs: list[list[Tensor]]) -> None:
        """`inputs` has the given ones of each entry point."""
        if not self.options.precision:
            return
        self.find_files()
        for program in self.programs:
            refuse_training_mode(program)
        simulation = Simulation(self.programs, self.plan, self.has_dot_product())
        examples = choose_examples(self.programs, inputs, self.files, bool(simulation.state))
        state = [each.names[0] for each in simulation.state]
        budget = Budget(simulation, ExportedReference(self.programs, state, simulation.written_inputs), examples)
        ratio = budget.meet(precisions_from(self.options.precision), self.options.decibels + self.options.margin)
        if ratio < self.options.decibels:
            raise BadInput(
                f"even with every layer in float32, an output has a signal-to-noise ratio of {ratio:.1f} dB, "
                f"which is below {self.options.decibels:g}",
                "ask for less with --snr. If the model draws random numbers, make them an input",
            )
        self.check = Quantized(examples, simulation, self.options.decibels)

    def finish(self, inputs: list[list[Tensor]], has_state: bool) -> Quantized | None:
        """Call it after compiling. Returns what the check needs, if the model is quantised."""
        if self.plan.given and self.check is None:
            self.find_files()
            examples = choose_examples(self.programs, inputs, self.files, has_state)
            self.check = Quantized(examples, None, self.options.decibels)
        if self.check:
            self.check.is_archive_quantized = bool(self.plan.given)
        elif self.options.is_asked_for:
            raise BadInput("--snr and --calibrate need a quantised model", "add --quantize int8, int4 or float16")
        return self.check

    def report(self) -> dict[str, Any]:
        assert self.check
        examples = self.check.examples
        real = [each for each in examples if self.files.get(each.entry)]
        return {
            "precision": self.options.precision,
            "decibels": self.options.decibels,
            "layers": [vars(each) for each in self.plan.applied.values()],
            "examples": sum(not each.is_measured for each in real),
            "held_out": sum(each.is_measured for each in real),
            "without_examples": [each.name for each in self.programs if not self.files.get(each.name)],
            "has_dot_product": self.has_dot_product(),
        }
