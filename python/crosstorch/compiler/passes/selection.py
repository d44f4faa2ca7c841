"""Writes sorting, searching, scans and scatter reductions with the runtime's operators."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.utils import _pytree as pytree

from ..graph import Graph, value_of
from .decompose import Decomposition, decompose

aten = torch.ops.aten
runtime = torch.ops.crosstorch


def widened(tensor: Tensor) -> Tensor:
    """The same values as float32, float64 or int64."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32) if tensor.is_floating_point() else torch.int64)


def as_rows(tensor: Tensor, dim: int) -> Tensor:
    return widened(tensor.transpose(dim, -1) if tensor.dim() else tensor.unsqueeze(0))


def from_rows(rows: Tensor, dim: int, original: Tensor) -> Tensor:
    return rows.transpose(dim, -1) if original.dim() else rows.squeeze(0)


def values_and_indices(input: Tensor, dim: int, rows: Tensor, order: Tensor) -> tuple[Tensor, Tensor]:
    return from_rows(rows.gather(-1, order).to(input.dtype), dim, input), from_rows(order, dim, input)


def sort(input: Tensor, dim: int, descending: bool) -> tuple[Tensor, Tensor]:
    rows = as_rows(input, dim)
    return values_and_indices(input, dim, rows, runtime.argsort_rows(rows, descending))


def topk(input: Tensor, k: int, dim: int, largest: bool, is_sorted: bool) -> tuple[Tensor, Tensor]:
    rows = as_rows(input, dim)
    return values_and_indices(input, dim, rows, runtime.topk_rows(rows, k, largest, is_sorted))


def scan(input: Tensor, dim: int, dtype: torch.dtype | None, is_product: bool) -> Tensor:
    dtype = dtype or (input.dtype if input.is_floating_point() else torch.int64)
    return from_rows(runtime.scan_rows(as_rows(input.to(dtype), dim), is_product), dim, input).to(dtype)


def searchsorted(
    sequence: Tensor, values: Any, out_int32: bool, right: bool, side: str | None = None, sorter: Tensor | None = None
) -> Tensor:
    dtype = torch.result_type(sequence, values)
    values = values.to(dtype) if isinstance(values, Tensor) else sequence.new_full((), values, dtype=dtype)
    if sorter is not None:
        aten._assert_async.msg((sorter >= 0).all(), "index out of bounds: it is negative")
        sequence = sequence.gather(-1, sorter)
    places = runtime.search_rows(widened(sequence.to(dtype)), as_rows(values, -1), right or side == "right")
    return from_rows(places, -1, values).to(torch.int32 if out_int32 else torch.int64)


def bucketize(values: Any, boundaries: Tensor, out_int32: bool, right: bool) -> Tensor:
    return searchsorted(boundaries, values, out_int32, right)


def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduction: str = "sum", include_self: bool = True
) -> Tensor:
    rows, places, values = as_rows(input, dim), as_rows(index, dim), as_rows(source, dim)
    result = runtime.scatter_rows(rows, places, values, "sum" if reduction == "mean" else reduction, include_self)
    if reduction == "mean":
        ones = [places.new_ones(each.shape) for each in (rows, places)]
        counts = runtime.scatter_rows(ones[0], places, ones[1], "sum", include_self)
        # A sum of narrow integers wraps around before it is divided.
        result = result / counts if input.is_floating_point() else result.to(input.dtype) // counts
    return from_rows(result, dim, input).to(input.dtype)


def scatter(input: Tensor, dim: int, index: Tensor, source: Any, reduction: str) -> Tensor:
    values = source if isinstance(source, Tensor) else input.new_full(index.shape, source)
    return scatter_reduce(input, dim, index, values, "sum" if reduction == "add" else "prod")


def index_reduce(input: Tensor, dim: int, index: Tensor, source: Tensor, reduction: str, include_self: bool) -> Tensor:
    places = from_rows(index.expand(as_rows(source, dim).shape), dim, source)
    return scatter_reduce(input, dim, places, source, reduction, include_self)


def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    input, mask = aten.broadcast_tensors([input, mask])
    # The element in front is read where the mask is false. A source that is too short gives a bad index.
    values = torch.cat([source.new_zeros(1), source.flatten()])
    places = scan(mask.flatten(), 0, None, is_product=False).view(mask.shape)
    return torch.where(mask, values[places], input)


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten.sort.default: sort,
    aten.sort.stable: lambda input, _stable, dim, descending: sort(input, dim, descending),
    aten.topk.default: topk,
    aten.cumsum.default: functools.partial(scan, is_product=False),
    aten.cumprod.default: functools.partial(scan, is_product=True),
    aten.searchsorted.Tensor: searchsorted,
    aten.searchsorted.Scalar: searchsorted,
    aten.bucketize.Tensor: bucketize,
    aten.bucketize.Scalar: bucketize,
    aten.scatter_add.default: scatter_reduce,
    aten.scatter_reduce.two: scatter_reduce,
    aten.scatter.reduce: scatter,
    aten.scatter.value_reduce: scatter,
    aten.index_reduce.default: index_reduce,
    aten.masked_scatter.default: masked_scatter,
}


def can_be_widened(node: Node) -> bool:
    values = pytree.tree_leaves([value_of(each) for each in (node, *node.all_input_nodes)])
    tensors = [value for value in values if isinstance(value, Tensor)]
    return not any(each.is_complex() or each.dtype == torch.uint64 for each in tensors)


def use_runtime_selection(graph: Graph) -> None:
    decompose(graph, DECOMPOSITIONS, can_be_widened)
