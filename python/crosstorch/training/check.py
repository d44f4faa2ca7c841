"""Compares the bundle's training steps with torch's.

Two runs of Adam drift apart, because it makes a full step of the rounding error in a gradient that is nearly zero. So
each step's loss and gradients are compared with autograd's, and torch's optimiser then gets the bundle's gradients.
Its weights must then agree with the bundle's to their last bits.
"""

import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import torch
from torch import Tensor

from ..compiler.load import Program
from ..request import Request
from ..verify.compare import TOLERANCES, compare
from ..verify.inputs import as_array, read_array
from ..verify.rounding import RUNS
from .noise import step_noise
from .objective import in_memory_order
from .parameters import state_dict_names
from .reference import Result, filled_up, run_step
from .setup import Setup

OPTIMIZERS = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW, "sgd": torch.optim.SGD}
# A gradient may differ by this many tolerances of its norm, and by more only if torch's own is that sensitive.
GRADIENT_TOLERANCES = 10
LARGEST_EXCUSED_SHARE = 0.1
DISTURBANCE = 1e-5


def read_safetensors(file: Path) -> dict[str, tuple[list[int], bytes]]:
    content = file.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    entries = {name: each for name, each in json.loads(content[8:start]).items() if name != "__metadata__"}
    return {
        name: (each["shape"], content[start + each["data_offsets"][0] : start + each["data_offsets"][1]])
        for name, each in entries.items()
    }


class TrainingCheck:
    def __init__(self, request: Request) -> None:
        assert request.check and request.training
        self.folder = request.check
        self.tolerance = TOLERANCES["float32"] if request.tolerance is None else request.tolerance
        self.setup = Setup([Program.load(entry.name, entry.file) for entry in request.entries], request.training)
        self.objective = self.setup.objective
        self.facts = json.loads((self.folder / "steps.json").read_text(encoding="utf-8"))
        self.stored = [each.value.clone() for each in self.objective.program.stored]
        self.optimizer = OPTIMIZERS[request.training["optimizer"]](
            [self.stored[index] for index in self.objective.parameters]
        )
        self.generator = torch.Generator().manual_seed(0)
        self.seed, self.steps = 0, 0
        self.largest_difference = 0.0  # Of a loss or a weight.

    def mismatches(self) -> list[str]:
        for number, line in enumerate((self.folder / "calls/steps.txt").read_text(encoding="utf-8").splitlines()):
            command, *words = line.split()
            prefix = self.folder / f"actual/step.{number}"
            inputs = [read_array(self.folder / "calls" / name) for name in words[1:]]
            if (error := Path(f"{prefix}.error")).exists():
                problems = [f"the bundle fails: {error.read_text(encoding='utf-8', errors='replace').strip()}"]
            elif command == "step":
                problems = list(self.check_step(float(words[0]), inputs, read_array(Path(f"{prefix}.npy"))))
            elif command == "save":
                problems = list(self.check_saved(read_safetensors(Path(f"{prefix}.safetensors"))))
            else:
                self.seed = int(words[0]) if command == "seed" else self.seed
                problems = list(self.check_inference(inputs, prefix)) if command == "run" else []
            if problems:
                when = f"in training step {self.steps + 1}" if command == "step" else "after training"
                return [f"{when}: {each}" for each in problems]
            self.steps += command == "step"
        return []

    def run(self, stored: list[Tensor], batch: list[Tensor]) -> Result:
        size, examples = self.facts["padded_size"], len(batch[0])
        noise = functools.partial(step_noise, self.seed, self.steps)
        inputs = self.objective.program.inputs
        batch = [tensor.to(each.dtype) for tensor, each in zip(batch, inputs, strict=False)] + batch[len(inputs) :]
        if examples < size:
            return run_step(self.objective, stored, [filled_up(each, size) for each in batch], noise, examples)
        return run_step(self.objective, stored, batch, noise)

    def disturb(self, tensors: list[Tensor]) -> list[Tensor]:
        """It is enough to move an activation across a ReLU's corner wherever other rounding can."""
        copies = [each.clone() for each in tensors]
        for each in copies:
            if each.is_floating_point():
                change = (torch.rand(each.shape, generator=self.generator) * 2 - 1) * DISTURBANCE
                each.copy_(torch.where(each == each.round(), each, each + each * change))
        return copies

    def check_step(self, rate: float, batch: list[Tensor], actual: Tensor) -> Iterator[str]:
        before = [each.clone() for each in self.stored]
        loss, gradients = self.run(self.stored, batch)
        other = functools.cache(lambda _: self.run(self.disturb(before), self.disturb(batch)))
        counts = [each.numel() for each in gradients.values()]
        if len(actual) != 1 + sum(counts):
            yield f"the bundle has {len(actual) - 1} gradients, and torch has {sum(counts)}"
            return
        result = compare(
            as_array(loss),
            as_array(actual[0]),
            self.tolerance,
            lambda: [as_array(other(run)[0]) for run in range(RUNS)],
        )
        self.largest_difference = max(self.largest_difference, result["difference"])
        if result["mismatch"]:
            yield f"the loss: {result['mismatch']}"
        largest = max(float(each.double().norm()) for each in gradients.values())
        for (index, expected), flat in zip(gradients.items(), actual[1:].split(counts), strict=True):
            self.stored[index].grad = gradient = torch.empty_like(self.stored[index])
            ordered = in_memory_order(gradient, self.objective.program.stored[index])
            ordered.copy_(flat.view(ordered.shape))
            others = (other(run)[1][index] for run in range(RUNS))
            if problem := self.compare_gradient(expected.double(), gradient, others, largest):
                yield f"{self.objective.program.stored[index].names[0]}'s gradient {problem}"
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()

    def compare_gradient(self, expected: Tensor, actual: Tensor, others: Iterator[Tensor], largest: float) -> str:
        """`others` are torch's results for disturbed values, and `largest` is the largest norm of any gradient."""
        norm, distance = float(expected.norm()), float((actual - expected).norm())
        allowed = plain = GRADIENT_TOLERANCES * self.tolerance * norm
        # A gradient that is zero in theory, as of a bias before batch norm, consists of rounding errors.
        most = LARGEST_EXCUSED_SHARE * norm + self.tolerance * largest
        while not distance <= allowed:
            if (each := next(others, None)) is None:
                return f"has the norm {norm:.3g} and differs by {distance:.3g}, where {allowed:.3g} is allowed"
            allowed = max(allowed, plain + min(8 * float((each - expected).norm()), most))
        return ""

    def check_saved(self, file: dict[str, tuple[list[int], bytes]]) -> Iterator[str]:
        program = self.objective.program
        known = state_dict_names(program)
        wanted = {name: index for index in self.facts["saved"] for name in program.stored[index].names if name in known}
        if {name: each[0] for name, each in file.items()} != {
            name: list(self.stored[index].shape) for name, index in wanted.items()
        }:
            yield "the saved file does not have the names and shapes of the trained tensors"
            return
        for name, index in wanted.items():
            expected = self.stored[index]
            if expected.numel() == 0:
                continue
            actual = torch.frombuffer(bytearray(file[name][1]), dtype=expected.dtype).view(expected.shape)
            if problem := self.compare_saved(index, actual):
                yield f"{name}: {problem}"
            expected.copy_(actual)

    def compare_saved(self, index: int, actual: Tensor) -> str:
        expected = self.stored[index]
        moved = expected.double() - self.objective.program.stored[index].value.double()
        distance = torch.where(actual == expected, 0, actual.double() - expected.double()).abs()
        if not expected.is_floating_point():
            allowed = torch.zeros(())
        elif index in self.objective.parameters:
            allowed = self.tolerance * moved.abs().max() + 2 * self.steps * torch.finfo().eps * expected.abs()
            self.largest_difference = max(self.largest_difference, float(distance.max()))
        else:
            # A running mean can be nearly zero while the values that it is taken of are not.
            scale = expected.double().nan_to_num(posinf=0, neginf=0).abs().max().clamp(min=0.1)
            allowed = GRADIENT_TOLERANCES * self.tolerance * scale
        return "" if (distance <= allowed).all() else f"it differs from torch's by up to {float(distance.max()):.3g}"

    def check_inference(self, inputs: list[Tensor], prefix: Path) -> Iterator[str]:
        program = self.setup.inference[0]
        trained = {id(each): value for each, value in zip(self.objective.program.stored, self.stored, strict=True)}
        tensors = [trained.get(id(each), each.value) for each in program.stored]
        tensors += [tensor.to(each.dtype) for tensor, each in zip(inputs, program.inputs, strict=True)]
        with torch.no_grad():
            outputs = program.call([each.clone() for each in tensors])
            others = functools.cache(lambda: [program.call(self.disturb(tensors)) for _ in range(RUNS)])
            for number, expected in enumerate(outputs):
                kind = str(expected.dtype).removeprefix("torch.")
                tolerance = max(TOLERANCES[kind], self.tolerance) if kind in TOLERANCES else 0.0
                rerun = functools.partial(lambda at: [as_array(each[at]) for each in others()], number)
                result = compare(as_array(expected), numpy.load(f"{prefix}.{number}.npy"), tolerance, rerun)
                if result["mismatch"]:
                    yield f"output {number}: {result['mismatch']}"


def check_training(request: Request, result: dict[str, Any]) -> None:
    """Adds to the result of the check stage."""
    check = TrainingCheck(request)
    result["mismatches"] += check.mismatches()
    result["largest_difference"] = max(result["largest_difference"], check.largest_difference)
