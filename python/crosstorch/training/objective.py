"""What is trained: a program, some of its parameters, and a loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..compiler.load import Program, Stored
from ..compiler.state import strides_in_runtime
from ..errors import BadInput
from .losses import Loss, Reduce


@dataclass
class Objective:
    program: Program
    parameters: list[int]  # Positions in program.stored.
    loss: Loss

    def gradients(
        self, stored: Sequence[Tensor], batch: Sequence[Tensor], run: Callable[..., Any] | None, reduce: Reduce
    ) -> tuple[Tensor, dict[int, Tensor]]:
        """Returns the loss, and the gradient of each parameter that it depends on. It writes the model's buffers."""
        count = len(self.program.inputs)
        with torch.enable_grad():
            tensors = [each.detach() for each in stored]
            leaves = [tensors[index].requires_grad_() for index in self.parameters]
            outputs = self.program.call(tensors + [each.clone() for each in batch[:count]], run)
            loss = self.loss.compute(outputs, batch[count:], reduce)
            if not loss.requires_grad:
                raise BadInput(
                    "the loss does not depend on any of the parameters that train",
                    "look for detach, no_grad or argmax between them and the output, or name others with --trainable",
                )
            results = torch.autograd.grad(loss, leaves, allow_unused=True)
        pairs = zip(self.parameters, results, strict=True)
        return loss.detach(), {index: gradient for index, gradient in pairs if gradient is not None}


def in_memory_order(tensor: Tensor, stored: Stored) -> Tensor:
    """A view whose dimensions are ordered as those of the stored tensor lie in the runtime's memory."""
    strides = strides_in_runtime(stored)
    return tensor.permute(sorted(range(len(strides)), key=lambda dim: -strides[dim]))
