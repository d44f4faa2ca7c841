#!/usr/bin/env python3
"""The models of bench/train.py in eager PyTorch. Each command works in the current folder and prints JSON.

    export NAME     writes model.pt2, x.npy and y.npy
    follow NAME     trains on those, and compares the losses and weights with losses.json and tuned.safetensors
    time NAME STEPS [tuned]     `tuned` is channels-last with the fused Adam

Needs: pip install torch timm safetensors scikit-learn pillow
"""

import json
import resource
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import torch
from torch import nn

STEPS = 20
RATE = 1e-4
CLASSES = 8
BATCHES = {"resnet18": 8, "mobilenetv2": 8, "transformer": 16}
WORDS, TOKENS, WIDTH = 256, 64, 128


class Transformer(nn.Module):  # type: ignore[misc]
    """Predicts the next byte. It has no dropout, whose random numbers would differ from torch's."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(WORDS, WIDTH), nn.Embedding(TOKENS, WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, 0, "gelu", batch_first=True) for _ in range(4)
        )
        self.output = nn.Linear(WIDTH, WORDS)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.words(tokens) + self.places.weight
        mask = nn.Transformer.generate_square_subsequent_mask(TOKENS)
        for layer in self.layers:
            x = layer(x, mask, is_causal=True)
        return self.output(x)


def make_model(name: str) -> nn.Module:
    torch.manual_seed(0)
    if name == "transformer":
        return Transformer()
    import timm

    if name == "mobilenetv2":
        return timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True, num_classes=CLASSES)
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=CLASSES).eval().requires_grad_(False)
    model.fc.requires_grad_()
    return model


def make_data(name: str) -> tuple[Any, Any]:
    """The text is a module of Python's. The images are crops of two photographs, labelled by their place."""
    count, random = STEPS * BATCHES[name], numpy.random.default_rng(0)
    if name == "transformer":
        text = numpy.frombuffer(Path(statistics.__file__).read_bytes(), numpy.uint8).astype(numpy.int64)
        windows = text[random.integers(len(text) - TOKENS, size=(count, 1)) + numpy.arange(TOKENS + 1)]
        return windows[:, :-1], windows[:, 1:]
    from sklearn.datasets import load_sample_images

    photos = numpy.stack(load_sample_images().images).transpose(0, 3, 1, 2).astype(numpy.float32) / 64 - 1.8
    places = random.integers([2, 200, 400], size=(count, 3))
    crops = [photos[photo, :, top : top + 224, left : left + 224] for photo, top, left in places]
    return numpy.stack(crops), places[:, 0] * 4 + places[:, 1] // 100 * 2 + places[:, 2] // 200


def train(model: nn.Module, name: str, steps: int, is_tuned: bool) -> Iterator[float]:
    layout = torch.channels_last if is_tuned and name != "transformer" else torch.contiguous_format
    model.to(memory_format=layout)
    optimizer = torch.optim.Adam(
        [each for each in model.parameters() if each.requires_grad], RATE, fused=is_tuned or None
    )
    for step in range(steps):
        rows = slice(step * BATCHES[name], (step + 1) * BATCHES[name])
        x, y = (torch.from_numpy(numpy.load(file, mmap_mode="r")[rows].copy()) for file in ("x.npy", "y.npy"))
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x.contiguous(memory_format=layout)).flatten(0, -2), y.flatten())
        loss.backward()
        optimizer.step()
        yield loss.item()


def export(name: str) -> None:
    x, y = make_data(name)
    numpy.save("x.npy", numpy.ascontiguousarray(x))
    numpy.save("y.npy", y)
    example = torch.from_numpy(x[: BATCHES[name]].copy())
    torch.export.save(torch.export.export(make_model(name), (example,)), "model.pt2")
    print(json.dumps({"batch": BATCHES[name], "rate": RATE, "steps": STEPS}))


def follow(name: str) -> None:
    """The second run of torch has other kernels, and shows how far rounding alone takes two runs apart."""
    from safetensors.torch import load_file

    def weights_of(model: nn.Module) -> torch.Tensor:
        return torch.cat([each.detach().flatten() for each in model.parameters()])

    runs, seconds = {}, []
    for is_tuned in (False, True):
        model, start = make_model(name), time.process_time()
        runs[is_tuned] = torch.tensor(list(train(model, name, STEPS, is_tuned))), weights_of(model)
        seconds.append(time.process_time() - start)
    model = make_model(name)
    losses, weights = runs[False]
    moved = (weights - weights_of(model)).norm()
    assert not model.load_state_dict(load_file("tuned.safetensors"), strict=name != "resnet18").unexpected_keys
    ours = torch.tensor(json.loads(Path("losses.json").read_text())["losses"]), weights_of(model)
    apart = {
        who: [float((run[0] / losses - 1).abs().max()), float((run[1] - weights).norm() / moved)]
        for who, run in (("bundle", ours), ("torch", runs[True]))
    }
    print(
        json.dumps(
            apart | {"losses": [float(losses[0]), float(losses[-1])], "is_tuned_faster": seconds[1] < seconds[0]}
        )
    )


def time_steps(name: str, steps: str, setting: str = "") -> None:
    model, ends = make_model(name), [time.perf_counter()]
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    ends += [time.perf_counter() for _ in train(model, name, int(steps), setting == "tuned")]
    print(json.dumps({"ms": 1000 * statistics.median(numpy.diff(ends)[2:]), "megabytes_before": before}))


if __name__ == "__main__":
    commands: dict[str, Any] = {"export": export, "follow": follow, "time": time_steps}
    commands[sys.argv[1]](*sys.argv[2:])
