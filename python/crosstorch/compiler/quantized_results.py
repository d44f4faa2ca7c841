"""The shape and the strides of the result of each operator that has integer weights."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor


def quantized_linear(
    input: Tensor, weight: Tensor, scales: Tensor, bias: Tensor | None, outputs: int, *_: object
) -> Tensor:
    return input.new_empty((*input.shape[:-1], outputs))


def quantized_convolution(
    input: Tensor, weight: Tensor, scales: Tensor, bias: Tensor | None, outputs: int, window: Sequence[int], *_: object
) -> Tensor:
    axes = zip(input.shape[2:], (window[::2], window[1::2]), strict=True)
    sizes = [
        (size + 2 * padding - dilation * (taps - 1) - 1) // stride + 1
        for size, (taps, stride, padding, dilation) in axes
    ]
    return input.new_empty((input.shape[0], *sizes, outputs)).permute(0, 3, 1, 2)


def quantized_embedding(indices: Tensor, weight: Tensor, scales: Tensor, rows: int, columns: int) -> Tensor:
    return scales.new_empty((*indices.shape, columns), dtype=torch.float32)


QUANTIZED_RESULTS: dict[str, Callable[..., Tensor]] = {
    each.__name__: each for each in (quantized_linear, quantized_convolution, quantized_embedding)
}
