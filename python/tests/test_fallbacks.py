"""The rewrites that need none of the runtime's kernels. tests/deploy/test_operators.py runs the others."""

import pytest
import torch
import torch.nn.functional as F
from crosstorch import Error, export
from crosstorch.compiler.passes.box_counts import box_count_notes
from crosstorch.compiler.passes.complex_parts import split_complex_tensors
from crosstorch.compiler.passes.fallbacks import replace_fallbacks
from crosstorch.compiler.passes.precision import multiply_in_loops
from crosstorch.compiler.passes.sampling import BICUBIC, grid_sample_3d
from models import Function, calls, graph_of, program_of, run
from torch.testing import assert_close
from torch.utils import _pytree as pytree

pytestmark = pytest.mark.usefixtures("operators")
aten = torch.ops.aten


def assert_rewritten(rewrite, word, function, *inputs):
    graph = graph_of(Function(lambda _, *all: function(*all)), *inputs)
    assert any(word in name for name in calls(graph))
    rewrite(graph)
    assert not any(word in name for name in calls(graph))
    assert_close(list(run(graph, *inputs)), pytree.tree_leaves(function(*inputs)), equal_nan=True, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_embedding_bags(mode):
    def bags(weight, indices, offsets):
        factors = weight[:8, 0] if mode == "sum" else None
        return (
            F.embedding_bag(indices, weight, offsets, mode=mode, padding_idx=2, per_sample_weights=factors),
            F.embedding_bag(indices, weight, offsets, mode=mode, include_last_offset=True),
            F.embedding_bag(indices.view(2, 4), weight, mode=mode),
        )

    indices, offsets = torch.tensor([1, 2, 2, 8, 0, 2, 5, 5]), torch.tensor([0, 1, 3, 3, 8])
    assert_rewritten(replace_fallbacks, "embedding_bag", bags, torch.randn(9, 3), indices, offsets)


def test_segments_may_be_empty():
    def reduce(x, lengths):
        options = [(kind, first) for kind in ("sum", "mean", "prod", "max", "min") for first in (None, 0.5)]
        return [torch.segment_reduce(x, kind, lengths=lengths, initial=first) for kind, first in options]

    assert_rewritten(replace_fallbacks, "segment", reduce, torch.randn(6, 2), torch.tensor([2, 0, 4, 0]))


def test_distances():
    def distances(x):
        orders = (0, 0.5, 1, 2, torch.inf)
        return [(torch.cdist(x, x[0, :3], order), torch.pdist(x[1], order)) for order in orders]

    assert_rewritten(replace_fallbacks, "dist_forward", distances, torch.randn(2, 5, 3).round(decimals=1))


def test_histograms_include_their_last_edge():
    def counts(x):
        edges = torch.tensor([-2.0, 0, 0.5, 3])
        return (
            x.histc(7),
            x.histc(4, -1, 1),
            x[:1].histc(3),
            x.histogram(edges, weight=x.abs()),
            x.histogram(5, density=True),
        )

    assert_rewritten(replace_fallbacks, "hist", counts, torch.randint(-8, 9, (60,)) / 2)


@pytest.mark.parametrize(
    ("mode", "padding"), [("bilinear", "zeros"), ("bilinear", "reflection"), ("nearest", "border")]
)
def test_volumes_are_sampled(mode, padding):
    def sample(x, grid):
        return [F.grid_sample(x, grid, mode, padding, aligned) for aligned in (False, True)]

    assert_rewritten(replace_fallbacks, "grid", sample, torch.randn(2, 3, 4, 1, 5), torch.randn(2, 3, 2, 4, 3) * 2)


def test_cubic_sampling_of_volumes_is_not_taken_for_linear():
    assert grid_sample_3d(torch.ones(1, 1, 2, 2, 2), torch.ones(1, 1, 1, 1, 3), BICUBIC, 0, False) is None


def test_a_tie_in_a_large_window_goes_to_the_first_element():
    def pool(x):
        return F.max_pool2d(x, 6, 2, 3, (1, 2), True, True), F.adaptive_max_pool3d(x, (2, 3, 5), True)

    assert_rewritten(replace_fallbacks, "pool", pool, torch.randint(9, (2, 3, 8, 12)).float())


@pytest.mark.parametrize("dtype", [torch.float64, torch.int64])
def test_layers_of_other_types_become_sums(dtype):
    def layers(x, w):
        results = F.conv2d(x, w, w[:, 0, 0, 0], (2, 1), (1, 2), (1, 2), 2), F.conv1d(x[:, :2, 0], w[:, :, 0], stride=3)
        return results, F.conv_transpose2d(x, w, None, (3, 2), (2, 0), (1, 1), 2)

    x, w = torch.randint(-9, 9, (2, 4, 5, 6)).to(dtype), torch.randint(-9, 9, (4, 2, 3, 2)).to(dtype)
    assert_rewritten(multiply_in_loops, "convolution", layers, x, w)
    assert_rewritten(multiply_in_loops, "mm", lambda x: x @ x.mT, x)


def test_float64_attention_becomes_sums():
    def attend(x, mask):
        grouped = F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], is_causal=True, enable_gqa=True)
        return grouped, F.scaled_dot_product_attention(x, x, x, mask)

    assert_rewritten(
        multiply_in_loops, "attention", attend, torch.randn(2, 4, 5, 3).double(), torch.ones(5, 5).tril(-1) > 0
    )


@pytest.mark.parametrize("is_transposed", [False, True])
def test_the_gradients_of_a_convolution(is_transposed):
    x, w, geometry = torch.randn(2, 4, 8, 7), torch.randn(4, 2, 3, 2), ([3, 2], [1, 0], [1, 2], is_transposed)
    geometry = (*geometry, [2, 1] if is_transposed else [0, 0], 2)

    def gradients(*tensors):
        return aten.convolution_backward(*tensors, [4], *geometry, [True] * 3)

    assert_rewritten(replace_fallbacks, "backward", gradients, aten.convolution(x, w, None, *geometry), x, w)


def test_complex_inputs_and_outputs_are_views_of_pairs():
    def forward(z):
        first, second = z.chunk(2)
        changed = z.clone()
        changed[1:, 0] = z[0, 1]
        powers = (z**2, z**0.5, z ** (1 + 1j), z.sqrt(), z.log(), z.sgn(), 1 / z)
        return first @ second.mH, powers, torch.where(z.real > 0, z, 2j).sum(), changed, z == z[0], torch.stack([z, -z])

    split_complex_tensors(
        graph := graph_of(Function(lambda _, z: forward(z)), z := torch.randn(4, 3, dtype=torch.cfloat))
    )
    values = [(node, node.meta.get("val")) for node in graph.nodes]
    assert {node.target for node, value in values if torch.is_tensor(value) and value.is_complex()} == {
        aten.view_as_complex.default
    }
    assert_close(list(run(graph, z)), pytree.tree_leaves(forward(z)))


def test_deformable_convolutions():
    deform = pytest.importorskip("torchvision").ops.deform_conv2d

    def layers(x, offsets, weight, mask):
        geometry = (2, 1), (1, 1), (1, 2)
        return deform(x, offsets, weight, weight[:, 0, 0, 0], *geometry, mask), deform(
            x, offsets, weight, None, *geometry
        )

    tensors = (
        torch.randn(2, 12, 9, 11),
        torch.randn(2, 36, 5, 11) * 3,
        torch.randn(4, 6, 3, 2),
        torch.rand(2, 18, 5, 11),
    )
    assert_rewritten(replace_fallbacks, "deform", layers, *tensors)


def test_nms_may_keep_one_box_only_if_the_export_assumed_nothing():
    nms = pytest.importorskip("torchvision").ops.nms
    inputs = torch.tensor([0.0, 0, 1, 1]).repeat(3, 1), torch.ones(3)
    model = Function(lambda _, boxes, scores: nms(boxes, scores, 0.5))
    own = export.export(model, inputs, None, False)
    assert own.module()(*inputs).tolist() == [0]
    assert not box_count_notes([own.graph_module])
    plain = program_of(model, *inputs)
    assert box_count_notes([plain.module])
    with pytest.raises(RuntimeError, match=">= 2"):
        plain.call(inputs)
    branch = Function(lambda _, boxes, scores: scores + 1 if nms(boxes, scores, 0.5).shape[0] > 1 else scores)
    with pytest.raises(Error, match="data-dependent"):
        export.export(branch, inputs, None, False)
