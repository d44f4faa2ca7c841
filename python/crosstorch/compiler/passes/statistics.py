"""Order statistics, running extremes, distinct values and histograms, written with sorting, scans and scatters."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .decompose import Decomposition
from .selection import as_rows, from_rows, values_and_indices, widened

aten = torch.ops.aten
runtime = torch.ops.crosstorch


def running_extreme(input: Tensor, dim: int, is_maximum: bool) -> Any:
    rows = as_rows(input, dim)
    return values_and_indices(input, dim, rows, runtime.running_extreme_rows(rows, is_maximum))


def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    return from_rows(runtime.log_sum_exp_rows(as_rows(input, dim)), dim, input).to(input.dtype)


def ranked(input: Tensor, dim: int, keepdim: bool, rank_in: Decomposition) -> Any:
    """`rank_in` takes the sorted rows, and gives a column with the position to take from each."""
    rows = as_rows(input, dim)
    ordered, order = rows.sort(stable=True)
    results = values_and_indices(input, dim, rows, order.gather(-1, rank_in(ordered)))
    return [each if keepdim else each.squeeze(dim) for each in results]


def kthvalue(input: Tensor, k: int, dim: int, keepdim: bool) -> Any:
    return ranked(input, dim, keepdim, lambda rows: torch.full((*rows.shape[:-1], 1), k - 1))


def middle(rows: Tensor, skips_nan: bool) -> Tensor:
    """NaN is sorted last."""
    numbers = (rows == rows).sum(-1, keepdim=True)
    lower_middle = (numbers - 1).clamp(min=0) // 2
    return lower_middle if skips_nan else torch.where(numbers < rows.shape[-1], numbers, lower_middle)


def median(input: Tensor, dim: int, keepdim: bool, skips_nan: bool) -> Any:
    return ranked(input, dim, keepdim, functools.partial(middle, skips_nan=skips_nan))


def median_of_all(input: Tensor, skips_nan: bool) -> Any:
    if isinstance(input.numel(), int) and input.numel() == 0:
        return torch.full((), torch.nan).to(input.dtype)
    return median(input.flatten(), 0, False, skips_nan)[0]


def end_of_longest_run(rows: Tensor) -> Any:
    places = torch.arange(rows.shape[-1])
    starts = torch.where(rows != rows[..., (places - 1).clamp(min=0)], places, 0)
    return (places - running_extreme(starts, -1, is_maximum=True)[0]).argmax(-1, keepdim=True)


def distinct(input: Tensor, dim: int | None, is_consecutive: bool) -> Any:
    """Gives the distinct items, the position of each item among them, and how often each occurs."""
    items = input.flatten() if dim is None else input.movedim(dim, 0)
    rows, places = items.unsqueeze(-1).flatten(1), torch.arange(items.shape[0])
    order = places if is_consecutive else runtime.argsort_lexically(widened(rows))
    is_first = (places == 0) | (rows[order] != rows[order[(places - 1).clamp(min=0)]]).any(1)
    groups, firsts = is_first.cumsum(0) - 1, is_first.nonzero().select(1, 0)
    inverse = torch.zeros_like(places).index_put([order], groups)
    counts = torch.zeros_like(places).scatter_add(0, groups, torch.ones_like(places))[groups[firsts]]
    values = items[order[firsts]]
    return (values, inverse.view(input.shape), counts) if dim is None else (values.movedim(0, dim), inverse, counts)


def unique(input: Tensor, has_inverse: bool, has_counts: bool, dim: int | None, is_consecutive: bool) -> Any:
    values, inverse, counts = distinct(input, dim, is_consecutive)
    if dim is not None:
        return values, inverse, counts
    return values, inverse if has_inverse else inverse.new_zeros(0), counts if has_counts else counts.new_zeros(0)


def isin(elements: Any, tested: Any, _is_unique: bool, inverts: bool) -> Any:
    dtype = torch.result_type(elements, tested)
    elements = elements.to(dtype) if isinstance(elements, Tensor) else torch.full((), elements, dtype=dtype)
    ordered = tested.flatten().to(dtype).sort(stable=True).values
    # A search cannot pass NaN, so that counts as infinity for the search alone.
    keys = ordered.nan_to_num(torch.inf, torch.inf, -torch.inf) if dtype.is_floating_point else ordered
    places = torch.searchsorted(keys, elements)
    return (
        (aten.index(torch.constant_pad_nd(ordered, [0, 1]), [places]) == elements) & (places < ordered.shape[0])
    ) ^ inverts


def bincount(input: Tensor, weights: Tensor | None, least_length: int) -> Tensor:
    places = input.long()
    length: Any = torch.cat([places + 1, places.new_full((1,), least_length)]).max().item()
    torch._check(length >= least_length)
    if weights is not None and weights.dtype != torch.float32:
        weights = weights.double()
    terms = torch.ones_like(places) if weights is None else weights
    return terms.new_zeros(length).scatter_add(0, places, terms)


def count_in_bins(places: Tensor, is_inside: Tensor, weights: Tensor, bins: int) -> Tensor:
    """The last bin includes its upper edge."""
    places = torch.where(is_inside, places, 0).long().clamp(max=bins - 1)
    return weights.new_zeros(bins).scatter_add(0, places, torch.where(is_inside, weights, 0))


def outer_edges(values: Tensor, given: Sequence[float] | None, margin: float) -> tuple[Tensor, Tensor]:
    if not given and isinstance(values.numel(), int) and values.numel() == 0:
        given = (0, 1)
    low, high = (values.new_full((), each) for each in given) if given else (values.min(), values.max())
    aten._assert_async.msg(low.isfinite() & high.isfinite(), "the range of a histogram is not finite")
    return torch.where(low == high, low - margin, low), torch.where(low == high, high + margin, high)


def histc(input: Tensor, bins: int, lowest: float, highest: float) -> Tensor:
    values = widened(input.flatten())
    low, high = outer_edges(values, (lowest, highest) if lowest != highest else None, 1)
    places, ones = (values - low) * bins / (high - low), torch.ones_like(values, dtype=torch.int64)
    return count_in_bins(places, (values >= low) & (values <= high), ones, bins).to(input.dtype)


def histogram(input: Tensor, edges: Tensor, weights: Tensor | None, is_density: bool) -> Any:
    values = input.flatten()
    places = torch.searchsorted(edges, values, right=True) - 1
    terms = torch.ones_like(values) if weights is None else weights.flatten()
    counts = count_in_bins(places, (values >= edges[0]) & (values <= edges[-1]), terms, edges.shape[0] - 1)
    return counts / counts.sum() / edges.diff() if is_density else counts, edges.clone()


def even_histogram(input: Tensor, bins: int, limits: Sequence[float] | None, *rest: Any) -> Any:
    low, high = outer_edges(input, limits, 0.5)
    edges = torch.lerp(low.double(), high.double(), torch.arange(bins + 1, dtype=torch.float64) / bins)
    return histogram(input, edges.to(input.dtype), *rest)


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten.cummax.default: functools.partial(running_extreme, is_maximum=True),
    aten.cummin.default: functools.partial(running_extreme, is_maximum=False),
    aten.logcumsumexp.default: logcumsumexp,
    aten.kthvalue.default: kthvalue,
    aten.median.default: functools.partial(median_of_all, skips_nan=False),
    aten.median.dim: functools.partial(median, skips_nan=False),
    aten.nanmedian.default: functools.partial(median_of_all, skips_nan=True),
    aten.nanmedian.dim: functools.partial(median, skips_nan=True),
    aten.mode.default: functools.partial(ranked, rank_in=end_of_longest_run),
    aten._unique2.default: lambda input, _sorted, *wanted: unique(input, wanted[0], wanted[1], None, False),
    aten.unique_dim.default: lambda input, dim, *_: distinct(input, dim, is_consecutive=False),
    aten.unique_dim_consecutive.default: lambda input, dim, *_: distinct(input, dim, is_consecutive=True),
    aten.unique_consecutive.default: functools.partial(unique, is_consecutive=True),
    aten.isin.Tensor_Tensor: isin,
    aten.isin.Scalar_Tensor: isin,
    aten.bincount.default: bincount,
    aten.histc.default: histc,
    aten.histogram.bins_tensor: histogram,
    aten.histogram.bin_ct: even_histogram,
}
