"""Batch norm and its gradient with the runtime's operators, together with a ReLU that follows it."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..compiler.graph import arguments_of, name_of, only_user

runtime = torch.ops.crosstorch


def with_channels_last(tensor: Tensor) -> Tensor:
    """Inductor then writes the tensor in the order that the runtime reads, and drops the copy if it has that order."""
    return tensor.movedim(1, -1).clone(memory_format=torch.contiguous_format).movedim(-1, 1)


def take_clamp(norm: Node) -> tuple[float, float]:
    """Removes a clamp that is the only user of the node, and returns its range."""
    user = only_user(norm)
    name = name_of(user).removesuffix("_") if user else ""
    if not user or name not in ("aten.relu", "aten.relu6", "aten.hardtanh"):
        return -math.inf, math.inf
    given = arguments_of(user)
    limits = given.get("min_val", 0), given.get("max_val", 6 if name == "aten.relu6" else math.inf)
    user.replace_all_uses_with(norm)
    user.graph.erase_node(user)
    return float(limits[0]), float(limits[1])


class Normalize(torch.autograd.Function):
    """`options` holds the epsilon with the clamp, whether the layer trains, the counters and the padded size."""

    @staticmethod
    def forward(context: Any, input: Tensor, statistics: Tensor, weight: Tensor, bias: Tensor, options: Any) -> Any:
        context.save_for_backward(input, statistics, weight, bias)
        context.options = options
        return runtime.normalize_channels(input, statistics, weight, bias, *options[0])

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        (gradient,) = gradients
        numbers, is_training, counters, padded_size = context.options
        layer = (*context.saved_tensors, *numbers, with_channels_last(gradient))
        sums = runtime.normalization_sums(*layer)
        of_input = runtime.normalization_gradient(*layer, sums if is_training else None, counters, padded_size)
        return of_input, None, sums[1], sums[0], None


def update_running(given: dict[str, Any], statistics: Tensor, count: Any) -> None:
    corrected = statistics[1] * (count / (count - 1))
    for running, value in ((given["running_mean"], statistics[0]), (given["running_var"], corrected)):
        if running is not None:
            running.copy_(running * (1 - given["momentum"]) + value * given["momentum"])


def batch_norm(given: dict[str, Any], clamp: tuple[float, float], counters: Tensor, padded_size: int) -> Any:
    """`given` holds the arguments of aten.batch_norm. `padded_size` is 0 if all examples count."""
    input = with_channels_last(given["input"])
    channels = input.shape[1]
    with torch.no_grad():
        if given["training"]:
            statistics = runtime.batch_statistics(input, counters, padded_size)
            count = input.numel() // channels
            update_running(
                given, statistics, counters[0] * (count // padded_size) if padded_size else counters.new_full((), count)
            )
        else:
            statistics = torch.stack([given["running_mean"], given["running_var"]])
    weight = input.new_ones(channels) if given["weight"] is None else given["weight"]
    bias = input.new_zeros(channels) if given["bias"] is None else given["bias"]
    options = (given["eps"], *clamp), given["training"], counters, padded_size
    return Normalize.apply(input, statistics, weight, bias, options)
