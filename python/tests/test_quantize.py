"""The choice of precisions, calibration folders, quantised archives, and the check. No C++ is compiled."""

import copy
import json

import numpy
import pytest
import torch
import torch.nn.functional as F
from crosstorch.compiler.compile import Compiler, rewrite
from crosstorch.compiler.load import Program
from crosstorch.errors import BadInput
from crosstorch.quantize.examples import choose_examples, files_by_entry
from crosstorch.quantize.numbers import NO_RANGE, quantize_weights, round_input
from crosstorch.quantize.quantizer import Quantizer
from crosstorch.request import EntryRequest, Quantization, Request
from crosstorch.stages import compile_model
from crosstorch.verify.compare_quantized import QuantizedComparison
from crosstorch.verify.noise import EXACT, Noise
from models import COMPILER, Function, calls, export, graph_of, program_of
from torch import nn
from torch.export import Dim

pytestmark = pytest.mark.usefixtures("operators")
DOT_PRODUCT = [*COMPILER, "-mcpu=cortex-a76"]


def decibels(expected, actual):
    return Noise().add(numpy.asarray(expected), numpy.asarray(actual)).decibels


@pytest.mark.parametrize(("bits", "block", "least"), [(8, 0, 42), (8, 32, 44), (4, 32, 21)])
def test_the_noise_of_rounded_weights(bits, block, least):
    matrix = torch.randn(40, 300) * torch.rand(40, 1)
    matrix[3] = 0
    assert least < decibels(matrix, quantize_weights(matrix, bits, block).dequantize(300)) < least + 3


def test_each_row_of_an_input_has_its_own_grid():
    rows = torch.randn(3, 500) * torch.tensor([[1e-20], [1], [1e20]])
    for has_8_bits, least in ((True, 40), (False, 80)):
        rounded = round_input(rows, has_8_bits, NO_RANGE, 512)
        assert all(least < decibels(*pair) < least + 6 for pair in zip(rows, rounded, strict=True))


def test_the_ratio_of_special_results():
    values = numpy.random.default_rng(0).normal(size=1000)
    masked = numpy.where(numpy.arange(1000) < 10, -1e9, values)
    assert decibels(masked, masked + 0.1) == pytest.approx(20, abs=0.5)
    assert decibels(values, values) == EXACT and decibels(values, values[1:]) == -EXACT
    assert decibels(values, numpy.where(values > 2, numpy.nan, values)) == -EXACT
    assert decibels(numpy.arange(100), numpy.arange(100).clip(1)) == pytest.approx(20)


def chosen(model, x, compiler=COMPILER, precision="int8", **options):
    """The precision of each layer in turn, and the simulation."""
    programs = [program_of(model, x)]
    quantizer = Quantizer(Quantization(precision, **options), programs, Compiler(programs, compiler, None))
    quantizer.choose_precisions([[x]])
    return [each.name for each in quantizer.plan.precisions.values()], quantizer.check.simulation


def test_the_layer_that_harms_the_output_most_is_kept():
    def branches(m, x):
        return sum(gain * layer(x) for gain, layer in zip((1, 1, 30, 1), m.layers, strict=True))

    model, x = Function(branches, layers=nn.ModuleList(nn.Linear(64, 64) for _ in range(4))), torch.randn(8, 64)
    assert chosen(model, x, precision="int4", decibels=15)[0] == ["int4"] * 4
    precisions, simulation = chosen(model, x, precision="int4", decibels=35)
    assert precisions == ["int4", "int4", "int8", "int4"]
    assert 35 < decibels(model(x), simulation.run("forward", [x])["0"]) < 50
    assert chosen(model, x, decibels=130)[0] == ["float32"] * 4


def test_large_activations_need_more_bits_only_with_dot_products():
    layer, x = nn.Linear(64, 64), torch.randn(8, 64)
    x[:, 0], layer.weight[:, 0] = 100, 0
    assert chosen(layer, x, decibels=30)[0] == ["int8"]
    assert chosen(layer, x, DOT_PRODUCT, decibels=30)[0] == ["int8 with finer activations"]


def test_labels_are_kept_without_gradients():
    model, x = Function(lambda m, x: m.layer(x).argmax(1), layer=nn.Linear(64, 64)), torch.randn(2000, 64)
    precisions, simulation = chosen(model, x, precision="int4", decibels=15)
    assert precisions != ["int4"] and (simulation.run("forward", [x])["0"] == model(x)).float().mean() > 0.968


def test_weights_beyond_float16_stay_in_float32():
    model = nn.Sequential(nn.Linear(64, 64), nn.Linear(64, 64))
    model[1].weight[0, 0] = 1e6
    assert chosen(model, torch.randn(2, 64), precision="float16")[0] == ["float16", "float32"]


def test_calibration_does_not_see_the_examples_that_are_held_out(tmp_path):
    for number in range(1, 13):
        numpy.save(tmp_path / f"{number}.npy", numpy.linspace(0, number, 512, dtype="f4").reshape(1, 32, 4, 4))
    (tmp_path / "._1.npy").write_text("macOS leaves such files")
    (tmp_path / "notes.txt").write_text("not an example")
    _, simulation = chosen(nn.Conv2d(32, 32, 1), torch.randn(1, 32, 4, 4), calibration=str(tmp_path))
    assert list(simulation.plan.ranges.values()) == [(0, 11)]


GOOD = numpy.arange(8, dtype="f4")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no examples"),
        ({"a.npy": GOOD}, "the only example"),
        ({"a.npy": GOOD, "b.npy": GOOD}, "constant: all are equal"),
        ({"a.npy": GOOD * 0, "b.npy": GOOD * 0 + 1}, "constant: all values"),
        ({"a.npy": GOOD, "b.npy": GOOD[1:]}, r"b.npy is float32 \[7\].* must be 8 in dimension 0"),
        ({"a.npy": GOOD, "b.npy": GOOD.astype("f8")}, "b.npy is float64"),
        ({"a.npy": GOOD, "b.npy": GOOD * numpy.nan}, "b.npy has values that are NaN"),
        ({"a.npy": GOOD, "b.npz": [GOOD, GOOD]}, "b.npz has 2 arrays, but the model takes 1"),
        ({"a.npy": GOOD, "b.npz": b"PK"}, "b.npz is not a .npz file"),
        ({"a.npy": GOOD, "b.npy": b""}, "b.npy is truncated"),
        ({"a.npy": GOOD, "b.PNG": b"\x89PNG"}, "no uint8 image"),
    ],
)
def test_bad_calibration_data(tmp_path, files, message):
    for name, content in files.items():
        if isinstance(content, bytes):
            (tmp_path / name).write_bytes(content)
        else:
            numpy.savez(tmp_path / name, *content) if name.endswith("z") else numpy.save(tmp_path / name, content)
    program = program_of(nn.ReLU(), torch.randn(8))
    with pytest.raises(BadInput, match=message):
        choose_examples([program], [[]], files_by_entry(tmp_path, ["forward"]), False)


def test_the_check_catches_noise_and_wrong_code(tmp_path, operator_table):
    model = nn.Linear(64, 64)
    torch.export.save(export(model, torch.randn(8, 64), dynamic=[{0: Dim("n", min=1)}]), tmp_path / "model.pt2")
    entries = [EntryRequest("model", tmp_path / "model.pt2")]
    request = Request(entries, tmp_path, COMPILER, "small", operator_table, check=tmp_path)
    request.quantization = Quantization("int8", decibels=45, is_asked_for=True)
    compile_model(request)
    (tmp_path / "actual").mkdir()
    weight = quantize_weights(model.weight, 8, 0).dequantize(64)

    def check(bundle):
        for number, line in enumerate((tmp_path / "calls/calls.txt").read_text().splitlines()):
            x = torch.from_numpy(numpy.load(tmp_path / "calls" / line.split()[2]))
            numpy.save(tmp_path / f"actual/{number}.0.npy", bundle(x).numpy())
        return QuantizedComparison(tmp_path, None, **json.loads((tmp_path / "quantized.json").read_text()))

    right = check(lambda x: F.linear(x, weight, model.bias))
    assert right.mismatches == [] and 45 < right.outputs[0]["snr_db"] < 50
    noisy = check(lambda x: F.linear(x, 2 * weight - model.weight, model.bias))
    assert noisy.shortfall > 1 and "dB, below 45" in noisy.mismatches[0]
    wrong = check(lambda x: F.linear(x, weight, model.bias * (len(x) != 1)))
    assert wrong.shortfall == 0 and "shape[0] = 1: output 0: it differs by" in wrong.mismatches[0]


def test_a_float_model_with_whole_weights_is_not_taken_for_a_quantised_one(operators):
    layer = nn.Linear(64, 64)
    layer.weight.mul_(100).round_()
    rewrite(graph := graph_of(layer, torch.randn(2, 64)), operators)
    assert calls(graph) == ["crosstorch.fused_linear"]


def quantize_with_torchao(method, model, x):
    from torchao import quantization as q
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
    from torchao.testing.pt2e._xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config

    if isinstance(method, dict):
        quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(**method))
        model = prepare_pt2e(export(model, x).module(), quantizer)
        model(x)
        return convert_pt2e(model)
    configs = {
        "weights": q.Int8WeightOnlyConfig(),
        "dynamic": q.Int8DynamicActivationInt8WeightConfig(),
        "8da4w": q.Int8DynamicActivationIntxWeightConfig(torch.int4, q.PerGroup(32)),
    }
    q.quantize_(model := copy.deepcopy(model), configs[method])
    return model


@pytest.mark.parametrize("method", [{}, {"is_per_channel": True, "is_dynamic": True}, "weights", "dynamic", "8da4w"])
def test_torchao_archives_keep_their_integers(tmp_path, operators, method):
    pytest.importorskip("torchao")
    x = torch.randn(3, 128)
    model = quantize_with_torchao(method, nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 64)).eval(), x)
    torch.export.save(export(model, x), tmp_path / "model.pt2")
    program = Program.load("model", tmp_path / "model.pt2")
    assert torch.equal(program.call([each.value for each in program.stored] + [x])[0], model(x))
    compiler = Compiler([program], COMPILER, operators)
    compiler.compile(tmp_path)
    assert [each.precision for each in compiler.plan.applied.values()] == ["int4" if method == "8da4w" else "int8"] * 2
    assert json.loads((tmp_path / "model.json").read_text())["operators"].count("crosstorch.quantized_linear") == 1
    assert (tmp_path / "model.weights").stat().st_size < (128 + 64) * 64 * 1.2
