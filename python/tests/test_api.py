"""crosstorch.deploy, as far as it goes without compiling. tests/device/ssh_test.cpp has a whole deploy."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import crosstorch
import numpy
import pytest
import torch
from crosstorch import export
from crosstorch.command import flags_of
from torch import nn

PACKAGE = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def program_on_path(monkeypatch):
    if program := os.environ.get("CROSSTORCH"):
        monkeypatch.setenv("PATH", str(Path(program).parent), prepend=os.pathsep)


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Dropout().eval(), nn.Dropout())
        self.register_buffer("total", torch.zeros(()))
        self.calls = 0

    def forward(self, x, y):
        self.calls += 1
        self.total += x.sum()
        return self.layers(x.relu_()) - y


def test_exports_for_evaluation_and_changes_neither_module_nor_inputs():
    module, x = Counting(), torch.randn(3, 4)
    state = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    modes, original = [each.training for each in module.modules()], x.clone()
    program = export.export(module, (x, x), None, trains=False)
    assert [each.training for each in module.modules()] == modes
    assert module.calls == 0 and torch.equal(x, original)
    torch.testing.assert_close(dict(module.state_dict()), state, rtol=0, atol=0)
    y = torch.randn(3, 4)
    torch.testing.assert_close(program.module()(x.clone(), y), module.eval()(x.clone(), y))


def test_keeps_the_mode_for_training():
    program = export.export(nn.Sequential(nn.Linear(4, 400), nn.Dropout()), torch.randn(3, 4), None, trains=True)
    assert (program.module()(torch.randn(3, 4)) == 0).sum() > 400


def test_takes_keywords_and_arrays():
    inputs = {"x": numpy.ones((3, 4), numpy.float32), "y": torch.zeros(3, 4)}
    assert export.export(Counting(), inputs, None, trains=False).graph_signature.user_inputs == ("x", "y")


def test_writes_calibration_examples_in_order(tmp_path):
    export.save_examples(tmp_path / "one", (torch.full((2,), float(number)) for number in range(11)))
    assert [numpy.load(file)[0] for file in sorted((tmp_path / "one").iterdir())] == list(range(11))
    export.save_examples(tmp_path / "two", [(torch.zeros(1), torch.ones(2))])
    assert [each.tolist() for each in numpy.load(tmp_path / "two/000000.npz").values()] == [[0], [1, 1]]


def test_options_become_flags():
    options = {"no_verify": True, "library": False, "on": None, "snr": -3, "j": 1, "with_": ["a", "b"], "name": ""}
    assert flags_of(options) == ["--no-verify", "--snr=-3", "-j1", "--with=a,b"]
    assert flags_of({"input": [Path("a,b"), "c d"]}) == ["--input=a,b", "--input=c d"]


@pytest.mark.parametrize(
    ("module", "inputs", "target", "options", "words"),
    [
        (nn.ReLU(), torch.ones(2), "raspberry-pi4", {}, "did you mean 'raspberry-pi-4'"),
        (nn.ReLU(), torch.ones(2), "pi4", {"libary": True}, "--libary"),
        (nn.ReLU(), torch.ones(2), "mac", {"libtorch": True}, "only the slim runtime to macos-arm64"),
        (nn.Linear(3, 1), torch.ones(2), "pi4", {}, "torch.export cannot export Linear"),
        (torch.relu, torch.ones(2), "pi4", {}, "takes a torch.nn.Module"),
        ({"a": nn.ReLU()}, (torch.ones(2),), "pi4", {}, "keys are among a"),
        ({"../a": nn.ReLU()}, {}, "pi4", {}, "cannot name the entry points"),
    ],
)
def test_bad_input_raises_the_message_and_the_help(tmp_path, module, inputs, target, options, words):
    with pytest.raises(crosstorch.Error) as raised:
        crosstorch.deploy(module, inputs, target, tmp_path / "ship", **options)
    assert words in str(pickle.loads(pickle.dumps(raised.value)))
    assert raised.value.status == 2
    assert not list(tmp_path.iterdir())


def test_the_module_runs_the_program_without_importing_torch():
    words = [sys.executable, "-B", "-X", "importtime", "-m", "crosstorch", "build", "no-such-board"]
    result = subprocess.run(words, cwd=PACKAGE, capture_output=True, text=True)
    assert result.returncode == 2 and "no-such-board" in result.stderr
    assert "| crosstorch\n" in result.stderr and "| torch\n" not in result.stderr
