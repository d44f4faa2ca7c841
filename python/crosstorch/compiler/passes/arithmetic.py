"""Distances, sums of products and elementwise functions for which Inductor calls libtorch."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .decompose import Decomposition

aten = torch.ops.aten


def cdist(left: Tensor, right: Tensor, order: float, _mode: Any) -> Any:
    """Inductor makes one loop of this, and does not store the differences."""
    differences = left.unsqueeze(-2) - right.unsqueeze(-3)
    is_empty = isinstance(left.shape[-1], int) and left.shape[-1] == 0
    return differences.sum(-1) if is_empty else torch.linalg.vector_norm(differences, order, -1)


def pdist(points: Tensor, order: float) -> Any:
    count = points.shape[0]
    rows, pairs = torch.arange(count), torch.arange(count * (count - 1) // 2)
    starts = rows * (2 * count - rows - 1) // 2
    first = torch.searchsorted(starts, pairs, right=True) - 1
    second = pairs - starts[first] + first + 1
    return cdist(points[first, None], points[second, None], order, None).flatten()


def addbmm(addend: Tensor, left: Tensor, right: Tensor, beta: float, alpha: float) -> Tensor:
    return torch.addmm(addend, left.transpose(0, 1).flatten(1), right.flatten(0, 1), beta=beta, alpha=alpha)


def addmm_activation(addend: Tensor, left: Tensor, right: Tensor, beta: float, alpha: float, is_gelu: bool) -> Any:
    return (aten.gelu if is_gelu else aten.relu)(torch.addmm(addend, left, right, beta=beta, alpha=alpha))


def trilinear(first: Tensor, second: Tensor, third: Tensor, *dims: Any) -> Tensor:
    def spread(tensor: Tensor, added: Sequence[int]) -> Tensor:
        for dim in sorted(added):
            tensor = tensor.unsqueeze(dim)
        return tensor

    return (spread(first, dims[0]) * spread(second, dims[1]) * spread(third, dims[2])).sum(dims[3])


def gcd(left: Tensor, right: Tensor) -> Any:
    dtype = torch.result_type(left, right)
    both = aten.broadcast_tensors([left.to(dtype).long(), right.to(dtype).long()])
    return torch.ops.crosstorch.greatest_common_divisor(*both).to(dtype)


def lcm(left: Tensor, right: Tensor) -> Any:
    return (left // gcd(left, right).clamp(min=1) * right).abs()


def angle(input: Tensor) -> Tensor:
    values = input if input.is_floating_point() else input.float()
    return torch.where(values.isnan(), values, (values < 0).to(values.dtype) * math.pi)


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten._cdist_forward.default: cdist,
    aten._pdist_forward.default: pdist,
    aten.addbmm.default: addbmm,
    aten._addmm_activation.default: addmm_activation,
    aten._trilinear.default: trilinear,
    aten.gcd.default: gcd,
    aten.lcm.default: lcm,
    aten.angle.default: angle,
}
