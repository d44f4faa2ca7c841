"""The operator crosstorch::random_words: Threefry-2x32 with 13 rounds (Salmon and others, 2011).

The runtime has it as a kernel. Python and a bundle with libtorch compute it with torch's operators.
"""

import torch
from torch import Tensor

WORD = 2**32 - 1
ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)
KEY_PARITY = 0x1BD11BDA
ROUNDS = 13


def threefry(key: tuple[Tensor, Tensor], left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """`left` is a vector. Each word lies in an int64, so no step overflows."""
    keys = (*key, key[0] ^ key[1] ^ KEY_PARITY)
    left, right = (left + keys[0]) & WORD, (right + keys[1]) & WORD
    for number in range(1, ROUNDS + 1):
        bits = ROTATIONS[(number - 1) % 8]
        left = (left + right) & WORD
        right = ((right * 2**bits) & WORD | (right >> (32 - bits))) ^ left
        if number % 4 == 0:
            count = number // 4
            left, right = (left + keys[count % 3]) & WORD, (right + keys[(count + 1) % 3] + count) & WORD
        # This makes Inductor store the words. It would otherwise expand all rounds into one huge expression.
        if number % 2 == 1:
            left, right = (each.as_strided(each.shape, [1]) for each in (left, right))
    return left, right


def compute_words(state: Tensor, count: int) -> Tensor:
    seed, draw = state.unbind()
    places = (torch.arange(count) ^ (draw >> 32)) & WORD
    return torch.stack(threefry((seed & WORD, (seed >> 32) & WORD), places, draw & WORD))


torch.library.define("crosstorch::random_words", "(Tensor state, SymInt count) -> Tensor")
torch.library.impl("crosstorch::random_words", "cpu", compute_words)
torch.library.register_fake("crosstorch::random_words", lambda state, count: state.new_empty((2, count)))
random_words = torch.ops.crosstorch.random_words.default
