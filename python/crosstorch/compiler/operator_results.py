"""The shapes and the strides of the results of the runtime's own operators."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..training.results import TRAINING_RESULTS
from .quantized_results import QUANTIZED_RESULTS


def fused_convolution(
    input: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    *_: object,
) -> torch.Tensor:
    result = torch.convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding, groups)
    batch, channels, height, width = result.shape
    return result.new_empty((batch, height, width, channels)).permute(0, 3, 1, 2)


def residual_convolution(*arguments: Any) -> torch.Tensor:
    addend: torch.Tensor = arguments[6]
    return addend.new_empty(addend.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)


def fused_linear(input: torch.Tensor, weight: torch.Tensor, *_: object) -> torch.Tensor:
    return input.new_empty((*input.shape[:-1], weight.shape[0]))


def fused_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *_: object) -> torch.Tensor:
    batch, heads, tokens, _channels = query.shape
    return query.new_empty((batch, tokens, heads, value.shape[3])).transpose(1, 2)


def argsort_rows(input: torch.Tensor, *_: object) -> torch.Tensor:
    return input.new_empty(input.shape, dtype=torch.int64)


def topk_rows(input: torch.Tensor, k: int, *_: object) -> torch.Tensor:
    return input.new_empty((*input.shape[:-1], k), dtype=torch.int64)


def search_rows(sorted: torch.Tensor, values: torch.Tensor, *_: object) -> torch.Tensor:
    return values.new_empty(values.shape, dtype=torch.int64)


def like_input(input: torch.Tensor, *_: object) -> torch.Tensor:
    return input.new_empty(input.shape)


def nonzero_indices(mask: torch.Tensor) -> torch.Tensor:
    return mask.new_empty((torch.library.get_ctx().new_dynamic_size(), mask.dim()), dtype=torch.int64)


def nms(boxes: torch.Tensor, *_: object) -> torch.Tensor:
    return boxes.new_empty((torch.library.get_ctx().new_dynamic_size(),), dtype=torch.int64)


def roi_align(
    input: torch.Tensor, regions: torch.Tensor, scale: float, height: int, width: int, *options: object
) -> torch.Tensor:
    """The last option says whether each bin has its own channels."""
    channels = input.shape[1] // (height * width) if options[-1] else input.shape[1]
    return input.new_empty((regions.shape[0], height, width, channels)).permute(0, 3, 1, 2)


def resize_antialiased(input: torch.Tensor, size: int, *_: object) -> torch.Tensor:
    return input.new_empty((input.shape[0], size, input.shape[2]))


def recurrent_layer(inputs: torch.Tensor, hidden: torch.Tensor, cell: torch.Tensor, *_: object) -> Any:
    return inputs.new_empty((*inputs.shape[:2], hidden.shape[1])), like_input(cell)


def one_for_each_step(matrices: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return matrices.new_empty((*matrices.shape[:-2], torch.sym_min(*matrices.shape[-2:])), dtype=dtype)


def error_codes(matrices: torch.Tensor) -> torch.Tensor:
    return matrices.new_empty(matrices.shape[:-2], dtype=torch.int64)


def orthogonalize_rows(matrices: torch.Tensor) -> Any:
    sizes = matrices.shape[:-1]
    return like_input(matrices), matrices.new_empty(sizes), matrices.new_empty((*sizes, sizes[-1]))


RESULTS: dict[str, Callable[..., Any]] = {
    **TRAINING_RESULTS,
    **QUANTIZED_RESULTS,
    "fused_convolution": fused_convolution,
    "residual_convolution": residual_convolution,
    "fused_linear": fused_linear,
    "fused_attention": fused_attention,
    "argsort_rows": argsort_rows,
    "topk_rows": topk_rows,
    "search_rows": search_rows,
    "scan_rows": like_input,
    "scatter_rows": like_input,
    "nonzero_indices": nonzero_indices,
    "nms": nms,
    "roi_align": roi_align,
    "resize_antialiased": resize_antialiased,
    "fourier_transform": like_input,
    "log_sum_exp_rows": like_input,
    "running_extreme_rows": argsort_rows,
    "argsort_lexically": lambda matrix: matrix.new_empty(matrix.shape[:1], dtype=torch.int64),
    "greatest_common_divisor": like_input,
    "recurrent_layer": recurrent_layer,
    "roi_pool": roi_align,
    "factor_lu": lambda each: (like_input(each), one_for_each_step(each, torch.int64), error_codes(each)),
    "pivoted_order": topk_rows,
    "factor_cholesky": lambda each: (like_input(each), error_codes(each)),
    "solve_triangular": lambda _, sides, *__: like_input(sides),
    "matrix_exponential": like_input,
    "factor_qr": lambda each: (like_input(each), one_for_each_step(each, each.dtype)),
    "apply_reflectors": lambda _, __, other, ___: like_input(other),
    "orthogonalize_rows": orthogonalize_rows,
}
