"""The part of the compile stage that --train adds: it makes the step, and chooses the steps that check it."""

import functools
import json
from typing import Any

import torch
from torch import Tensor

from ..compiler.load import Program
from ..compiler.tables import type_name
from ..errors import BadInput, last_line
from ..request import Request
from ..verify.inputs import varied, write_array
from ..verify.subjects import given_inputs
from .noise import noise_for, step_noise
from .parameters import state_dict_names
from .reference import ignores_filling
from .setup import Setup
from .short_batch import smallest_batch
from .step import Step

# The rates differ, because each step must use its own.
CHECK_RATES = (1e-3, 2e-3, 5e-4)
CHECK_SEED = 7


class TrainingStage:
    def __init__(self, request: Request, programs: list[Program]) -> None:
        assert request.training
        self.request = request
        setup = Setup(programs, request.training)
        self.objective, self.inference = setup.objective, setup.inference
        self.generator = torch.Generator().manual_seed(0)
        self.notes = self.objective.loss.notes()
        self.step = Step(self.objective, request.training["optimizer"], self.find_smallest_batch())
        program = self.objective.program
        names, parameters = state_dict_names(program), set(program.signature.parameters)
        self.frozen = [
            each
            for index, each in enumerate(program.stored)
            if index not in self.step.saved and parameters & set(each.names) and each.value.is_floating_point()
        ]
        if not self.frozen:
            self.step.saved |= {index for index, each in enumerate(program.stored) if names & set(each.names)}

    def inputs_of(self, program: Program) -> list[Tensor]:
        return given_inputs(program, next(each.inputs for each in self.request.entries if each.name == program.name))

    def new_batch(self) -> list[Tensor]:
        """A variation of the given inputs for which the model's output is finite, with random targets."""
        program, loss = self.objective.program, self.objective.loss
        given = [tensor.to(each.dtype) for tensor, each in zip(self.inputs_of(program), program.inputs, strict=True)]
        changed = [varied(each, self.generator) for each in given]
        order = torch.randperm(len(given[0]), generator=self.generator)
        only_floats = [new if new.is_floating_point() else old[order] for new, old in zip(changed, given, strict=True)]
        reason = "its output is NaN or infinite"
        for inputs in (changed, only_floats, given):
            try:
                with torch.no_grad(), noise_for(program.module, functools.partial(step_noise, 0, 0)):
                    outputs = program.call(
                        [each.clone() for each in [*(each.value for each in program.stored), *inputs]]
                    )
            except (RuntimeError, IndexError, ValueError) as error:
                reason = last_line(error)
                continue
            if outputs[loss.position].isfinite().all():
                return inputs + ([loss.random_targets(outputs, self.generator)] if loss.has_targets else [])
        raise BadInput(f"the model fails in Python with these inputs: {reason}", "give a real batch with --input")

    @functools.cached_property
    def batches(self) -> list[list[Tensor]]:
        return [self.new_batch() for _ in CHECK_RATES]

    def find_smallest_batch(self) -> int:
        space = self.objective.program.sizes
        size, smallest = space.example[0], smallest_batch(self.objective.program.module)
        if 0 in space.dynamic_positions():
            rest = [shape[1:] for shape in space.shapes(space.example)]
            refused = [
                n for n in range(size) if not space.accepts(tuple(each for shape in rest for each in (n, *shape)))
            ]
            return min(max([smallest, *(n + 1 for n in refused)]), size)
        if size <= smallest:
            return size
        try:
            if ignores_filling(self.objective, self.batches[0], self.batches[1], smallest):
                return smallest
        except RuntimeError as error:
            raise BadInput(
                f"torch cannot compute the model's gradients: {last_line(error)}",
                "change that part of the model, or freeze what comes before it with --trainable",
            ) from error
        self.notes.append(
            f"the model combines the examples of its fixed batch of {size}, so train leaves out a shorter last batch; "
            "export it with a dynamic batch size to use those examples too"
        )
        return size

    def check_batches(self) -> list[list[Tensor]]:
        """The second is short. With a dynamic size the third has one example, for which there is separate code."""
        size, smallest = len(self.batches[0][0]), self.step.smallest_batch
        is_dynamic = 0 in self.step.sizes.dynamic_positions()
        sizes = (
            size,
            max(min(size, self.step.batch_size) * 2 // 3, smallest),
            1 if is_dynamic and smallest == 1 else size,
        )
        return [[each[:count] for each in batch] for batch, count in zip(self.batches, sizes, strict=True)]

    def write_steps(self) -> str:
        """Writes steps.txt for the bundle, and returns what it covers."""
        assert self.request.check
        folder = self.request.check / "calls"

        def files_of(prefix: str, tensors: list[Tensor]) -> list[str]:
            for index, tensor in enumerate(tensors):
                write_array(folder / f"{prefix}.{index}.npy", tensor)
            return [f"{prefix}.{index}.npy" for index in range(len(tensors))]

        batches = self.check_batches()
        lines = [["step", str(rate), *files_of(f"step{n}", batches[n])] for n, rate in enumerate(CHECK_RATES)]
        first = self.inference[0]
        lines = [["seed", str(CHECK_SEED)], *lines[:-1], ["resume"], lines[-1], ["save"]]
        lines.append(["run", first.name, *files_of("trained", self.inputs_of(first))])
        (folder / "steps.txt").write_text("".join(" ".join(each) + "\n" for each in lines), encoding="utf-8")
        facts = {"padded_size": self.step.padded_size, "saved": sorted(self.step.saved | self.step.written)}
        (self.request.check / "steps.json").write_text(json.dumps(facts), encoding="utf-8")
        return f"{len(batches)} training steps, with batches of {', '.join(str(len(each[0])) for each in batches)}"

    def summary(self) -> dict[str, Any]:
        step = self.step
        space = step.sizes
        forms = zip(step.inputs[:-1], space.shapes(space.ranges), strict=False)
        return {
            "loss": step.objective.loss.name,
            "optimizer": step.optimizer,
            "classes": step.objective.loss.class_count,
            "tensors": len(step.updated),
            "values": sum(step.stored[index].value.numel() for index in step.updated),
            "frozen_values": sum(each.value.numel() for each in self.frozen),
            "batch_size": step.batch_size,
            "files": [
                {
                    "name": each.name,
                    "type": type_name(each.dtype),
                    "shape": [low if low == high else -1 for low, high in shape[1:]],
                }
                for each, shape in forms
            ],
        }

    def add_to(self, result: dict[str, Any]) -> None:
        """Call it after the step has been compiled."""
        result["notes"] += self.notes
        result["training"] = self.summary()
        if self.request.check:
            result["checked"] += f"; and {self.write_steps()}"
