"""Writes the models of library_test.cpp into the current folder."""

import torch
from torch import nn


class Shared(nn.Module):
    """Holds what the entry points share. The layer gives 30, 70 and 110 for 1, 2, 3, 4."""

    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 3, bias=False)
        self.layer.weight.data = torch.arange(1.0, 13).view(3, 4)
        self.register_buffer("calls", torch.zeros(1))


class Score(Shared):
    def forward(self, x):
        scores = self.layer(x) + self.calls
        self.calls.add_(1)
        return scores


class Add(Shared):
    def forward(self, total, x):
        total.add_(x + self.calls)
        return total.sum()


class Pick(nn.Module):
    def forward(self, x, index):
        return (x[index] * 2).to(torch.bfloat16)


def save(name, module, inputs, shapes=None):
    torch.export.save(torch.export.export(module.eval(), inputs, dynamic_shapes=shapes), name)


length = {0: torch.export.Dim("length")}
save("score.pt2", Score(), (torch.randn(1, 4),))
save("add.pt2", Add(), (torch.randn(4), torch.randn(4)), [length, length])
save("pick.pt2", Pick(), (torch.randn(4).bfloat16(), torch.tensor([2, 0])))
