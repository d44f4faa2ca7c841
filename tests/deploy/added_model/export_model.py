"""Writes net.pt2, the model of calls.cpp."""

import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("table", torch.arange(40.0).view(10, 4))
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, cache, x, ids):
        cache.add_(x)
        self.calls.add_(1)
        return self.table[ids] * 2, self.calls, self.table, x @ x.t()


example = (torch.zeros(2, 3), torch.ones(2, 3), torch.zeros(50_000, dtype=torch.int64))
torch.export.save(torch.export.export(Net().eval(), example), "net.pt2")
