"""The loss of a model's output, with the form of its targets."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..compiler.graph import name_of, value_of
from ..compiler.load import Program
from ..compiler.tables import type_name
from ..errors import BadInput
from .graphs import output_nodes

aten = torch.ops.aten

# These keep the values of their first argument.
RESHAPES = re.compile(
    r"aten\.(_to_copy|_unsafe_view|alias|clone|contiguous|flatten|permute|reshape|"
    r"select|slice|squeeze|to|transpose|unsqueeze|view)"
)
PRODUCTS = ("aten.linear", "aten.matmul", "aten.addmm", "aten.mm")

# Calls one of torch's losses with its arguments by name, over the examples that count.
Reduce = Callable[[Any, dict[str, Any]], Tensor]


def last_computation(node: Any) -> str:
    while RESHAPES.fullmatch(name_of(node)):
        node = node.args[0]
    return name_of(node).removesuffix("_")


def has_features_last(node: Any) -> bool:
    """Whether a linear layer has made the last dimension, as for the tokens of a language model."""
    while node and name_of(node) not in PRODUCTS and not re.search("conv|permute|transpose|movedim", name_of(node)):
        size = str(value_of(node).shape[-1:])
        sources = (each for each in node.all_input_nodes if isinstance(each.meta.get("val"), Tensor))
        node = next((each for each in sources if str(value_of(each).shape[-1:]) == size), None)
    return bool(node) and name_of(node) in PRODUCTS


class Loss:
    def __init__(self, name: str, program: Program) -> None:
        self.name = name
        self.position, node = self.find_output(program)
        self.output_shape = list(value_of(node).shape)
        self.last_computation = last_computation(node)
        self.target_type, self.target_shape = torch.float32, self.output_shape
        self.class_count, self.class_dim = 0, 1
        if name == "cross-entropy":
            self.take_classes(node)

    @property
    def has_targets(self) -> bool:
        return self.name != "model"

    def find_output(self, program: Program) -> tuple[int, Node]:
        """It is the first floating-point output, and for a loss of the model's own the first with one element."""
        for position, node in enumerate(output_nodes(program)):
            value = value_of(node) if isinstance(node, Node) else None
            if isinstance(value, Tensor) and value.is_floating_point():
                if self.has_targets and value.dtype != torch.float32:
                    raise BadInput(f"the model's output is {type_name(value.dtype)}", "return output.float()")
                if self.has_targets or str(value.numel()) == "1":
                    return position, node
        if self.has_targets:
            raise BadInput("the model has no floating-point output to compute a loss of", "return its scores")
        raise BadInput(
            "--loss model needs a model that returns one number",
            "return the mean of the loss, or choose another --loss",
        )

    def take_classes(self, node: Node) -> None:
        shape = self.output_shape
        self.class_dim = len(shape) - 1 if len(shape) > 2 and has_features_last(node) else 1
        if len(shape) < 2 or not isinstance(shape[self.class_dim], int) or shape[self.class_dim] < 2:
            raise BadInput(
                f"cross-entropy needs a score for each of several classes, and the model's output is {shape}",
                "choose --loss bce for one score, mse for a regression, or model if the model returns its loss",
            )
        self.class_count, self.target_type = shape[self.class_dim], torch.int64
        self.target_shape = shape[: self.class_dim] + shape[self.class_dim + 1 :]

    def notes(self) -> list[str]:
        if self.name == "cross-entropy" and self.last_computation in ("aten.softmax", "aten._softmax"):
            return [
                "the model ends with softmax, which cross-entropy applies again as in torch, so it will learn slowly"
            ]
        return []

    def random_targets(self, outputs: Sequence[Tensor], generator: torch.Generator) -> Tensor:
        shape = list(outputs[self.position].shape)
        if not self.class_count:
            return torch.rand(shape, generator=generator)
        return torch.randint(shape.pop(self.class_dim), shape, generator=generator)

    def compute(self, outputs: Sequence[Tensor], targets: Sequence[Tensor], reduce: Reduce) -> Tensor:
        output = outputs[self.position]
        if not self.has_targets:
            return output.reshape(()).float()
        target, operator = targets[0], aten.mse_loss.default
        if self.name == "bce":
            is_probability = self.last_computation == "aten.sigmoid"
            operator = (
                aten.binary_cross_entropy.default if is_probability else aten.binary_cross_entropy_with_logits.default
            )
        elif self.name == "cross-entropy":
            operator = aten.cross_entropy_loss.default
            if self.class_dim > 1:
                output, target = output.flatten(0, -2), target.flatten()
        return reduce(operator, {"self": output, "target": target})
