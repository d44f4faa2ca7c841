"""Computes a short batch with code for a fixed batch size.

The runtime fills the batch up with copies of its examples. Batch norm and the loss leave those out, which is exact if
nothing else combines examples. reference.py tests that.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ..compiler.graph import arguments_of, calls_in, value_of
from .graphs import call_by_name

aten = torch.ops.aten

LABEL_LOSSES = (aten.cross_entropy_loss.default, aten.nll_loss_nd.default, aten.nll_loss.default)
MEANS = (
    *LABEL_LOSSES,
    aten.binary_cross_entropy.default,
    aten.binary_cross_entropy_with_logits.default,
    aten.huber_loss.default,
    aten.l1_loss.default,
    aten.mean.default,
    aten.mse_loss.default,
    aten.smooth_l1_loss.default,
)
NO_REDUCTION, MEAN = 0, 1
IGNORED_LABEL = -100


def has_rows_of_batch(node: Node, batch_size: int) -> bool:
    shape = value_of(node.args[0]).shape
    return len(shape) > 0 and isinstance(shape[0], int) and shape[0] % batch_size == 0


def means_over_batch(nodes: set[Node], batch_size: int) -> Iterator[Node]:
    for node in nodes:
        is_mean = node.target in MEANS and arguments_of(node).get("reduction", MEAN) == MEAN
        if is_mean and (not batch_size or has_rows_of_batch(node, batch_size)):
            yield node


def batch_norms(module: GraphModule) -> list[Node]:
    return [node for node in calls_in(module) if node.target == aten.batch_norm.default]


def smallest_batch(module: GraphModule) -> int:
    """torch refuses to take statistics of one value."""
    shapes = (value_of(node).shape for node in batch_norms(module) if arguments_of(node)["training"])
    return 2 if any(str(math.prod(shape[2:])) == "1" for shape in shapes) else 1


def check_labels(arguments: dict[str, Any]) -> None:
    """Inductor would count a negative label from the end."""
    labels, scores = arguments["target"], arguments["self"]
    is_class = (labels >= 0) & (labels < scores.shape[min(scores.dim() - 1, 1)])
    is_valid = is_class | (labels == arguments.get("ignore_index", IGNORED_LABEL))
    aten._assert_async.msg(is_valid.all(), "a label is out of range")


def masked_mean(operator: Any, arguments: dict[str, Any], examples: Tensor, batch_size: int) -> Tensor:
    """`batch_size` is 0 if all examples count."""
    takes_labels = operator in LABEL_LOSSES and not arguments["target"].is_floating_point()
    if takes_labels:
        check_labels(arguments)
    if not batch_size:
        return call_by_name(operator, arguments)

    def masked(values: Tensor, otherwise: int) -> Tensor:
        counts = torch.arange(values.shape[0]) < examples * (values.shape[0] // batch_size)
        return torch.where(counts.view(-1, *[1] * (values.dim() - 1)), values, otherwise)

    if takes_labels:
        labels = masked(arguments["target"], arguments.get("ignore_index", IGNORED_LABEL))
        return call_by_name(operator, arguments | {"target": labels})
    is_mean = operator == aten.mean.default
    terms = arguments["self"] if is_mean else call_by_name(operator, arguments | {"reduction": NO_REDUCTION})
    return masked(terms, 0).sum() / (examples * (terms.numel() // batch_size))
