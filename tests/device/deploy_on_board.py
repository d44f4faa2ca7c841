"""Deploys a library with two entry points to ssh://board."""

import crosstorch
import torch
from torch import nn

linear = nn.Linear(3, 2)
with torch.no_grad():
    linear.weight.copy_(torch.tensor([[1, 2, 3], [4, 5, 6]]))
    linear.bias.fill_(0.5)
result = crosstorch.deploy(
    {"score": nn.Sequential(linear, nn.Dropout()), "rectify": nn.ReLU()},
    {"score": torch.randn(2, 3), "rectify": torch.randn(5)},
    "x86-64-v3",
    "it's a folder",
    dynamic_shapes={"score": ({0: torch.export.Dim("batch", max=8)},)},
    library=True,
    on="ssh://board",
)
assert result["status"] == "proven" and result["ran_on"].endswith("ssh://board"), result
assert [each["entry"] for each in result["outputs"]] == ["score", "rectify"], result
assert result["latency_ms"] >= 0 and 1 < result["peak_memory_mb"] < 100, result
