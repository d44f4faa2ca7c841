"""Operators on consecutive groups of elements: embedding bags, segment reductions and repeated indices."""

import math
from typing import Any

import torch
from torch import Tensor

from .decompose import Decomposition
from .selection import widened

aten = torch.ops.aten

BAG_REDUCTIONS = ("sum", "mean", "amax")
# For each reduction of segment_reduce: that of scatter_reduce, and its neutral value.
SEGMENT_REDUCTIONS = {
    "sum": ("sum", 0),
    "mean": ("sum", 0),
    "prod": ("prod", 1),
    "max": ("amax", -math.inf),
    "min": ("amin", math.inf),
}


def segment_of_each(offsets: Tensor, length: int, count: int) -> Tensor:
    """An element outside all of the `count` segments gets the number `count`."""
    places = torch.arange(length).expand(*offsets.shape[:-1], length)
    segments = torch.searchsorted(offsets.long(), places, right=True) - 1
    return torch.where(segments < 0, count, segments)


def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    _scales_gradient: bool,
    mode: int,
    _is_sparse: bool,
    factors: Tensor | None,
    has_last_offset: bool,
    padding: int,
) -> Any:
    """The other three results serve only the gradient."""
    is_valid = (indices >= 0).all() & (offsets[:1] == 0).all() & (offsets <= indices.shape[0]).all()
    aten._assert_async.msg(is_valid, "index out of bounds in an embedding bag")
    count = offsets.shape[0] - has_last_offset
    bags = torch.where(indices == padding, count, segment_of_each(offsets, indices.shape[0], count))
    rows = widened(weight[indices]) if factors is None else widened(weight[indices]) * factors[:, None]
    totals = rows.new_zeros(count + 1, weight.shape[1])
    totals = totals.scatter_reduce(0, bags[:, None].expand(rows.shape), rows, BAG_REDUCTIONS[mode], include_self=False)
    return totals[:count].to(weight.dtype), None, None, None


def limit_norms(weight: Tensor, indices: Tensor, largest: float, order: float) -> Tensor:
    """An embedding with max_norm shortens the rows that it reads."""
    norms = torch.linalg.vector_norm(weight, order, 1, keepdim=True)
    is_read = torch.zeros_like(norms, dtype=torch.bool).index_put(
        [indices.flatten()], norms.new_ones((), dtype=torch.bool)
    )
    return torch.where(is_read & (norms > largest), weight * (largest / (norms + 1e-7)), weight)


def segment_reduce(
    data: Tensor, reduction: str, lengths: Any, _indices: Any, offsets: Any, axis: int, unsafe: bool, initial: Any
) -> Any:
    if offsets is None:
        offsets = torch.constant_pad_nd(lengths.cumsum(-1), [1, 0])
        if not unsafe:
            is_valid = (lengths >= 0).all() & (offsets[..., -1] == data.shape[axis]).all()
            aten._assert_async.msg(is_valid, "the lengths of the segments do not add up to that of the data")
    axis, count, later = offsets.dim() - 1, offsets.shape[-1] - 1, (None,) * (data.dim() - offsets.dim())
    kind, neutral = SEGMENT_REDUCTIONS[reduction]
    totals = data.new_full(
        (*data.shape[:axis], count + 1, *data.shape[axis + 1 :]), neutral if initial is None else initial
    )
    segments = segment_of_each(offsets, data.shape[axis], count)[(..., *later)].expand(data.shape)
    totals = totals.scatter_reduce(axis, segments, data, kind).narrow(axis, 0, count)
    if reduction != "mean":
        return totals
    sizes = offsets.diff()[(..., *later)]
    return totals / (sizes if initial is None else sizes.clamp(min=1))


def repeated_indices(repeats: Tensor, size: Any) -> Tensor:
    total = repeats.sum()
    size = total.item() if size is None else size
    torch._check(size >= 0)
    aten._assert_async.msg((repeats >= 0).all() & (total == size), "the repeats are negative or have the wrong sum")
    return torch.searchsorted(repeats.cumsum(0), torch.arange(size), right=True).to(repeats.dtype)


def nonzero_static(input: Tensor, size: int, filler: int) -> Tensor:
    """True element n is where the running count of them first exceeds n."""
    places = torch.searchsorted((input != 0).flatten().cumsum(0), torch.arange(size), right=True)
    steps: Any = [torch.sym_max(math.prod(input.shape[dim + 1 :]), 1) for dim in range(input.dim())]
    columns: Any = [places // step % torch.sym_max(length, 1) for step, length in zip(steps, input.shape, strict=True)]
    indices = torch.stack(columns, 1) if columns else places.new_zeros(size, 0)
    return torch.where(places[:, None] < input.numel(), indices, filler)


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten._embedding_bag.default: embedding_bag,
    aten._embedding_bag_forward_only.default: embedding_bag,
    aten.embedding_renorm.default: limit_norms,
    aten.segment_reduce.default: segment_reduce,
    aten.repeat_interleave.Tensor: repeated_indices,
    aten.nonzero_static.default: nonzero_static,
}
