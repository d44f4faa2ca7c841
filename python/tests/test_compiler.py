"""The compile stage, from an archive to the compiled folder. No C++ is compiled."""

import itertools
import json
import subprocess
import sys
import zipfile

import numpy
import pytest
import torch
import torch.nn.functional as F
from crosstorch.compiler.compile import Compiler
from crosstorch.compiler.load import Program
from crosstorch.errors import BadInput, Unsupported
from crosstorch.request import EntryRequest, Request
from crosstorch.stages import compile_model
from models import COMPILER, Function, export, program_of
from torch import nn
from torch.export import Dim


@pytest.fixture
def compile_programs(tmp_path, operators):
    return lambda *programs: Compiler(list(programs), COMPILER, operators).compile(tmp_path)


@pytest.fixture
def compile_file(tmp_path, operator_table):
    def run(exported, *inputs):
        torch.export.save(exported, tmp_path / "model.pt2")
        entry = EntryRequest("model", tmp_path / "model.pt2", [tmp_path / each for each in inputs])
        return compile_model(Request([entry], tmp_path, COMPILER, "small", operator_table, check=tmp_path / "check"))

    return run


def python_accepts(module, shape):
    try:
        module(torch.randn(shape))
    except (AssertionError, IndexError, RuntimeError):
        return False
    return True


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.max_pool2d(x[None], 3, 2, ceil_mode=True),
        lambda x: (x * 2)[-2],
        lambda x: F.pad(x, (0, 1)) if x.shape[1] % 4 else x * 2,
        lambda x: F.pad(x, (-2, 3)),
        lambda x: F.pad(x[None], (1, 1), mode="replicate"),
    ],
)
def test_the_variants_cover_the_sizes_that_python_accepts(compile_programs, function):
    class Model(nn.Module):
        def forward(self, x):
            return function(x)

    exported = export(Model(), torch.randn(9, 8), dynamic=[{0: Dim.AUTO, 1: Dim.AUTO}])
    module = exported.module()
    (entry,) = compile_programs(program := Program("forward", exported))
    for sizes in itertools.product(range(13), repeat=2):
        assert (program.sizes.accepts(sizes) and entry.coverage.runs(sizes)) == python_accepts(module, sizes), sizes


def test_a_size_of_one_gets_its_own_code_only_where_it_changes_a_shape(compile_programs):
    dynamic = [{0: Dim.DYNAMIC}]
    for model, is_shared in ((nn.Linear(4, 3), True), (Function(lambda _, x: x.squeeze(0) + 1), False)):
        (entry,) = compile_programs(program_of(model, torch.randn(5, 4), dynamic=dynamic))
        assert entry.coverage.runs((1, 4))
        assert (entry.coverage.find((1, 4)) is entry.coverage.find((5, 4))) == is_shared


def test_a_range_that_cannot_be_covered_is_named(compile_programs):
    program = program_of(Function(lambda _, x: x + 1), torch.randn(9), dynamic=[{0: Dim.DYNAMIC}])
    node = next(iter(program.module.graph.find_nodes(op="placeholder")[0].users))
    node.target, node.args = (lambda x: x * int(x.shape[0])), node.args[:1]
    with pytest.raises(BadInput, match=r"every size of inputs_0\.shape\[0\].*separate code for each size"):
        compile_programs(program)


def test_a_long_sum_keeps_its_whole_range(compile_programs):
    dynamic = [{0: Dim("n", min=100, max=3_000_000)}]
    (entry,) = compile_programs(program_of(Function(lambda _, x: x - x.mean()), torch.randn(16000), dynamic=dynamic))
    assert len(entry.coverage.variants) == 1 and entry.coverage.runs((100,)) and entry.coverage.runs((3_000_000,))


@pytest.mark.parametrize(
    "layer", [nn.Dropout(0.5), nn.Dropout1d(0.5), nn.BatchNorm1d(4), nn.TransformerEncoderLayer(4, 2, 8), nn.RReLU()]
)
def test_training_mode_is_refused(compile_programs, layer):
    with pytest.raises(BadInput, match="in training mode") as error:
        compile_programs(Program("forward", export(nn.Sequential(layer), torch.zeros(3, 4, 4))))
    assert "model.eval()" in error.value.help


def test_a_norm_without_running_statistics_is_no_training_mode(compile_programs):
    assert compile_programs(program_of(nn.BatchNorm1d(4, track_running_stats=False), torch.randn(3, 4)))


def test_all_missing_operators_of_all_entry_points_are_named_at_once(compile_programs):
    first = Function(lambda _, x: (torch.linalg.eig(x).eigenvalues, torch.linalg.ldl_factor_ex(x).LD))
    second = Function(lambda _, x: torch.linalg.matrix_exp(x * 1j).abs())
    with pytest.raises(Unsupported) as error:
        compile_programs(*(program_of(model, torch.randn(4, 4)) for model in (first, nn.ReLU(), second)))
    assert set(error.value.missing) == {"aten.linalg_eig", "aten.linalg_ldl_factor_ex", "aten.linalg_matrix_exp"}


def test_a_missing_operator_is_found_inside_a_branch(compile_programs):
    def branch(y):
        return torch.linalg.ldl_factor_ex(y).LD.sum()

    with pytest.raises(Unsupported, match="aten.linalg_ldl_factor_ex"):
        compile_programs(
            program_of(Function(lambda _, x: torch.cond(x.sum() > 0, branch, torch.sum, (x,))), torch.randn(4, 4))
        )


def test_a_recurrent_layer_is_not_unrolled(compile_programs, tmp_path):
    # torch 2.9 cannot export nn.LSTM itself.
    def forward(model, x):
        return torch.lstm(x, [torch.zeros(4, 1, 4)] * 2, list(model.weights), True, 2, 0.0, False, True, False)

    weights = nn.ParameterList(nn.LSTM(3, 4, 2, bidirectional=True).parameters())
    compile_programs(program_of(Function(forward, weights=weights), torch.randn(20, 1, 3)))
    assert (tmp_path / "wrapper.cpp").read_text().count("CHECK(aoti_torch_cpu_") == 8


def test_libtorch_gets_arguments_of_any_type(tmp_path):
    program = program_of(
        Function(lambda _, x: (torch.linalg.qr(x, "r").R, torch.histogramdd(x, [2, 3]).hist)), torch.randn(4, 2)
    )
    Compiler([program], COMPILER, None).compile(tmp_path)
    assert 'call_operator("aten::linalg_qr"' in (tmp_path / "wrapper.cpp").read_text()


def test_entry_points_share_equal_weights_and_state_of_one_name(compile_programs, tmp_path):
    layer = nn.Linear(100, 100)
    writer = Function(lambda m, x: m.total.add_(m.layer(x)) * 1, layer=layer, total=nn.Buffer(torch.zeros(100)))
    reader = Function(lambda m, x: m.layer(x) + m.total.exp(), layer=layer, total=nn.Buffer(torch.zeros(100)))
    compile_programs(program_of(writer, torch.randn(100)), program_of(reader, torch.randn(100)))
    assert json.loads((tmp_path / "model.json").read_text())["state"] == ["total"]
    assert 40_400 < (tmp_path / "model.weights").stat().st_size < 41_000
    reader.total = nn.Buffer(torch.zeros(1))
    with pytest.raises(BadInput, match=r"share the state total, but it is float32 \[100\]"):
        compile_programs(program_of(writer, torch.randn(100)), program_of(reader, torch.randn(100)))


def test_no_exception_can_leave_a_parallel_loop(compile_programs, tmp_path):
    compile_programs(program_of(nn.Embedding(10, 256), torch.ones(512).long()))
    kernels = (tmp_path / "kernels.cpp").read_text()
    assert (
        kernels.count("failure.record()") == kernels.count("#pragma omp for") + kernels.count("#pragma omp single") > 0
    )
    assert "getenv" not in (tmp_path / "wrapper.cpp").read_text()


def test_classes_of_the_exporting_process_are_not_needed(tmp_path):
    script = """
import dataclasses, torch
@dataclasses.dataclass
class Batch:
    values: torch.Tensor
    scale: torch.Tensor
class Model(torch.nn.Module):
    def forward(self, batch):
        return Batch(batch.values * batch.scale, batch.scale + 1)
torch.export.register_dataclass(Batch, serialized_type_name="example.Batch")
torch.export.save(torch.export.export(Model(), (Batch(torch.ones(3), torch.full((3,), 2.0)),)), "model.pt2")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    program = Program.load("forward", tmp_path / "model.pt2")
    assert [each.tolist() for each in program.call(program.examples)] == [[2, 2, 2], [3, 3, 3]]


def test_an_unknown_operator_is_named(tmp_path):
    torch.export.save(export(Function(lambda _, x: x.sin()), torch.ones(2)), tmp_path / "model.pt2")
    with zipfile.ZipFile(tmp_path / "model.pt2") as old, zipfile.ZipFile(tmp_path / "other.pt2", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"ops.aten.sin", b"ops.mine.sin"))
    with pytest.raises(BadInput, match="calls mine::sin") as error:
        Program.load("forward", tmp_path / "other.pt2")
    assert "--torch" not in error.value.help


@pytest.mark.parametrize(
    ("x", "ids", "message"),
    [
        (numpy.zeros((2, 3)), 2, r"x.npy is float64 \[2, 3\], but the model's input 'inputs_0' is float32"),
        (numpy.zeros((2, 4), "f4"), 2, "must be 3 in dimension 1"),
        (numpy.zeros(3, "f4"), 2, "has 2 dimensions"),
        (numpy.zeros((9, 3), "f4"), 9, "must be from 0 to 8 in dimension 0"),
        (numpy.zeros((2, 3), "f4"), 3, r"needs inputs_1\.shape\[0\] == inputs_0\.shape\[0\]"),
        (numpy.array([None]), 2, "x.npy is not a .npy file of numbers"),
        (None, 2, "x.npy is truncated"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(compile_file, tmp_path, x, ids, message):
    numpy.save(tmp_path / "x.npy", numpy.zeros((2, 3), "f4") if x is None else x)
    numpy.save(tmp_path / "ids.npy", numpy.zeros(ids, "i8"))
    if x is None:
        (tmp_path / "x.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    dynamic = [{0: Dim("n", max=8)}] * 2
    exported = export(Function(lambda _, x, y: x * y[:, None]), torch.ones(2, 3), torch.ones(2).long(), dynamic=dynamic)
    with pytest.raises(BadInput, match=message):
        compile_file(exported, "x.npy", "ids.npy")


def test_the_keys_of_a_header_may_have_any_order(compile_file, tmp_path):
    header = b"{'shape': (2,), 'fortran_order': False, 'descr': '>f4'}\n"
    (tmp_path / "x.npy").write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + b"\x3f\x80\0\0" * 2)
    compile_file(export(Function(lambda _, x: x + 1), torch.zeros(2)), "x.npy")
    assert numpy.load(tmp_path / "check/expected/0.0.npy").tolist() == [2, 2]


def test_ties_are_sorted_in_their_order():
    program = program_of(Function(lambda _, x: (x.sort(descending=True).indices, x.argsort())), torch.zeros(5000))
    for indices in program.call([torch.zeros(5000)]):
        assert torch.equal(indices, torch.arange(5000))
