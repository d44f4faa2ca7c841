"""Exports a small model with convolutions, attention, sorting, state and two dynamic sizes, and seeded weights.

usage: small_model.py FILE.pt2
"""

import sys

import torch
from torch import nn


class Tagger(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 16, 3, stride=2, padding=1),
            nn.BatchNorm2d(16),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, padding=1, groups=16),
            nn.Hardswish(),
            nn.MaxPool2d(2),
        )
        self.words = nn.Embedding(100, 16)
        self.mixer = nn.TransformerEncoderLayer(16, 2, 40, activation="gelu", batch_first=True)
        self.head = nn.Linear(16, 10)
        self.register_buffer("total", torch.zeros(10))

    def forward(self, image: torch.Tensor, words: torch.Tensor) -> tuple[torch.Tensor, ...]:
        tokens = torch.cat([self.features(image).flatten(2).transpose(1, 2), self.words(words)], 1)
        scores = self.head(self.mixer(tokens).tanh().mean(1)).softmax(-1)
        self.total += scores.sum(0)
        return scores, scores.topk(3).indices, self.total.clone()


def main() -> None:
    torch.manual_seed(0)
    inputs = (torch.randn(2, 3, 32, 32), torch.randint(100, (2, 7)))
    batch, length = torch.export.Dim("batch", max=8), torch.export.Dim("length", max=32)
    program = torch.export.export(Tagger().eval(), inputs, dynamic_shapes=({0: batch}, {0: batch, 1: length}))
    torch.export.save(program, sys.argv[1])


if __name__ == "__main__":
    main()
