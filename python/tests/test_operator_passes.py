"""The passes that make operators fit the runtime. tests/deploy/test_operators.py runs the runtime's kernels."""

import pytest
import torch
from crosstorch.compiler.passes.masks import use_runtime_masks
from crosstorch.compiler.passes.selection import use_runtime_selection
from models import Function, calls, graph_of
from torch.export import Dim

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
