"""Runs the calls of a check again with other rounding, to learn how sensitive each of Python's results is."""

import contextlib
import functools
from pathlib import Path

import torch

from .compare import Array
from .inputs import as_array, read_array
from .reference import Reference

RUNS = 6


def disturbed(tensor: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Changes each element in its last bits. Whole numbers stay, because arithmetic on them is exact."""
    if not tensor.is_floating_point() or tensor.element_size() < 2:
        return tensor
    step = torch.finfo(tensor.dtype).eps * (4 if tensor.element_size() > 2 else 1)
    change = (torch.rand(tensor.shape, generator=generator) * 2 - 1) * step
    return torch.empty_like(tensor).copy_(torch.where(tensor == tensor.round(), tensor, tensor + tensor * change))


def run_with_other_rounding(reference: Reference, calls: Path) -> list[dict[str, Array]]:
    lines = [line.split() for line in (calls / "calls.txt").read_text(encoding="utf-8").splitlines()]
    runs: list[dict[str, Array]] = []
    for seed in range(RUNS):
        reference.disturb = functools.partial(disturbed, generator=torch.Generator().manual_seed(seed))
        reference.reset()
        runs.append({})
        for number, words in enumerate(lines):
            if words == ["reset"]:
                reference.reset()
                continue
            # Some of the calls are meant to fail.
            with contextlib.suppress(RuntimeError, IndexError, ValueError):
                for name, tensor in reference.run(words[1], [read_array(calls / file) for file in words[2:]]).items():
                    runs[-1][f"{number}.{name}.npy"] = as_array(tensor)
    return runs
