"""Exports a small untrained CNN, and saves scikit-learn's digits as a training set and a held-out set."""

import numpy
import torch
from sklearn.datasets import load_digits
from torch import nn

BATCH = 32
HELD_OUT = 320


def make_model() -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Linear(32 * 4 * 4, 10),
    )


if __name__ == "__main__":
    digits = load_digits()
    order = numpy.random.default_rng(0).permutation(len(digits.target))
    images, labels = (digits.images[order, None] / 16).astype(numpy.float32), digits.target[order]
    numpy.save("images.npy", images[HELD_OUT:])
    numpy.save("labels.npy", labels[HELD_OUT:])
    numpy.savez("held_out.npz", images=images[:HELD_OUT], labels=labels[:HELD_OUT])
    # The model is in training mode, so dropout and batch norm train as in PyTorch. infer still runs it as eval() would.
    torch.export.save(torch.export.export(make_model(), (torch.from_numpy(images[:BATCH]),)), "digits.pt2")
