"""Deploys quantised models as the entry points of libraries, and compares their calls with Python's.

deploy_test.cpp runs this with CROSSTORCH naming the tool.
"""

import importlib
import json
import os
import subprocess
import sys

import numpy
import pytest
import torch
import torch.ao.quantization.fx._decomposed  # noqa: F401  (defines the operators)
import torch.nn.functional as F
from torch import nn
from torch.export import Dim

torch.manual_seed(0)
BUDGET = 30


class Decoder(nn.Module):
    """It has state, and its output layer is tied to its embedding."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(2000, 64)
        self.hidden = nn.Linear(64, 64)
        self.register_buffer("memory", torch.zeros(64))

    def forward(self, tokens):
        values = F.gelu(self.hidden(self.embedding(tokens))) + self.memory
        self.memory.copy_(values.mean(0))
        return F.linear(values, self.embedding.weight)


class Outliers(nn.Module):
    """One input of `fragile` is always 0 and has huge weights, so a scale for each output loses the others."""

    def __init__(self):
        super().__init__()
        self.sturdy, self.fragile = nn.Linear(64, 255), nn.Linear(256, 40)
        self.fragile.weight.data[:, 0] = 100

    def forward(self, x, gain):
        return self.fragile(F.pad(self.sturdy(x) * gain, (1, 0)))


class Static(nn.Module):
    """The operators that PT2E leaves in a graph."""

    def __init__(self):
        super().__init__()
        self.register_buffer("weight", torch.randint(-128, 128, (50, 70), dtype=torch.int8))
        self.register_buffer("scales", 0.001 + 0.001 * torch.rand(50))

    def forward(self, x):
        operators, grid = torch.ops.quantized_decomposed, (0.04, 120, 0, 255, torch.uint8)
        x = operators.dequantize_per_tensor(operators.quantize_per_tensor(x, *grid), *grid)
        return F.linear(x, operators.dequantize_per_channel(self.weight, self.scales, None, 0, -128, 127, torch.int8))


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.convolution = nn.Embedding(100, 16), nn.Conv2d(16, 16, 3, padding=1)

    def forward(self, pixels):
        images = self.embedding(pixels).permute(0, 3, 1, 2)
        return (self.convolution(images) + images).relu()


def convolutions():
    return nn.Sequential(
        *(nn.Conv2d(8, 48, 3, 2, 1), nn.BatchNorm2d(48), nn.ReLU()),
        *(nn.Conv2d(48, 48, 5, padding=2, groups=48), nn.Conv2d(48, 64, (1, 3), dilation=2, groups=2)),
        *(nn.ConvTranspose2d(64, 16, 2, 2), nn.Flatten(2), nn.Conv1d(16, 32, 3)),
    )


MODELS = {
    "decoder": (Decoder(), lambda n: (torch.randint(2000, (n,)),), ({0: Dim.DYNAMIC},)),
    "convolutions": (convolutions(), lambda _: (torch.randn(2, 8, 9, 14),), None),
    "outliers": (Outliers(), lambda _: (torch.randn(5, 64), torch.rand(5, 1)), None),
    "static": (Static(), lambda _: (torch.randn(3, 70),), None),
}


def ratio(expected, actual):
    return 10 * numpy.log10(numpy.square(expected).sum() / numpy.square(expected - actual).sum())


def deploy(folder, *words):
    return subprocess.run([os.environ["CROSSTORCH"], "deploy", *words], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantized")
    for name, (model, inputs, dynamic) in MODELS.items():
        torch.export.save(torch.export.export(model.eval(), inputs(5), dynamic_shapes=dynamic), folder / f"{name}.pt2")
        (folder / "examples" / name).mkdir(parents=True)
        for number in range(8):
            numpy.savez(folder / "examples" / name / f"{number}.npz", *inputs(2 + number))
    return folder


@pytest.fixture(scope="module")
def result(folder):
    options = ["--quantize", "int8", "--calibrate", "examples", "--snr", str(BUDGET), "--library", "--name", "small"]
    run = deploy(
        folder, *(f"{name}.pt2" for name in MODELS), "native", "--on", "native", "-o", "ship", *options, "--json"
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_each_output_meets_the_budget_with_new_inputs(folder, result):
    assert [each["entry"] for each in result["outputs"] if each["snr_db"] >= BUDGET] == list(MODELS)
    sys.path.insert(0, str(folder / "ship"))
    library = importlib.import_module("small").Model(threads=2)
    for name, (model, inputs, _) in MODELS.items():
        for size in (1, 7, 30):
            with torch.no_grad():
                expected = model(*(given := inputs(size))).numpy()
            (actual,) = library.run(name, *(each.numpy() for each in given))
            assert ratio(expected, actual) >= (100 if name == "static" else BUDGET - 2), (name, size)


def test_only_the_layers_that_need_it_have_a_higher_precision(result):
    report = result["quantization"]
    precisions = [each["precision"] for each in report["layers"]]
    # The tied weight counts once. The depthwise and the transposed convolution have no integer kernel.
    assert precisions[:7] == ["int8", "int8", "int8", "float16", "int8", "float16", "int8"]
    assert precisions[7:] == ["int8", "float16", "int8"]
    assert result["weight_bytes"] < 0.32 * report["float_weight_bytes"]
    assert (report["calibration_examples"], report["held_out_examples"]) == (24, 8)


def test_int4_with_dot_products_on_an_emulator(folder):
    run = deploy(
        folder, "decoder.pt2", "convolutions.pt2", "raspberry-pi-5", "-o", "pi", "--quantize", "int4", "--snr", "20"
    )
    assert run.returncode == 0, run.stderr
    for part in ("in int4\n", " kept in int8: ", "raspberry-pi-5 will gain speed", "the ratios mean little", " dB\n"):
        assert part in run.stdout


def test_float16(folder):
    torch.export.save(torch.export.export(Residual(), (torch.randint(100, (1, 12, 12)),)), folder / "residual.pt2")
    run = deploy(folder, "residual.pt2", "native", "--on", "native", "-o", "half", "--quantize", "float16", "--json")
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert 60 < result["outputs"][0]["snr_db"] < 90
    assert result["weight_bytes"] < 0.53 * result["quantization"]["float_weight_bytes"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--quantize", "int3"], "takes int8, int4 or float16"),
        (["--quantize", "int8", "--snr", "loud"], "--snr takes a number"),
        (["--quantize", "int8", "--calibrate", "missing"], "missing does not exist"),
        (["--quantize", "int8", "--calibrate", "static.pt2"], "static.pt2 is a file"),
        (["--quantize", "int8", "--libtorch"], "cannot go with --libtorch"),
    ],
)
def test_bad_options(folder, options, message):
    run = deploy(folder, "outliers.pt2", "native", "-o", "never", *options)
    assert run.returncode == 2 and message in run.stderr
