"""The arithmetic of quantisation. runtime/src/kernels/quantization.cpp and integer_weights.hpp are its counterparts."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

PANEL_WIDTH = 16
# The depth of a block is a multiple of the first, and at most the second.
BLOCK_STEP, DEEPEST_BLOCK = 16, 16384
LARGEST_LEVEL = 127 * 128
SMALLEST_STEP = torch.finfo(torch.float32).tiny

Range = tuple[float, float]
NO_RANGE = (0.0, 0.0)


def round_up(count: int, step: int) -> int:
    return -(-count // step) * step


def in_blocks(matrix: Tensor, block: int) -> Tensor:
    """[outputs, inputs] as [outputs, blocks, block], padded with zeros."""
    extra = -matrix.shape[1] % block
    return (F.pad(matrix, (0, extra)) if extra else matrix).reshape(len(matrix), -1, block)


@dataclass
class Integers:
    """A matrix of weights as integers, with a scale for each block of a row."""

    values: Tensor  # int8 [outputs, blocks, block]
    scales: Tensor  # float32 or bfloat16 [outputs, blocks]
    bits: int

    def dequantize(self, inputs: int) -> Tensor:
        return self.values.float().mul_(self.scales[..., None]).flatten(1)[:, :inputs]

    def pack(self, groups: int) -> tuple[Tensor, Tensor]:
        """The values and the scales in the order of the runtime's IntegerWeights."""

        def in_panels(matrix: Tensor) -> Tensor:
            matrices = matrix.reshape(groups, -1, matrix.shape[1])
            padded = F.pad(matrices, (0, 0, 0, -matrices.shape[1] % PANEL_WIDTH))
            return padded.reshape(groups, -1, PANEL_WIDTH, matrix.shape[1])

        values = self.values.flatten(1)
        if self.bits == 4:
            low, high = values.view(torch.uint8).unflatten(1, (-1, 2, 4)).unbind(2)
            values = (low & 15 | high << 4).flatten(1)
        steps = in_panels(values).unflatten(3, (-1, 4)).transpose(2, 3).flatten(3)
        scales = in_panels(self.scales).transpose(2, 3)
        # contiguous() would keep any stride of a dimension of size 1, and equal weights are found by their strides too.
        return steps.flatten().view(steps.shape), scales.flatten().view(scales.shape)


def round_weights(blocks: Tensor, scales: Tensor, bits: int) -> Tensor:
    divisors = torch.where(scales == 0, 1, scales.float())[..., None]
    return (blocks / divisors).round_().clamp_(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def scales_for_4_bits(blocks: Tensor) -> Tensor:
    """The largest weight of a block goes near -8, which has no positive counterpart. The best of a few tries wins."""
    extremes = blocks.gather(2, blocks.abs().argmax(2, keepdim=True))[..., 0]
    tries = torch.stack([(extremes / level).bfloat16() for level in (-7, -7.5, -8, -8.5)])
    errors = [round_weights(blocks, each, 4).mul_(each[..., None]).sub_(blocks).square_().sum(2) for each in tries]
    return tries.gather(0, torch.stack(errors).min(0, keepdim=True).indices)[0]


def quantize_weights(matrix: Tensor, bits: int, block: int) -> Integers:
    """With a block of 0, each row has one scale."""
    blocks = in_blocks(matrix, block or round_up(matrix.shape[1], BLOCK_STEP))
    if bits == 4:
        scales = scales_for_4_bits(blocks)
    else:
        scales = torch.maximum(blocks.amax(2), -blocks.amin(2)) / 127
        scales = scales.bfloat16() if block else scales
    return Integers(round_weights(blocks, scales, bits).to(torch.int8), scales, bits)


def round_input(parts: Tensor, has_8_bits: bool, static: Range, block: int) -> Tensor:
    """What the runtime makes of a layer's input. Each index of the first dimension has its own grid."""
    if parts.numel() == 0:
        return parts
    limit = min(LARGEST_LEVEL, (2**31 - 1) // (128 * block))
    dims = list(range(1, parts.dim()))
    if static == NO_RANGE:
        low, high = parts.amin(dims, keepdim=True).clamp(max=0), parts.amax(dims, keepdim=True).clamp(min=0)
    else:
        low, high = torch.tensor(static)

    def normal(step: Tensor) -> Tensor:
        return step.float().clamp(min=SMALLEST_STEP)

    step = normal((high.double() - low) / 255)
    if has_8_bits:
        lowest = (low / step).round()
        return (parts * (1 / step)).clamp_(lowest, lowest + 255).round_().mul_(step)
    step = normal(torch.maximum(high, -low).double() / limit if static == NO_RANGE else step.double() / (limit // 512))
    return (parts * (1 / step)).clamp_(-limit, limit).round_().mul_(step)
