"""The forward and the backward pass as a program. compiled.hpp describes its inputs and outputs, as Training::step."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..compiler.graph import Graph, arguments_of, calls_in, value_of
from ..compiler.load import Input
from ..compiler.sizes import SizeSpace
from ..compiler.training_mode import TrainingProgram
from .batch_norm import batch_norm, take_clamp
from .gradients import use_runtime_gradients
from .graphs import call_by_name, copied, input_nodes, placeholders_of, reached_from, redirect
from .noise import draws_numbers, noise_for
from .objective import Objective, in_memory_order
from .recurrent import RECURRENT_LAYERS, layer_by_layer
from .short_batch import batch_norms, has_rows_of_batch, masked_mean, means_over_batch

COUNTERS = 3


def sizes_of_step(objective: Objective) -> SizeSpace:
    """Adds the targets and the counters to the program's sizes, and leaves out empty inputs."""
    space = copy.deepcopy(objective.program.sizes)
    shapes = {"targets": objective.loss.target_shape} if objective.loss.has_targets else {}
    for name, shape in (shapes | {"counters": [COUNTERS]}).items():
        space.ranks.append(len(shape))
        for dim, size in enumerate(shape):
            space.add_dimension(f"{name}.shape[{dim}]", size)
    space.relate_computed_dimensions()
    space.ranges = [(min(max(low, 1), high), high) for low, high in space.ranges]
    return space


class Step(TrainingProgram):
    def __init__(self, objective: Objective, optimizer: str, smallest_batch: int) -> None:
        program = objective.program
        self.objective, self.optimizer, self.smallest_batch = objective, optimizer, smallest_batch
        self.name, self.stored, self.sizes = "training", program.stored, sizes_of_step(objective)
        targets = [Input("targets", objective.loss.target_type)] if objective.loss.has_targets else []
        self.inputs = [*program.inputs, *targets, Input("counters", torch.int64)]
        self.batch_size = self.sizes.example[0]
        is_fixed = 0 not in self.sizes.dynamic_positions()
        self.padded_size = self.batch_size if is_fixed and smallest_batch < self.batch_size else 0
        # The next two are positions in `stored`, and a trace finds them. The model itself changes the written ones.
        self.updated: list[int] = []
        self.written: set[int] = set()
        # Further tensors that are saved with the weights. They are state, so that a saved file can replace them.
        self.saved: set[int] = set(objective.parameters)
        self.module = copied(program.module)
        self.replace_calls()

    def replace_calls(self) -> None:
        program = self.objective.program
        names = {name for index in self.objective.parameters for name in self.stored[index].names}
        trained = reached_from(node for spec, node in placeholders_of(program, self.module) if spec.target in names)
        for node in batch_norms(self.module):
            given = arguments_of(node)
            if (given["training"] or node in trained) and value_of(node).dtype == torch.float32:
                is_padded = self.padded_size and has_rows_of_batch(node, self.padded_size)
                node.args = given, take_clamp(node), self.padded_size if is_padded else 0
                node.target, node.kwargs = self.batch_norm, {}
        for node in calls_in(self.module):
            if not draws_numbers(node) and not (node.target in RECURRENT_LAYERS and node in trained):
                continue
            # The trace would take a frozen layer with dropout for one that the runtime has, if it saw the operator.
            function = layer_by_layer if node.target in RECURRENT_LAYERS else call_by_name
            redirect(node, function)
        if not self.objective.loss.has_targets:
            for node in list(means_over_batch(reached_from(input_nodes(program, self.module)), self.padded_size)):
                redirect(node, self.mean)

    def batch_norm(self, given: dict[str, Any], clamp: tuple[float, float], padded_size: int) -> Any:
        return batch_norm(given, clamp, self.counters, padded_size)

    def mean(self, operator: Any, given: dict[str, Any]) -> Tensor:
        return masked_mean(operator, dict(given), self.counters[0], self.padded_size)

    def noise(self, draw: int, count: Any) -> Any:
        return torch.ops.crosstorch.step_noise(self.counters, draw, count)

    def call(self, tensors: Sequence[Tensor], run: Callable[..., Any] | None = None) -> list[Tensor]:
        """It only runs on fake tensors, and `run` must interpret the module."""
        stored, batch, self.counters = tensors[: len(self.stored)], tensors[len(self.stored) : -1], tensors[-1]
        with noise_for(self.objective.program.module, self.noise), sdpa_kernel(SDPBackend.MATH):
            loss, gradients = self.objective.gradients(stored, batch, run, self.mean)
        self.updated = list(gradients)
        return [loss, *(in_memory_order(each, self.stored[index]).flatten() for index, each in gradients.items())]

    def finish_trace(self, graph: Graph, written: set[int]) -> set[int]:
        use_runtime_gradients(graph)
        # Inductor would compute the gradients of the weights last, and keep their layers' inputs until then.
        graph.keeps_order = True
        self.written |= written
        return written | self.saved
