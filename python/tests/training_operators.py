"""The runtime's operators for training, written with torch, so that a traced step can run without compiling."""

import functools

import torch
from crosstorch.training.noise import step_noise


def counted(input, counters, padded_size):
    return len(input) // padded_size * int(counters[0]) if padded_size else len(input)


def total(values):
    return values.movedim(1, 0).flatten(1).sum(1)


def spread(values, like):
    return values.view(-1, *[1] * (like.dim() - 2))


def batch_statistics(input, counters, padded_size):
    values = input[: counted(input, counters, padded_size)].movedim(1, 0).flatten(1)
    return torch.stack([values.mean(1), values.var(1, correction=0)])


def standardized(input, statistics, epsilon):
    return (input - spread(statistics[0], input)) * spread((statistics[1] + epsilon).rsqrt(), input)


def normalize_channels(input, statistics, weight, bias, epsilon, lowest, highest):
    return (standardized(input, statistics, epsilon) * spread(weight, input) + spread(bias, input)).clamp(
        lowest, highest
    )


def passed(layer, gradient):
    result = normalize_channels(*layer)
    return gradient * ((result > layer[5]) & (result < layer[6]))


def normalization_sums(*arguments):
    *layer, gradient = arguments
    gradient = passed(layer, gradient)
    return torch.stack([total(gradient), total(gradient * standardized(*layer[:2], layer[4]))])


def normalization_gradient(*arguments):
    *layer, gradient, sums, counters, padded_size = arguments
    input, statistics, weight, _, epsilon = layer[:5]
    rows, result = counted(input, counters, padded_size), passed(layer, gradient)
    if sums is not None:
        means = sums / (input[:rows].numel() / input.shape[1])
        result = result - spread(means[0], input) - spread(means[1], input) * standardized(input, statistics, epsilon)
    result[rows:] = 0
    return result * spread(weight * (statistics[1] + epsilon).rsqrt(), input)


def filter_gradient(gradient, input, kernel, stride, padding, dilation, groups):
    shape = gradient.shape[1], input.shape[1] // groups, *kernel
    result = input.new_zeros(shape)
    padded = torch.constant_pad_nd(input, [padding[1], padding[1] + 9, padding[0], padding[0] + 9])
    for y in range(kernel[0]):
        for x in range(kernel[1]):
            taps = padded[..., y * dilation[0] :: stride[0], x * dilation[1] :: stride[1]]
            pair = gradient, taps[..., : gradient.shape[2], : gradient.shape[3]]
            result[..., y, x] = torch.einsum(
                "ngoyx,ngiyx->goi", *(each.unflatten(1, (groups, -1)) for each in pair)
            ).flatten(0, 1)
    return result


def indexed_sums(values, index, size):
    return values.new_zeros(len(values), size, values.shape[2]).scatter_add(1, index.expand(values.shape), values)


@functools.cache
def register():
    functions = [
        batch_statistics,
        normalize_channels,
        normalization_sums,
        normalization_gradient,
        filter_gradient,
        indexed_sums,
    ]
    for function in functions:
        torch.library.impl(f"crosstorch::{function.__name__}", "cpu", function)
    torch.library.impl(
        "crosstorch::step_noise", "cpu", lambda counters, *rest: step_noise(*counters[1:].tolist(), *rest)
    )
