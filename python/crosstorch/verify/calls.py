"""Chooses the calls that check a bundle, runs them in Python, and writes them with their results.

FOLDER/calls holds calls.txt and the inputs, for `infer --calls`. FOLDER/expected/K.N.npy is output N of line K.
"""

import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path

import torch

from ..compiler.tables import type_name
from ..errors import BadInput, last_line
from .compare_quantized import largest_error
from .inputs import as_array, resized, varied, write_array
from .reference import Reference, Results

Shapes = list[list[int]]


@dataclass
class Subject:
    """An entry point with the user's inputs, and the other shapes to try, by their description."""

    entry: str
    inputs: list[torch.Tensor]
    shapes: dict[str, Shapes] = field(default_factory=dict)


@dataclass(eq=False)
class Example:
    """The inputs of a call with which a model is quantised."""

    entry: str
    inputs: list[torch.Tensor]
    name: str
    is_measured: bool = False  # Whether the check measures the bundle's signal-to-noise ratio with it.
    is_for_tuning: bool = True


@dataclass
class Quantized:
    """What the check of a quantised model needs. An archive that was quantised before may have no simulation."""

    examples: list[Example]
    simulation: Reference | None
    decibels: float
    is_archive_quantized: bool = False


@dataclass
class Call:
    entry: str
    inputs: list[torch.Tensor]
    description: str
    results: Results | None  # None if the model fails in Python.
    is_measured: bool = False
    # The largest error of each result in the simulation of a quantised model.
    simulated: dict[str, float] = field(default_factory=dict)


class Planner:
    def __init__(self, reference: Reference, has_state: bool) -> None:
        self.reference = reference
        self.has_state = has_state
        self.generator = torch.Generator().manual_seed(0)
        self.steps: list[Call | None] = []  # None stands for a reset.
        self.since_reset: list[Call] = []

    def plan(self, subjects: list[Subject]) -> None:
        for subject in subjects:
            self.add_given(subject)
        for round in range(2 if self.has_state else 1):
            for subject in subjects:
                what = f"call {round + 2} in a row" if self.has_state else "a variation of the inputs"
                self.attempt(subject.entry, self.variations(subject.inputs), what)
        for subject in subjects:
            for description, shapes in subject.shapes.items():
                self.add_sized(subject, shapes, description)

    def add_given(self, subject: Subject) -> None:
        seed = torch.get_rng_state()
        try:
            # The state that an earlier entry point has left may not suit these inputs.
            if not self.attempt(subject.entry, [subject.inputs], "the given inputs"):
                self.reset()
                self.add(subject.entry, subject.inputs, "the given inputs")
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(
                f"the model fails in Python with these inputs: {last_line(error)}",
                "check their order, shapes and element types; crosstorch doctor MODEL shows the arguments",
            ) from error
        if not torch.equal(seed, torch.get_rng_state()):
            raise BadInput(
                "the model draws random numbers, so its results cannot be checked",
                "if it has dropout, call model.eval() before saving it. Otherwise make the random numbers an input",
            )

    def add_sized(self, subject: Subject, shapes: Shapes, description: str) -> None:
        self.reset()
        inputs = [resized(tensor, shape) for tensor, shape in zip(subject.inputs, shapes, strict=True)]
        # An index of 0 is valid for any size.
        safe = [each if each.is_floating_point() else torch.zeros_like(each) for each in inputs]
        if not self.attempt(subject.entry, [*self.variations(inputs), safe], description):
            self.steps += [Call(subject.entry, safe, description, None), None]

    def add_examples(self, examples: list[Example]) -> None:
        """Without state, only the measured ones are needed, and a call that is already there can serve."""
        self.reset()
        for example in examples:
            call = next((each for each in self.steps if each and each.inputs is example.inputs), None)
            if self.has_state or (example.is_measured and call is None):
                call = self.add(example.entry, example.inputs, example.name)
            if call:
                call.is_measured = example.is_measured

    def simulate(self, simulation: Reference) -> None:
        simulation.reset()
        for call in self.steps:
            if call is None:
                simulation.reset()
            elif call.results is not None:
                # The noise can make a model fail, and then the bundle is expected to do no worse than in other calls.
                with contextlib.suppress(RuntimeError, IndexError):
                    for part, tensor in simulation.run(call.entry, call.inputs).items():
                        call.simulated[part] = largest_error(as_array(call.results[part]), as_array(tensor))

    def variations(self, inputs: list[torch.Tensor]) -> list[list[torch.Tensor]]:
        """The later ones change less, and so are more likely to be valid."""
        changed = [varied(each, self.generator) for each in inputs]
        only_floats = [new if new.is_floating_point() else old for new, old in zip(changed, inputs, strict=True)]
        return [changed, only_floats, inputs]

    def attempt(self, entry: str, choices: list[list[torch.Tensor]], description: str) -> bool:
        """Adds a call with the first inputs that Python accepts."""
        for inputs in choices:
            try:
                self.add(entry, inputs, description)
                return True
            except Exception:
                self.restore_state()
        return False

    def add(self, entry: str, inputs: list[torch.Tensor], description: str) -> Call:
        call = Call(entry, inputs, description, self.reference.run(entry, inputs))
        self.steps.append(call)
        self.since_reset.append(call)
        return call

    def reset(self) -> None:
        if self.has_state and self.since_reset:
            self.reference.reset()
            self.steps.append(None)
            self.since_reset.clear()

    def restore_state(self) -> None:
        if self.has_state:
            self.reference.reset()
            for call in self.since_reset:
                self.reference.run(call.entry, call.inputs)


def summarize(subjects: list[Subject], steps: list[Call | None], has_state: bool, examples: int) -> str:
    calls = [step for step in steps if step]
    sized = sum(len(subject.shapes) for subject in subjects)
    parts = ["the given inputs"]
    if len(calls) - sized - examples > len(subjects):
        parts.append("variations of them in a row" if has_state else "a variation of them")
    if sized:
        parts.append(f"{sized} other size{'s' if sized > 1 else ''}")
    if examples:
        parts.append(f"{examples} example{'s' if examples > 1 else ''} for the signal-to-noise ratio")
    listed = f"{', '.join(parts[:-1])} and {parts[-1]}" if parts[1:] else parts[0]
    return f"{len(calls)} call{'s' if len(calls) > 1 else ''}, with {listed}"


def write_calls(
    folder: Path, reference: Reference, subjects: list[Subject], has_state: bool, quantized: Quantized | None = None
) -> str:
    """Returns a line that says what the calls cover."""
    planner = Planner(reference, has_state)
    planner.plan(subjects)
    planned = sum(step is not None for step in planner.steps)
    if quantized:
        planner.add_examples(quantized.examples)
    if quantized and quantized.simulation:
        planner.simulate(quantized.simulation)
    for name in ("calls", "expected"):
        (folder / name).mkdir(parents=True)
    lines = []
    records: list[dict[str, object]] = []
    for number, call in enumerate(planner.steps):
        if call is None:
            lines.append("reset\n")
            continue
        names = [f"{number}.{index}.npy" for index in range(len(call.inputs))]
        for name, tensor in zip(names, call.inputs, strict=True):
            write_array(folder / "calls" / name, tensor)
        for name, tensor in (call.results or {}).items():
            write_array(folder / "expected" / f"{number}.{name}.npy", tensor)
        lines.append(" ".join(["run", call.entry, *names]) + "\n")
        types = None if call.results is None else {name: type_name(each.dtype) for name, each in call.results.items()}
        is_given = len(records) < len(subjects)
        records.append(
            {"line": number, "entry": call.entry, "what": call.description, "given": is_given, "types": types}
            | {"measured": call.is_measured, "simulated": call.simulated}
        )
    (folder / "calls" / "calls.txt").write_text("".join(lines), encoding="utf-8")
    (folder / "calls.json").write_text(json.dumps(records), encoding="utf-8")
    if quantized:
        settings = {"budget": quantized.decibels, "is_archive_quantized": quantized.is_archive_quantized}
        (folder / "quantized.json").write_text(json.dumps(settings), encoding="utf-8")
    return summarize(subjects, planner.steps, has_state, len(records) - planned)
