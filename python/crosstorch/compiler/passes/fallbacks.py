"""Rewrites the operators for which Inductor would call libtorch. Later passes handle the resulting sorts."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.utils import _pytree as pytree

from ..graph import Graph, arguments_of, name_of
from ..random_words import compute_words, random_words
from . import arithmetic, linear_systems, orthogonal_factors, pooling_indices, sampling, segments, statistics
from .decompose import Decomposition, decompose
from .direct_convolution import convolution_gradients
from .selection import can_be_widened
from .window_pooling import LARGEST_WINDOW, window_size


def in_float64(function: Decomposition, *arguments: Any) -> Any:
    """The results get the type of the first argument, and those that are pivots or error codes get int32."""

    def widen(tensor: Tensor) -> Tensor:
        return tensor.double() if tensor.is_floating_point() else tensor

    def narrow(tensor: Tensor) -> Tensor:
        return tensor.to(torch.int32 if tensor.dtype == torch.int64 else arguments[0].dtype)

    return pytree.tree_map_only(Tensor, narrow, function(*pytree.tree_map_only(Tensor, widen, arguments)))


MATRIX_FUNCTIONS = linear_systems.DECOMPOSITIONS | orthogonal_factors.DECOMPOSITIONS
DECOMPOSITIONS: dict[Any, Decomposition] = {
    **{operator: functools.partial(in_float64, function) for operator, function in MATRIX_FUNCTIONS.items()},
    **arithmetic.DECOMPOSITIONS,
    **sampling.DECOMPOSITIONS,
    **segments.DECOMPOSITIONS,
    **statistics.DECOMPOSITIONS,
    torch.ops.aten.linalg_pinv.atol_rtol_tensor: orthogonal_factors.pinv,
    torch.ops.aten.convolution_backward.default: convolution_gradients,
    torch.ops.aten.max_pool2d_with_indices_backward.default: pooling_indices.max_pool_gradient,
}


def needs_own_indices(node: Node) -> bool:
    if not any(user.args[1] == 1 and user.users for user in node.users):
        return False
    return (
        "adaptive" in name_of(node)
        or (window_size(node, 3 if "3d" in name_of(node) else 2, False) or 0) > LARGEST_WINDOW
    )


def replace_fallbacks(graph: Graph) -> None:
    decompose(graph, DECOMPOSITIONS, can_be_widened)
    # Only the gradient of such an embedding is sparse.
    dense = {torch.ops.aten.embedding.default: lambda weight, indices, *_: torch.embedding(weight, indices)}
    decompose(graph, dense, lambda node: arguments_of(node)["sparse"])
    decompose(graph, pooling_indices.WITH_INDICES, needs_own_indices)


def compute_random_words(graph: Graph) -> None:
    """libtorch lacks the runtime's generator."""
    decompose(graph, {random_words: compute_words}, lambda _: True)
