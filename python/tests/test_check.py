"""The check must catch wrong results and pass right ones. A Python function stands in for the bundle."""

import numpy
import pytest
import torch
from crosstorch.request import EntryRequest, Request
from crosstorch.stages import compile_model, open_reference
from crosstorch.verify.compare import Comparison, compare
from crosstorch.verify.rounding import run_with_other_rounding
from models import COMPILER, Function, export
from torch import nn
from torch.export import Dim


@pytest.fixture
def mismatches(tmp_path, operator_table):
    """Gives the check's complaints about each stand-in, which gets an input and the inputs since the last reset."""

    def check(exported, *bundles):
        torch.export.save(exported, tmp_path / "model.pt2")
        entry = EntryRequest("model", tmp_path / "model.pt2")
        request = Request([entry], tmp_path, COMPILER, "small", operator_table, check=tmp_path)
        compile_model(request)
        (tmp_path / "actual").mkdir()
        for bundle in bundles:
            earlier = []
            for number, line in enumerate((tmp_path / "calls/calls.txt").read_text().splitlines()):
                if line == "reset":
                    earlier.clear()
                    continue
                x = torch.from_numpy(numpy.load(tmp_path / "calls" / line.split()[2]))
                numpy.save(tmp_path / f"actual/{number}.0.npy", bundle(x, earlier).numpy())
                earlier.append(x)
            rerun = lambda: run_with_other_rounding(open_reference(request), tmp_path / "calls")  # noqa: E731
            yield "\n".join(Comparison(tmp_path, None, rerun).mismatches)

    return check


def test_a_result_that_is_wrong_only_at_another_size(mismatches):
    exported = export(Function(lambda _, x: x * 2), torch.randn(8), dynamic=[{0: Dim("n")}])
    faults = [lambda n: False, lambda n: n == 1, lambda n: n > 1 and n % 2, lambda n: n > 16]
    bundles = [lambda x, _, fault=fault: x * (2.01 if fault(len(x)) else 2) for fault in faults]
    right, *wrong = mismatches(exported, *bundles)
    assert right == ""
    assert all("with inputs_0.shape[0] = " in each and "given" not in each for each in wrong)


def test_a_result_that_is_wrong_only_on_the_second_call(mismatches):
    exported = export(Function(lambda m, x: m.total.add_(x) * 1, total=nn.Buffer(torch.zeros(4))), torch.randn(4))
    right, forgetful = mismatches(exported, lambda x, earlier: sum(earlier) + x, lambda x, _: x)
    assert right == ""
    assert forgetful.startswith("with call 2 in a row: output 0: it differs by")


def test_a_result_that_is_wrong_only_beside_a_huge_value(mismatches):
    def masked(x, error=0.0):
        return (x + error).masked_fill(torch.arange(16) == 0, -1e9)

    exported = export(Function(lambda _, x: masked(x)), torch.randn(16))
    right, wrong = mismatches(exported, lambda x, _: masked(x, 1e-6), lambda x, _: masked(x, 0.01))
    assert right == ""
    assert "with the given inputs: output 0: it differs by 0.01" in wrong


def test_an_example_of_zeros_is_varied(mismatches):
    (wrong,) = mismatches(export(Function(lambda _, x: x * 2), torch.zeros(8)), lambda x, _: x * 3)
    assert wrong.startswith("with a variation of the inputs")


def test_a_cancellation_is_no_mismatch(mismatches):
    exported = export(Function(lambda _, x: (x - x.mean()).sum()), torch.randn(100))
    other_order, wrong = mismatches(
        exported, lambda x, _: x.flip(0).sub(x.mean()).sum(), lambda x, _: x.sum() * 0 + 1e-3
    )
    assert other_order == "" and wrong != ""


@pytest.mark.parametrize("masked", [1, 500, 990])
@pytest.mark.parametrize("mask", [-1e4, -1e9, -3.4e38])
def test_no_number_of_outliers_stretches_the_scale(masked, mask):
    expected = numpy.random.default_rng(0).normal(size=1000).astype("f4")
    expected[:masked] += numpy.float32(mask)
    actual = expected.copy()
    actual[-1] += 1e-5
    assert not compare(expected, actual, 1e-4, list)["mismatch"]
    actual[-1] += 2e-3
    assert "element [999]" in compare(expected, actual, 1e-4, list)["mismatch"]


@pytest.mark.parametrize(
    ("expected", "actual"),
    [(numpy.nan, 1.0), (1.0, numpy.nan), (numpy.inf, -numpy.inf), (numpy.inf, 1e30), (2**62, 2**62 + 1), (True, False)],
)
def test_special_values_and_integers_must_be_equal(expected, actual):
    tolerance = 1e-4 if isinstance(expected, float) else 0
    assert not compare(numpy.array(expected), numpy.array(expected), tolerance, list)["mismatch"]
    assert compare(numpy.array(expected), numpy.array(actual), tolerance, list)["mismatch"]
