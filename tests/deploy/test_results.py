"""Deploys many small models as the entry points of one library, and compares its calls with the exported programs.

deploy_test.cpp runs this with CROSSTORCH naming the tool.
"""

import contextlib
import dataclasses
import importlib
import os
import subprocess
import sys

import numpy
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim
from torch.export._patches import register_lstm_while_loop_decomposition
from torch.utils import _pytree as pytree

torch.manual_seed(0)


class Function(nn.Module):
    def __init__(self, function, **attributes):
        super().__init__()
        self.function = function
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, x):
        return self.function(self, x)


class Pair(Function):
    def forward(self, x, y):
        return self.function(x, y)


@dataclasses.dataclass
class Batch:
    values: torch.Tensor
    weights: torch.Tensor


class Writes(nn.Module):
    """Each form of write that torch.export allows."""

    def __init__(self):
        super().__init__()
        for name in ("quiet", "through_out", "first", "second", "assigned"):
            self.register_buffer(name, torch.randn(4))
        self.parameter = nn.Parameter(torch.randn(4))
        self.attribute = torch.zeros(4)
        self.register_buffer("whole", torch.zeros(8))
        self.register_buffer("upper_half", self.whole[4:])

    def forward(self, x):
        with torch.no_grad():
            self.quiet.add_(x)
            self.parameter.mul_(0.5)
        torch.add(self.through_out, x, out=self.through_out)
        torch._foreach_add_([self.first, self.second], [x, x * 2])
        self.assigned = self.assigned + x
        self.attribute.add_(x)
        self.upper_half.add_(x)
        x[:2].mul_(2)
        return *(each * 1 for each in self.buffers()), self.parameter * 1, self.attribute * 1


class Cache(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("keys", torch.zeros(1, 2, 4, 8))
        self.register_buffer("length", torch.zeros(1, dtype=torch.long))

    def forward(self, x):
        self.keys.index_copy_(2, self.length, x)
        self.length.add_(1)
        return F.scaled_dot_product_attention(x, self.keys, self.keys, (torch.arange(4) < self.length)[None])


def pad_to_four(_, x):
    return F.pad(x, (0, -x.shape[0] % 4)) if x.shape[0] % 4 else x * 2


def attend(query, key):
    return F.scaled_dot_product_attention(query, key, key).reshape(1, -1)


def strided(model, x):
    return model.layer(x).as_strided((3, 3), (2, 5)), model.layer(-x).view(-1)


def cases():
    torch.export.register_dataclass(Batch, serialized_type_name="example.Batch")
    pooling = nn.Sequential(nn.Conv2d(3, 4, 1), nn.MaxPool2d(3, 2, ceil_mode=True), nn.AdaptiveAvgPool2d(2))
    head = nn.Sequential(nn.ConvTranspose2d(8, 2, 2, stride=2), nn.Sigmoid(), nn.Conv2d(2, 2, 1), nn.ReLU6())
    tagger = Function(lambda m, x: m.rnn(x)[0], rnn=nn.LSTM(3, 5, batch_first=True, bidirectional=True))
    lookup = nn.Sequential(nn.Embedding(10, 64), nn.LayerNorm(64))
    any_size = Dim.DYNAMIC
    return {
        "pooling": (pooling, [torch.randn(1, 3, 9, 9)], [{2: any_size, 3: any_size}]),
        "padding": (Function(pad_to_four), [torch.randn(8)], [{0: Dim.AUTO}]),
        "second_last": (Function(lambda _, x: (x * 2)[-2]), [torch.randn(6)], [{0: Dim("n", min=2)}]),
        "centred": (Function(lambda _, x: x - x.mean()), [torch.randn(16000)], [{0: Dim("n", min=100, max=160000)}]),
        "tagger": (tagger, [torch.randn(1, 7, 3)], [{1: Dim("steps", min=2, max=64)}]),
        "gather": (
            Pair(lambda x, y: x.gather(1, y)),
            [torch.randn(5, 4), torch.ones(3, 2).long()],
            [{0: Dim.AUTO}] * 2,
        ),
        "select": (Pair(lambda x, y: x.index_select(0, y)), [torch.randn(5, 4), torch.ones(3).long()], None),
        "divide": (Pair(lambda x, y: (x // y, x % y)), [torch.arange(40), torch.arange(40) + 1], None),
        "lookup": (lookup, [torch.ones(2, 300).long()], None),
        "head": (head, [torch.randn(1, 8, 6, 6)], None),
        "broadcast": (Pair(attend), [torch.randn(1, 1, 3, 8), torch.randn(1, 4, 5, 8)], None),
        "strided": (Function(strided, layer=nn.Conv1d(2, 4, 3)), [torch.randn(1, 2, 8)], None),
        "unsigned": (Function(lambda _, x: x.float()), [torch.ones(3, dtype=torch.uint32)], None),
        "dataclass": (
            Function(lambda _, x: x.values * x.weights),
            [Batch(torch.randn(4), torch.randn(4))],
            [[{0: Dim.AUTO}, {0: Dim.AUTO}]],
        ),
        "writes": (Writes(), [torch.randn(4)], None),
        "cache": (Cache(), [torch.randn(1, 2, 1, 8)], None),
    }


class Deployed:
    def __init__(self, folder):
        self.programs = {}
        for name, (module, example, shapes) in cases().items():
            with (
                torch.no_grad(),
                register_lstm_while_loop_decomposition() if name == "tagger" else contextlib.nullcontext(),
            ):
                self.programs[name] = torch.export.export(module.eval(), tuple(example), dynamic_shapes=shapes)
            torch.export.save(self.programs[name], folder / f"{name}.pt2")
        files = [f"{name}.pt2" for name in self.programs]
        command = [os.environ["CROSSTORCH"], "deploy", *files, "x86-64-v3", "--on", "native", "--library", "-o", "ship"]
        subprocess.run(command, cwd=folder, check=True)
        sys.path.insert(0, str(folder / "ship"))
        self.library = importlib.import_module("model")
        self.model = self.library.Model(threads=2)

    def expect_same(self, name, *inputs):
        arrays = [each.numpy().copy() for each in pytree.tree_leaves(inputs)]
        with torch.no_grad():
            expected = pytree.tree_leaves(self.programs[name].module()(*inputs))
        for actual, wanted in zip(self.model.run(name, *arrays), expected, strict=True):
            numpy.testing.assert_allclose(actual, wanted.numpy(), 1e-4, 1e-5, strict=True)
        for array, tensor in zip(arrays, pytree.tree_leaves(inputs), strict=True):
            numpy.testing.assert_array_equal(array, tensor.numpy())

    def expect_refusal(self, name, message, *inputs):
        with pytest.raises((AssertionError, IndexError, RuntimeError)), torch.no_grad():
            self.programs[name].module()(*inputs)
        with pytest.raises(self.library.Error, match=message):
            self.model.run(name, *(each.numpy() for each in pytree.tree_leaves(inputs)))


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    return Deployed(tmp_path_factory.mktemp("deploy"))


def test_pooling_is_right_on_both_sides_of_each_rounding(deployed):
    for height in range(4, 14):
        deployed.expect_same("pooling", torch.randn(1, 3, height, 19 - height))


def test_the_guards_of_the_export_hold(deployed):
    deployed.expect_same("padding", torch.randn(12))
    deployed.expect_refusal("padding", r"x\.shape\[0\] % 4 == 0", torch.randn(6))
    deployed.expect_same("dataclass", Batch(torch.randn(7), torch.randn(7)))
    deployed.expect_refusal("dataclass", r"x_weights\.shape\[0\]", Batch(torch.randn(7), torch.randn(5)))


def test_a_size_of_one_is_refused_where_python_fails(deployed):
    deployed.expect_same("second_last", torch.randn(2))
    deployed.expect_refusal("second_last", "out of range", torch.randn(1))


def test_no_range_is_narrowed(deployed):
    for length in (100, 4096, 4097, 160000):
        deployed.expect_same("centred", torch.randn(length))
    deployed.expect_refusal("centred", "100", torch.randn(99))
    for steps in (1, 2, 11, 64):
        deployed.expect_same("tagger", torch.randn(1, steps, 3))


def test_a_bad_index_is_an_error(deployed):
    deployed.expect_same("gather", torch.randn(9, 4), torch.randint(4, (9, 2)))
    deployed.expect_refusal("gather", r"shape\[0\]", torch.randn(3, 4), torch.ones(9, 2).long())
    for index in (-1, 10):
        deployed.expect_refusal("gather", "out of bounds", torch.randn(5, 4), torch.full((3, 2), index))
        deployed.expect_refusal("select", "out of bounds", torch.randn(5, 4), torch.full((3,), index))
        deployed.expect_refusal(
            "lookup", "out of bounds", torch.ones(2, 300).long().index_fill(1, torch.tensor(299), index)
        )
    deployed.expect_same("lookup", torch.randint(10, (2, 300)))


def test_an_integer_division_by_zero_is_an_error(deployed):
    deployed.expect_same("divide", torch.arange(40) - 20, torch.arange(40) * 2 - 7)
    deployed.expect_refusal("divide", "zero", torch.arange(40), torch.arange(40) - 33)


def test_nan_comes_out_where_python_has_it(deployed):
    image = torch.randn(1, 8, 6, 6)
    image[0, 2, 3, 3], image[0, 0, 0, 0] = torch.nan, torch.inf
    deployed.expect_same("head", image)


def test_the_rewrites_keep_broadcasting_and_strides(deployed):
    deployed.expect_same("broadcast", torch.randn(1, 1, 3, 8), torch.randn(1, 4, 5, 8))
    deployed.expect_same("strided", torch.randn(1, 2, 8))
    deployed.expect_same("unsigned", torch.tensor([0, 7, 4_000_000_000], dtype=torch.uint32))


def test_every_write_is_kept(deployed):
    for _ in range(4):
        deployed.expect_same("writes", torch.randn(4))


def test_a_full_cache_is_an_error_until_a_reset(deployed):
    first = torch.randn(1, 2, 1, 8)
    for x in (first, *torch.randn(3, 1, 2, 1, 8)):
        deployed.expect_same("cache", x)
    deployed.expect_refusal("cache", "out of bounds", first)
    deployed.model.reset()
    numpy.testing.assert_allclose(deployed.model.run("cache", first.numpy())[0], first.numpy(), 1e-5)
