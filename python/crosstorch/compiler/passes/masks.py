"""Turns each Boolean mask that selects elements into the indices of its true elements."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..graph import Graph, arguments_of, value_of
from .decompose import inline, replace_results

aten = torch.ops.aten


def nonzero(input: Tensor) -> Any:
    return torch.ops.crosstorch.nonzero_indices(input if input.dtype == torch.bool else input != 0)


def columns_of(input: Tensor, dim: int, mask: Tensor, places: Tensor) -> Any:
    for size, wanted in zip(mask.shape, input.shape[dim:], strict=False):
        torch._check(size == wanted)
    return [places.select(1, column) for column in range(mask.dim())]


def put(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool) -> Any:
    """The expansion checks that there are as many values as true elements."""
    return aten.index_put(input, indices, values.expand(aten.index(input, indices).shape), accumulate)


def is_mask(index: Node | None) -> bool:
    return index is not None and value_of(index).dtype in (torch.bool, torch.uint8)


class Masks:
    def __init__(self) -> None:
        # One call serves each mask, so that what it selects from several tensors is known to have one size.
        self.places: dict[Node, Node] = {}

    def places_of(self, before: Node, mask: Node) -> Node:
        if mask not in self.places:
            self.places[mask] = inline(before, nonzero, mask)
        return self.places[mask]

    def integer_indices(self, before: Node, input: Node, indices: Sequence[Any]) -> list[Node | None]:
        result: list[Node | None] = []
        for index in indices:
            if is_mask(index):
                result += inline(before, columns_of, input, len(result), index, self.places_of(before, index))
            else:
                result.append(index)
        return result

    def rewrite_indexing(self, node: Node, input: Node, indices: Sequence[Any], *written: Any) -> None:
        masks = [index for index in indices if is_mask(index)]
        if not masks or any(value_of(mask).dim() == 0 for mask in masks):
            return
        # Inductor writes one value through one mask with `where`, which is faster.
        if written and len(indices) == 1 and value_of(written[0]).dim() == 0:
            return
        integers = self.integer_indices(node, input, indices)
        replace_results(node, inline(node, put if written else aten.index.Tensor, input, integers, *written))

    def rewrite_selection(self, node: Node, input: Node, mask: Node) -> None:
        if value_of(mask).dim() == 0 or str(value_of(mask).shape) != str(value_of(input).shape):
            input, mask = inline(node, lambda *both: aten.broadcast_tensors(torch.atleast_1d(both)), input, mask)
        self.rewrite_indexing(node, input, [mask])


def use_runtime_masks(graph: Graph) -> None:
    masks = Masks()
    for node in graph.nodes:
        if node.target == aten.nonzero.default:
            replace_results(node, masks.places_of(node, arguments_of(node)["self"]))
        elif node.target in (aten.index.Tensor, aten.index_put.default):
            masks.rewrite_indexing(node, *arguments_of(node).values())
        elif node.target == aten.masked_select.default:
            masks.rewrite_selection(node, *arguments_of(node).values())
