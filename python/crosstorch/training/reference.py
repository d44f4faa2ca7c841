"""Steps with torch's own autograd, on the exported program as it is."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..compiler.graph import arguments_of
from .graphs import call_by_name, copied, input_nodes, reached_from, redirect
from .noise import Source, noise_for
from .objective import Objective
from .short_batch import batch_norms, has_rows_of_batch, means_over_batch

aten = torch.ops.aten

Result = tuple[Tensor, dict[int, Tensor]]


def filled_up(tensor: Tensor, size: int) -> Tensor:
    return tensor[torch.arange(size) % len(tensor)]


class FirstExamples:
    """Runs a program that has a fixed batch size, and gives only the first examples to batch norm and to the loss."""

    def __init__(self, objective: Objective, examples: int) -> None:
        program = objective.program
        self.examples, self.size = examples, program.sizes.example[0]
        self.module = copied(program.module)
        for node in batch_norms(self.module):
            if arguments_of(node)["training"] and has_rows_of_batch(node, self.size):
                node.args, node.kwargs, node.target = tuple(arguments_of(node).values()), {}, self.batch_norm
        if not objective.loss.has_targets:
            for node in list(means_over_batch(reached_from(input_nodes(program, self.module)), self.size)):
                redirect(node, self.mean)

    def batch_norm(self, input: Tensor, weight: Tensor | None, bias: Tensor | None, *rest: Any) -> Tensor:
        first, others = input.tensor_split([len(input) // self.size * self.examples])
        variance, mean = torch.var_mean(first.detach(), [0, *range(2, input.dim())], correction=0)
        normalized = aten.batch_norm(others, weight, bias, mean, variance, False, *rest[3:])
        return torch.cat([aten.batch_norm(first, weight, bias, *rest), normalized])

    def mean(self, operator: Any, given: dict[str, Any]) -> Tensor:
        rows = len(given["self"]) // self.size * self.examples
        return call_by_name(
            operator, {name: each[:rows] if name in ("self", "target") else each for name, each in given.items()}
        )

    def run(self, *inputs: Any) -> Any:
        return Interpreter(self.module).run(*inputs)


class Interpreter(torch.fx.Interpreter):
    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if target is torch.ops.higher_order.wrap_with_set_grad_enabled:
            with torch.set_grad_enabled(args[0]):
                return Interpreter(args[1]).run(*args[2:])
        return target(*args, **kwargs)


def run_step(
    objective: Objective, stored: Sequence[Tensor], batch: Sequence[Tensor], noise: Source, examples: int = 0
) -> Result:
    """With `examples`, the rest of the batch only fills it up."""
    first = FirstExamples(objective, examples) if examples else None
    with noise_for(objective.program.module, noise):
        return objective.gradients(stored, batch, first.run if first else None, first.mean if first else call_by_name)


def are_close(left: Tensor, right: Tensor) -> bool:
    distance = torch.where(left == right, 0, left.double() - right.double())
    return bool(distance.norm() <= 1e-4 * left.double().nan_to_num(posinf=0, neginf=0).norm())


def ignores_filling(objective: Objective, batch: Sequence[Tensor], other: Sequence[Tensor], smallest: int) -> bool:
    """Tests whether FirstExamples gives what the model would give for a smaller batch.

    The results must not depend on the examples that fill the batch up. The loss must also be that of a whole batch of
    copies, which shows that it is a mean and has no batch size built in.
    """
    size = len(batch[0])
    divisor = max(count for count in range(1, size) if size % count == 0)
    examples = max(divisor, smallest)
    copies = [filled_up(each[:examples], size) for each in batch]
    mixed = [torch.cat([first[:examples], rest[examples:]]) for first, rest in zip(batch, other, strict=True)]

    def results(tensors: Sequence[Tensor], count: int) -> list[Tensor]:
        stored = [each.value.clone() for each in objective.program.stored]
        # All draws are equal, so that copies of an example stay equal.
        loss, gradients = run_step(objective, stored, tensors, lambda _, draws: torch.full([draws], 0.05), count)
        return [loss, *gradients.values(), *(each for each in stored if not each.is_complex())]

    expected = results(copies, examples)
    if not all(map(are_close, expected, results(mixed, examples))):
        return False
    if examples != divisor:
        return objective.loss.has_targets
    # A deep network rounds differently for more examples, and a built-in batch size makes a factor of at least 2.
    return bool(torch.isclose(expected[0], results(copies, 0)[0], rtol=0.01))
