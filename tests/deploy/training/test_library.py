"""Trains a model through model.py, beside the same model in PyTorch."""

import importlib
import os
import subprocess
import sys

import numpy
import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import nn


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Linear(6, 6)
        self.words, self.norm, self.scores = nn.Embedding(9, 6), nn.BatchNorm1d(6), nn.Linear(6, 9, bias=False)
        self.scores.weight = self.words.weight

    def forward(self, tokens):
        return self.scores(self.norm(self.body(self.words(tokens)).tanh().mean(1)))


def batch(size):
    return torch.randint(9, (size, 3)), torch.randint(9, (size,))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    os.chdir(tmp_path_factory.mktemp("library"))
    torch.export.save(torch.export.export(Tied(), (batch(8)[0],)), "tied.pt2")
    options = ["--train", "--optimizer", "adamw", "--trainable", "scores.*,norm.*", "--library", "--on", "native"]
    subprocess.run([os.environ["CROSSTORCH"], "deploy", "tied.pt2", "x86-64-v3", "-o", "ship", *options], check=True)
    sys.path.insert(0, os.path.abspath("ship"))
    return importlib.import_module("model")


def test_steps_follow_torch_and_the_file_loads_there(model):
    ours, theirs = model.Model(threads=2), Tied()
    theirs.body.requires_grad_(False)
    optimizer = torch.optim.AdamW(theirs.parameters(), 0.01)
    for size in (8, 5, 2, 8):
        x, y = batch(size)
        optimizer.zero_grad()
        (loss := F.cross_entropy(theirs(x), y)).backward()
        optimizer.step()
        assert ours.step(x.numpy(), y.numpy().astype(numpy.int32), lr=0.01) == pytest.approx(loss.item(), rel=1e-4)
    ours.save("tuned.safetensors")
    loaded = Tied()
    assert loaded.load_state_dict(load_file("tuned.safetensors"), strict=False).missing_keys == [
        "body.weight",
        "body.bias",
    ]
    torch.testing.assert_close(loaded.state_dict(), theirs.state_dict(), rtol=1e-4, atol=1e-4)
    numpy.testing.assert_allclose(ours(x.numpy())[0], loaded.eval()(x).detach(), atol=1e-5)


def test_a_checkpoint_continues_exactly_and_a_failed_step_changes_nothing(model):
    first, second, (x, y) = model.Model(), model.Model(), (each.numpy() for each in batch(8))
    initial = first.step(x, y)
    first.save_checkpoint("run", note='épo"ch\n3')
    for message, arguments in [
        ("at least 0", (x, y, -1)),
        ("dimension 0 must be 2 to 8", (x[:1], y[:1], 1)),
        ("out of", (x, y - 9, 1)),
    ]:
        with pytest.raises(model.Error, match=message):
            first.step(*arguments[:2], lr=arguments[2])
    assert second.load_checkpoint("run") == 'épo"ch\n3'
    assert [first.step(x, y) for _ in range(3)] == [second.step(x, y) for _ in range(3)]
    numpy.testing.assert_array_equal(first(x), second(x))
    first.reset()
    assert first.step(x, y) == initial


def test_a_whole_state_dict_loads_if_its_frozen_part_is_the_deployed_one(model):
    ours, theirs, x = model.Model(), Tied().eval().requires_grad_(False), batch(8)[0]
    theirs.norm.bias += 1
    save_file({name: each for name, each in theirs.state_dict().items() if name != "words.weight"}, "whole")
    ours.load("whole")
    numpy.testing.assert_allclose(ours(x.numpy())[0], theirs(x), atol=1e-5)
    theirs.body.bias += 1
    save_file({name: each.clone() for name, each in theirs.state_dict().items()}, "whole")
    with pytest.raises(model.Error, match="body.bias differs from the deployed one"):
        ours.load("whole")


def test_a_newer_checkpoint_is_refused(model):
    save_file({}, "newer", {"crosstorch": "checkpoint", "version": "2"})
    with pytest.raises(model.Error, match="is a checkpoint of format 2"):
        model.Model().load_checkpoint("newer")
