"""The passes that make operators fit the runtime. tests/deploy/test_operators.py runs the runtime's kernels."""

import pytest
import torch
import torch.nn.functional as F
from crosstorch.compiler.graph import name_of, value_of
from crosstorch.compiler.passes.complex_parts import is_complex, split_complex_tensors
from crosstorch.compiler.passes.convolution_3d import convolve_in_planes
from crosstorch.compiler.passes.layers import use_runtime_layers
from crosstorch.compiler.passes.masks import use_runtime_masks
from crosstorch.compiler.passes.precision import multiply_in_loops, narrow_linear_weights, widen_half_layers
from crosstorch.compiler.passes.resize import use_runtime_resize
from crosstorch.compiler.passes.selection import use_runtime_selection
from crosstorch.compiler.passes.window_pooling import pool_by_dimension
from models import Function, calls, graph_of, run
from torch import nn
from torch.export import Dim
from torch.testing import assert_close

pytestmark = pytest.mark.usefixtures("operators")


@pytest.mark.parametrize(
    ("function", "before", "after"),
    [
        (lambda x: x.sort(0), "aten.sort", "argsort_rows"),
        (lambda x: x.topk(2), "aten.topk", "topk_rows"),
        (lambda x: x.int().cumsum(0), "aten.cumsum", "scan_rows"),
        (lambda x: x.masked_scatter(x > 0, -x), "aten.masked_scatter", "scan_rows"),
        (lambda x: torch.bucketize(x, x[0]), "aten.bucketize", "search_rows"),
        (lambda x: x.scatter_reduce(1, x.long(), x, "mean"), "aten.scatter_reduce", "scatter_rows"),
    ],
)
def test_selection_calls_the_runtime(function, before, after):
    graph = graph_of(Function(lambda _, x: function(x)), torch.randn(3, 4), dynamic=[{0: Dim.DYNAMIC}])
    assert before in calls(graph)
    use_runtime_selection(graph)
    assert before not in calls(graph) and f"crosstorch.{after}" in calls(graph)


def test_a_complex_scan_is_left_alone():
    use_runtime_selection(graph := graph_of(Function(lambda _, x: x.cumsum(0, dtype=torch.cfloat).real), torch.ones(3)))
    assert "aten.cumsum" in calls(graph)


def test_one_search_serves_every_use_of_a_mask():
    model = Function(lambda _, x, mask: (x[mask], x.masked_select(mask), mask.nonzero(), x.index_put([mask], -x[mask])))
    use_runtime_masks(graph := graph_of(model, x := torch.randn(3, 4), x > 0))
    assert calls(graph).count("crosstorch.nonzero_indices") == 1
    assert not {"aten.nonzero", "aten.masked_select"} & set(calls(graph))


def test_an_antialiased_resize_calls_the_runtime():
    model = Function(lambda _, x: F.interpolate(x, (3, 4), mode="bicubic", antialias=True))
    use_runtime_resize(graph := graph_of(model, torch.randn(1, 3, 8, 8)))
    assert calls(graph).count("crosstorch.resize_antialiased") == 2


@pytest.mark.parametrize(
    "layer",
    [
        nn.Conv3d(4, 6, (3, 2, 1), (2, 1, 2), (2, 0, 1), (2, 1, 1), groups=2),
        nn.Conv3d(4, 4, 1, bias=False),
        nn.ConvTranspose3d(4, 6, (3, 2, 1), (3, 1, 2), (2, 0, 0), (1, 0, 1), groups=2, dilation=(2, 1, 1)),
        nn.ConvTranspose3d(4, 2, 2, 2, bias=False),
    ],
)
def test_a_convolution_in_three_dimensions_becomes_one_in_two(layer):
    convolve_in_planes(graph := graph_of(layer, x := torch.randn(2, 4, 6, 5, 4)))
    assert [value_of(node).dim() for node in graph.nodes if name_of(node) == "aten.convolution"] == [4]
    assert_close(run(graph, x)[0], layer(x))


@pytest.mark.parametrize(
    "layer",
    [
        nn.MaxPool3d(3, 2, 1, (1, 2, 1), ceil_mode=True),
        nn.MaxPool3d((2, 4, 4), 3, 1, ceil_mode=True),
        nn.MaxPool2d(7),
        nn.AvgPool3d(3, (2, 3, 4), 1, ceil_mode=True),
        nn.AvgPool3d(4, 3, 2, ceil_mode=True, count_include_pad=False),
        nn.AvgPool2d(6, 1, 2, divisor_override=5),
        nn.AdaptiveAvgPool3d((4, 20, 3)),
        nn.AdaptiveAvgPool2d(2),
        nn.AdaptiveMaxPool3d((3, 5, 2)),
        nn.AdaptiveMaxPool2d((2, 3)),
    ],
)
def test_large_windows_are_pooled_by_dimension(layer):
    x = torch.randn(2, 8, 11, 14)
    x[0, 0, 0, 0], x[0, 7, 10, 13], x[1, 3, 4, 5] = torch.inf, -torch.inf, torch.nan
    pool_by_dimension(graph := graph_of(layer, x))
    assert not any("pool" in name for name in calls(graph))
    assert_close(run(graph, x)[0], layer(x), equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_layers_compute_in_float32(dtype):
    def forward(model, x):
        y = model.layers(x)
        return F.scaled_dot_product_attention(y, y[:, :2], y[:, 2:], x[0, 0], enable_gqa=True) @ x[:, :1]

    model = Function(forward, layers=nn.Sequential(nn.Conv2d(2, 4, 1), nn.Linear(5, 5))).to(dtype)
    widen_half_layers(graph := graph_of(model, x := torch.randn(1, 2, 5, 5, dtype=dtype)))
    layers = [node for node in graph.nodes if any(word in name_of(node) for word in ("mm", "convolution", "attention"))]
    assert len(layers) >= 4 and {value_of(node).dtype for node in layers} == {torch.float32}
    assert_close(run(graph, x)[0], model(x), rtol=0.02, atol=0.02)


def test_float64_products_become_sums():
    def forward(_, x):
        return x @ x.mT, torch.addmm(x[0, 0] * torch.nan, x[0], x[1], beta=0), torch.baddbmm(x, x, x, beta=2, alpha=3)

    multiply_in_loops(graph := graph_of(Function(forward), x := torch.randn(2, 4, 4, dtype=torch.float64)))
    assert not any("mm" in name for name in calls(graph))
    assert_close(run(graph, x), forward(None, x))


def test_only_the_weight_of_a_half_precision_layer_is_stored_in_half_precision():
    model = Function(lambda m, x: (m.low(x), m.full(x.float())), low=nn.Linear(4, 3).half(), full=nn.Linear(4, 5))
    graph = graph_of(model, torch.randn(2, 4).half())
    for rewrite in (widen_half_layers, use_runtime_layers, narrow_linear_weights):
        rewrite(graph)
    weights = [graph.weights[node.args[1]] for node in graph.nodes if name_of(node) == "crosstorch.fused_linear"]
    assert_close(weights, [model.low.weight, model.full.weight], rtol=0, atol=0)


def test_complex_tensors_become_real_ones():
    def forward(model, x):
        z = torch.view_as_complex(x) * model.turns[1:]
        w = torch.polar(x[..., 0].abs(), x[0, :, 1]).conj() - 2j * z
        results = (
            z / w + 1,
            torch.sub(x[..., 0], z, alpha=2j) / (1 + 2j),
            x[..., 1] / (z * (x[..., 0] > 0)),
            (1j * x).exp().mean(2) / x[..., 0],
            F.pad(torch.cat([z, x[..., 0].to(torch.cfloat)], 1), (1, 0), value=3).mT,
            torch.complex(x[0, 0, 0], x[1]).to(torch.cdouble),
        )
        return *map(torch.view_as_real, results), w.abs(), w.angle()

    model = Function(forward, turns=nn.Buffer(torch.randn(5, dtype=torch.cfloat)))
    split_complex_tensors(graph := graph_of(model, x := torch.randn(3, 4, 2)))
    assert not any(map(is_complex, graph.module.graph.nodes))
    assert_close(run(graph, x), model(x), equal_nan=True)


def test_only_a_call_without_a_rule_stays_complex():
    split_complex_tensors(graph := graph_of(Function(lambda _, x: (x * 1j).tan().abs()), x := torch.randn(8)))
    assert [name_of(node) for node in graph.nodes if is_complex(node)] == ["aten.view_as_complex", "aten.tan"]
    assert_close(run(graph, x)[0], (x * 1j).tan().abs())


def test_the_weight_of_a_half_precision_convolution_is_stored_in_half_precision():
    graph = graph_of(layer := nn.Conv1d(3, 4, 2).bfloat16(), torch.randn(1, 3, 5).bfloat16())
    for rewrite in (widen_half_layers, use_runtime_layers, narrow_linear_weights):
        rewrite(graph)
    (node,) = (node for node in graph.nodes if name_of(node) == "crosstorch.fused_convolution")
    assert_close(graph.weights[node.args[1]].squeeze(2), layer.weight, rtol=0, atol=0)
