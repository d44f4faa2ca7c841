"""The generator that replaces torch's in a model that samples."""

import pytest
import torch
from crosstorch.compiler.passes.fallbacks import compute_random_words
from crosstorch.compiler.random_words import random_words
from models import Function, calls, graph_of, program_of, run

COUNT = 20_000
WEIGHTS = torch.tensor([1.0, 0, 5, 2])


def draws(function, seed=0):
    """Two calls in a row."""
    program = program_of(Function(lambda _, x: function(x)), x := torch.full((COUNT,), 0.3))
    tensors = [*(each.value for each in program.stored[:-1]), torch.tensor([seed, 0]), x]
    return program.call(tensors)[0], program.call(tensors)[0]


def largest_gap(left, right):
    """Kolmogorov and Smirnov's statistic."""
    both = torch.cat([left, right])
    below = [torch.searchsorted(each.sort().values, both, right=True) / len(each) for each in (left, right)]
    return (below[0] - below[1]).abs().max()


@pytest.mark.parametrize(
    "function",
    [
        torch.rand_like,
        lambda x: torch.rand(COUNT, dtype=torch.bfloat16).float().round(decimals=1),
        lambda x: torch.randn(COUNT) * torch.randn_like(x),
        lambda x: torch.normal(x, 2.0),
        lambda x: torch.randint(-3, 4, (COUNT,)),
        lambda x: torch.randperm(COUNT).diff(),
        lambda x: x.clone().uniform_(-1, 3),
        lambda x: x.clone().exponential_(2),
        lambda x: x.clone().geometric_(0.2),
        lambda x: x.clone().cauchy_(1, 2),
        lambda x: x.clone().log_normal_(0.5, 0.3),
        lambda x: x.bernoulli() + 2 * x.clone().bernoulli_(0.8),
        lambda x: WEIGHTS.multinomial(COUNT, replacement=True),
        lambda x: WEIGHTS.expand(COUNT, 4).multinomial(2) @ torch.tensor([4, 1]),
    ],
)
def test_the_distribution_is_that_of_torch(function):
    state = torch.get_rng_state()
    first, second = draws(function)
    assert torch.equal(state, torch.get_rng_state())
    expected = function(torch.full((COUNT,), 0.3))
    assert (first.dtype, first.shape) == (expected.dtype, expected.shape)
    # Two samples of one distribution differ by more once in a thousand times.
    assert largest_gap(first, expected) < 1.95 * (2 / COUNT) ** 0.5
    assert not torch.equal(first, second)


def test_the_seed_decides_the_numbers():
    first, again, other = (draws(torch.randn_like, seed)[0] for seed in (1, 1, 2))
    assert torch.equal(first, again) and abs(torch.corrcoef(torch.stack([first, other]))[0, 1]) < 0.03


def test_the_words_are_those_of_threefry():
    assert random_words(torch.tensor([0, 0]), 1).flatten().tolist() == [0x9D1C5EC6, 0x8BD50731]


def test_a_bundle_with_libtorch_computes_the_same_words():
    compute_random_words(
        graph := graph_of(Function(lambda _, state: random_words(state, 9)), state := torch.tensor([-7, 2**40]))
    )
    assert "crosstorch.random_words" not in calls(graph)
    assert torch.equal(run(graph, state)[0], random_words(state, 9))
