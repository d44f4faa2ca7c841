"""Deploys seeded random models with dynamic sizes, and calls them with random sizes.

usage: random_models.py CROSSTORCH SEED COUNT

Each call must give the exported program's result, or be refused where that fails. It works in the current folder.
"""

import importlib
import logging
import random
import subprocess
import sys
import warnings

import numpy
import torch
import torch.nn.functional as F
from torch import nn

# Each keeps the four dimensions. {d} is a spatial one, {k} is 2 or 3, and {s} is from 1 to 3.
STEPS = [
    "F.max_pool2d(x, {k}, {s}, ceil_mode={flag})",
    "F.max_pool2d(x, 3, {s}, 1, ceil_mode={flag})",
    "F.avg_pool2d(x, {k}, {s}, ceil_mode={flag})",
    "F.avg_pool2d(x, 3, {s}, 1, ceil_mode={flag}, count_include_pad={other_flag})",
    "F.adaptive_avg_pool2d(x, ({k}, {s}))",
    "F.adaptive_max_pool2d(x, ({s}, {k}))",
    "F.pad(x, ({s}, 1, 0, {k}), mode={mode!r})",
    "F.pad(x, (-1, {s}, {k}, -1), value=0.5)",
    "F.pad(x, (0, -x.shape[3] % 4))",
    "F.pad(x, (0, 0, 0, 1)) if x.shape[2] % 2 else x",
    "x[:, :, {s}:]",
    "x[:, :, :, :-{s}]",
    "x[:, :, -{k}:, ::{s}]",
    "x[:, :, :{k}, 1::{k}]",
    "x[:, :, :, : x.shape[3] // 2]",
    "x.narrow({d}, 1, {k})",
    "x.select({d}, -{k}).unsqueeze({d})",
    "x.flatten(2).unsqueeze(2)",
    "x.reshape(x.shape[0], x.shape[1], -1, {k})",
    "x.transpose(2, 3)",
    "x.unfold({d}, {k}, {s}).sum(-1)",
    "x.chunk(2, {d})[0]",
    "torch.cat([x, x[:, :, 1:] * 2], 2)",
    "x - x.mean({d}, keepdim=True)",
    "x.sum({d}, keepdim=True)",
    "x.amax({d}, keepdim=True)",
    "x.softmax({d})",
    "x.logsumexp((2, 3), keepdim=True)",
    "x + x.var({d}, keepdim=True)",
    "x.index_select({d}, torch.tensor([{s}, 0]))",
    "x[:, :, torch.arange(x.shape[2]) // {k}]",
    "x.gather({d}, x.argmax({d}, keepdim=True))",
    "x.gather(3, torch.zeros(1, 2, {k}, 2, dtype=torch.long))",
    "x.roll({s}, {d}).flip(3)",
    "F.interpolate(x, scale_factor={k})",
    "F.interpolate(x, scale_factor=2, mode='bilinear', align_corners={flag})",
    "F.conv2d(x, weight, stride={s}, padding={s} - 1).relu()",
]
LAST_STEPS = ["x", "x", "x", "x.squeeze({d})", "x.sum()", "x.flatten()[:{k}]", "x.flatten(1).amin(1)"]
CALLS = 60


class Model(nn.Module):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps
        self.weight = nn.Parameter(torch.randn(2, 2, 3, 3) / 4)

    def forward(self, x):
        for step in self.steps:
            x = eval(step, {"torch": torch, "F": F, "x": x, "weight": self.weight})
        return x


def random_step(generator, choices):
    pick = generator.choice
    flags = {"flag": pick([False, True]), "other_flag": pick([False, True])}
    mode = pick(["constant", "reflect", "replicate", "circular"])
    return pick(choices).format(d=pick([2, 3]), k=pick([2, 3]), s=pick([1, 2, 3]), mode=mode, **flags)


def random_program(generator):
    """Returns the steps, the example's shape, the dynamic dimensions and the exported program."""
    while True:
        steps = [random_step(generator, STEPS) for _ in range(generator.randint(1, 3))]
        steps.append(random_step(generator, LAST_STEPS))
        shape = [2, 2, generator.randint(6, 13), generator.randint(6, 13)]
        dynamic = generator.choice([[2], [3], [2, 3], [0, 3]])
        model, example = Model(steps), torch.randn(shape)
        try:
            model(example)
            shapes = [{dim: torch.export.Dim.AUTO for dim in dynamic}]
            return steps, shape, dynamic, torch.export.export(model, (example,), dynamic_shapes=shapes)
        except Exception:
            continue


def outcome(function, failure):
    try:
        return function()
    except failure as error:
        return error


def disagreement(library, model, name, python, x):
    expected = outcome(lambda: python(x).numpy(), Exception)
    actual = outcome(lambda: model.run(name, x.numpy())[0], library.Error)
    if isinstance(expected, Exception) or isinstance(actual, Exception):
        is_same = isinstance(expected, Exception) and isinstance(actual, Exception)
    else:
        is_same = actual.shape == expected.shape and numpy.allclose(actual, expected, 1e-3, 1e-4, equal_nan=True)
    shown = (repr(each)[:200] if isinstance(each, Exception) else each.shape for each in (expected, actual))
    return None if is_same else "at {}, Python gives {} and the bundle {}".format(list(x.shape), *shown)


def main(crosstorch, seed, count):
    generator = random.Random(seed)
    torch.manual_seed(seed)
    cases = {f"m{index}": random_program(generator) for index in range(count)}
    for name, (steps, shape, dynamic, program) in cases.items():
        print(name, shape, dynamic, steps, flush=True)
        torch.export.save(program, f"{name}.pt2")
    files = [f"{name}.pt2" for name in cases]
    subprocess.run([crosstorch, "deploy", *files, "x86-64-v3", "--on", "native", "--library", "-o", "ship"], check=True)
    sys.path.insert(0, "ship")
    library = importlib.import_module("model")
    model = library.Model()
    failures = calls = 0
    for name, (_, shape, dynamic, program) in cases.items():
        python = program.module()
        for _ in range(CALLS):
            sizes = [
                generator.randint(0, generator.choice([4, 12, 40])) if dim in dynamic else size
                for dim, size in enumerate(shape)
            ]
            calls += 1
            if problem := disagreement(library, model, name, python, torch.randn(sizes)):
                print(f"{name}: {problem}")
                failures += 1
    print(f"{calls - failures} of {calls} calls agree")
    return failures != 0


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    sys.exit(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
