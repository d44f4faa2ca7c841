"""Writes torch's gradient operators with those of the runtime, which also makes their results repeatable."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.fx import Node

from ..compiler.graph import Graph, arguments_of, call, name_of, value_of
from ..compiler.passes.convolution_3d import convolve
from ..compiler.passes.decompose import Decomposition, decompose
from ..compiler.passes.masks import is_mask
from ..compiler.passes.window_pooling import LARGEST_WINDOW, pool, pool_adaptively
from .batch_norm import with_channels_last

aten = torch.ops.aten
runtime = torch.ops.crosstorch


def through_autograd(forward: Callable[..., Any], gradient: Tensor, *inputs: Tensor) -> Any:
    """The gradients of a function that is written with simpler operators."""
    with torch.enable_grad():
        leaves = [each.detach().requires_grad_() for each in inputs]
        return torch.autograd.grad(forward(*leaves), leaves, gradient)


def input_gradient(gradient: Tensor, input: Tensor, weight: Tensor, geometry: Sequence[Any]) -> Any:
    """A stride can leave the last pixels unread, and a transposed convolution's extra padding can add a result."""
    stride, padding, dilation, transposed, _, groups = geometry
    extra = [0 if transposed else each - 1 for each in stride]
    for axis, size in enumerate(input.shape[2:]):
        if isinstance(size, int) and not transposed:
            extra[axis] = (size + 2 * padding[axis] - dilation[axis] * (weight.shape[2 + axis] - 1) - 1) % stride[axis]
    result = aten.convolution(gradient, weight, None, stride, padding, dilation, not transposed, extra, groups)
    for dim, size in enumerate(input.shape[2:], 2):
        result = result if str(result.shape[dim]) == str(size) else result.narrow(dim, 0, size)
    return result


def weight_gradient(gradient: Tensor, input: Tensor, weight: Tensor, geometry: Sequence[Any]) -> Any:
    stride, padding, dilation, transposed, _, groups = geometry
    pair = (input, gradient) if transposed else (gradient, input)
    if weight.dim() == 3:
        in_plane = [1, *stride], [0, *padding], [1, *dilation], transposed, None, groups
        return weight_gradient(gradient.unsqueeze(2), input.unsqueeze(2), weight.unsqueeze(2), in_plane).squeeze(2)
    return runtime.filter_gradient(*map(with_channels_last, pair), weight.shape[2:], stride, padding, dilation, groups)


def convolution_backward(gradient: Tensor, input: Tensor, weight: Tensor, _: Any, *rest: Any) -> Any:
    *geometry, wanted = rest
    of_bias = gradient.sum([0, *range(2, gradient.dim())])
    if input.dim() == 5:
        return *through_autograd(lambda x, w: convolve(x, w, None, *geometry), gradient, input, weight), of_bias
    # One number stands for all dimensions.
    geometry[:3] = [list(each) * ((input.dim() - 2) // len(each)) for each in geometry[:3]]
    gradient = with_channels_last(gradient)
    of_weight = weight_gradient(gradient, input, weight, geometry) if wanted[1] else None
    return input_gradient(gradient, input, weight, geometry) if wanted[0] else None, of_weight, of_bias


def transposed_product(left: Tensor, right: Tensor) -> Any:
    """The gradient of a linear layer's weight is that of a convolution with one tap."""
    images = (with_channels_last(each[None, :, :, None]) for each in (left, right.t()))
    return runtime.filter_gradient(*images, [1, 1], [1, 1], [0, 0], [1, 1], 1)[:, :, 0, 0]


def max_pool_backward(gradient: Tensor, input: Tensor, *rest: Any, rank: int) -> Any:
    if input.dim() == rank + 1:
        return max_pool_backward(gradient[None], input[None], rest[-1][None], rank=rank)[0]
    values, places = (with_channels_last(each).movedim(1, -1).flatten(1, -2) for each in (gradient, rest[-1]))
    sums = runtime.indexed_sums(values, places, math.prod(input.shape[2:]))
    return sums.unflatten(1, input.shape[2:]).movedim(-1, 1)


def average_pool_backward(gradient: Tensor, input: Tensor, *rest: Any, rank: int) -> Any:
    names = ("kernel_size", "stride", "padding", "ceil_mode", "count_include_pad", "divisor_override")
    return through_autograd(lambda x: pool(x, dict(zip(names, rest, strict=True)), False, rank), gradient, input)[0]


def adaptive_pool_backward(gradient: Tensor, input: Tensor, rank: int) -> Any:
    options = {"output_size": gradient.shape[-rank:]}
    return through_autograd(lambda x: pool_adaptively(x, options, False), gradient, input)[0]


def replication_pad_backward(gradient: Tensor, input: Tensor, padding: Sequence[int]) -> Any:
    def pad(x: Tensor) -> Tensor:
        for dim, (before, after) in enumerate(zip(padding[::2], padding[1::2], strict=True), 1):
            x = x.index_select(-dim, torch.arange(-before, x.shape[-dim] + after).clamp(0, x.shape[-dim] - 1))
        return x

    return through_autograd(pad, gradient, input)[0]


def add_rows(values: Tensor, places: Tensor, size: Any) -> Any:
    return runtime.indexed_sums(values.contiguous()[None], places.long().reshape(1, -1, 1), size)[0]


def embedding_backward(gradient: Tensor, places: Tensor, size: int, padding: int, scales_by_count: bool) -> Any:
    rows = gradient.reshape(-1, gradient.shape[-1])
    sums = add_rows(torch.where(places.reshape(-1, 1) == padding, 0, rows) if padding >= 0 else rows, places, size)
    return sums / add_rows(rows.new_ones(rows.shape[0], 1), places, size).clamp(min=1) if scales_by_count else sums


def index_put(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, _: bool = True) -> Any:
    dims = [dim for dim, index in enumerate(indices) if index is not None]
    others = [dim for dim in range(input.dim()) if dim not in dims]
    places: Any = 0
    for dim, index in enumerate(indices):
        if index is not None:
            places = places * input.shape[dim] + torch.where(index < 0, index + input.shape[dim], index).long()
    # The dimensions of the indices take the place of the indexed ones if those are adjacent, and otherwise come first.
    first = dims[0] if dims[-1] - dims[0] == len(dims) - 1 else 0
    rest = [input.shape[dim] for dim in others]
    values = values.expand([*rest[:first], *places.shape, *rest[first:]])
    values = values.movedim(tuple(range(first, first + places.dim())), tuple(range(places.dim())))
    indexed = [input.shape[dim] for dim in dims]
    sums = add_rows(values.reshape(places.numel(), math.prod(rest)), places, math.prod(indexed))
    return input + sums.reshape(*indexed, *rest).movedim(tuple(range(input.dim())), (*dims, *others))


def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, alpha: float) -> Any:
    aten._assert_async.msg((index >= 0).all(), "index out of bounds: it is negative")
    return index_put(input, [*[None] * (dim % input.dim()), index.reshape(-1)], source * alpha)


# The results of these call operators of the second table.
FIRST: dict[Any, Decomposition] = {
    aten.convolution_backward.default: convolution_backward,
    aten.col2im.default: decomposition_table[aten.col2im.default],
    aten.unfold_backward.default: decomposition_table[aten.unfold_backward.default],
    aten.avg_pool2d_backward.default: functools.partial(average_pool_backward, rank=2),
    aten.avg_pool3d_backward.default: functools.partial(average_pool_backward, rank=3),
    aten._adaptive_avg_pool2d_backward.default: functools.partial(adaptive_pool_backward, rank=2),
    aten._adaptive_avg_pool3d_backward.default: functools.partial(adaptive_pool_backward, rank=3),
    aten.replication_pad1d_backward.default: replication_pad_backward,
    aten.replication_pad2d_backward.default: replication_pad_backward,
    aten.replication_pad3d_backward.default: replication_pad_backward,
}
SECOND: dict[Any, Decomposition] = {
    aten.convolution_backward.default: convolution_backward,
    aten.mm.default: transposed_product,
    aten.max_pool2d_with_indices_backward.default: functools.partial(max_pool_backward, rank=2),
    aten.max_pool3d_with_indices_backward.default: functools.partial(max_pool_backward, rank=3),
    aten.adaptive_max_pool2d_backward.default: functools.partial(max_pool_backward, rank=2),
    aten.adaptive_max_pool3d_backward.default: functools.partial(max_pool_backward, rank=3),
    aten.embedding_dense_backward.default: embedding_backward,
    aten.index_put.default: index_put,
    aten._unsafe_index_put.default: index_put,
    aten.index_add.default: index_add,
}


def is_replaced(node: Node) -> bool:
    given = arguments_of(node)
    if value_of(node.args[0]).dtype != torch.float32 or value_of(node.args[0]).dim() == 0:
        return False
    if node.target == aten.avg_pool2d_backward.default:
        return bool(math.prod(given["kernel_size"]) ** (2 // len(given["kernel_size"])) > LARGEST_WINDOW)
    if node.target == aten.mm.default:
        return name_of(given["self"]) in ("aten.t", "aten.permute", "aten.transpose")
    return "accumulate" not in given or (given["accumulate"] and not any(map(is_mask, given["indices"])))


def recompute_normalized_inputs(graph: Graph) -> None:
    """Batch norm's gradient needs its input anyway, so its result need not stay in memory too."""
    for node in graph.nodes:
        if node.target == aten.convolution_backward.default and arguments_of(node)["output_mask"][1]:
            source = arguments_of(node)["input"]
            if name_of(source) == "crosstorch.normalize_channels":
                node.update_arg(1, call(node, source.target, *source.args))


def use_runtime_gradients(graph: Graph) -> None:
    recompute_normalized_inputs(graph)
    for table in (FIRST, SECOND):
        graph.module.graph.eliminate_dead_code()
        decompose(graph, table, is_replaced)
    graph.remove_unused()
