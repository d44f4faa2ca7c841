"""The shapes and strides of the results of the runtime's operators for training."""

from collections.abc import Callable, Sequence

from torch import Tensor


def filter_gradient(gradient: Tensor, input: Tensor, kernel: Sequence[int], *rest: int) -> Tensor:
    groups = rest[-1]
    return input.new_empty((gradient.shape[1], *kernel, input.shape[1] // groups)).permute(0, 3, 1, 2)


def two_for_each_channel(input: Tensor, *_: object) -> Tensor:
    return input.new_empty((2, input.shape[1]))


def like_input_with_channels_last(input: Tensor, *_: object) -> Tensor:
    return input.new_empty(input.movedim(1, -1).shape).movedim(-1, 1)


def indexed_sums(values: Tensor, index: Tensor, size: int) -> Tensor:
    return values.new_empty((values.shape[0], size, values.shape[2]))


def step_noise(counters: Tensor, draw: int, count: int) -> Tensor:
    return counters.float().new_empty((count,))


TRAINING_RESULTS: dict[str, Callable[..., Tensor]] = {
    "filter_gradient": filter_gradient,
    "batch_statistics": two_for_each_channel,
    "normalize_channels": like_input_with_channels_last,
    "normalization_sums": two_for_each_channel,
    "normalization_gradient": like_input_with_channels_last,
    "indexed_sums": indexed_sums,
    "step_noise": step_noise,
}
