"""Each test fails if its pass does nothing, and most also run the rewritten graph."""

import math

import pytest
import torch
import torch.nn.functional as F
from crosstorch.compiler.graph import name_of, value_of
from crosstorch.compiler.layer_names import describe_step, marker, record_modules
from crosstorch.compiler.passes.activations import fuse_activations
from crosstorch.compiler.passes.adaptive_pooling import pool_any_size
from crosstorch.compiler.passes.attention import use_runtime_attention
from crosstorch.compiler.passes.batch_norm import fold_batch_norm, fold_channel_arithmetic
from crosstorch.compiler.passes.constants import fold_constants, lift_literals
from crosstorch.compiler.passes.empty_results import skip_empty_results
from crosstorch.compiler.passes.layers import use_runtime_layers
from crosstorch.compiler.passes.residuals import fuse_residuals
from crosstorch.compiler.passes.strides import pin_strides
from crosstorch.compiler.passes.value_checks import check_values
from models import Function, calls, graph_of, run
from torch import nn
from torch.export import Dim
from torch.testing import assert_close

NORM = "aten._native_batch_norm_legit_no_training"


def only_call(graph, name):
    (node,) = (node for node in graph.nodes if name_of(node) == name)
    return node


def test_batch_norm_is_folded_only_into_a_convolution_that_nothing_else_reads():
    norm, x = nn.BatchNorm2d(4), torch.randn(1, 3, 5, 5)
    for tensor in (norm.running_mean, norm.running_var, *norm.parameters()):
        tensor.uniform_(0.5, 1.5)
    plain = nn.Sequential(nn.Conv2d(3, 4, 3, bias=False), norm)
    shared = Function(lambda m, x: m.parts[1](y := m.parts[0](x)) + y, parts=plain)
    for model, count in ((plain, 0), (shared, 1)):
        fold_batch_norm(graph := graph_of(model, x))
        assert calls(graph).count(NORM) == count
        assert_close(run(graph, x)[0], model(x))


@pytest.mark.parametrize(
    ("shape", "value", "left"), [((4, 1, 1), 2.0, 0), ((1, 4, 1, 1), -1.0, 0), ((4,), 2.0, 2), ((4, 1, 1), math.inf, 2)]
)
def test_arithmetic_on_each_channel_is_folded_into_a_convolution(shape, value, left):
    gain = nn.Parameter(torch.rand(shape) * value)
    model = Function(lambda m, x: m.gain.sin() + m.layer(x) * m.gain, layer=nn.Conv2d(3, 4, 3, bias=False), gain=gain)
    fold_channel_arithmetic(graph := graph_of(model, x := torch.randn(1, 3, 6, 6)))
    assert sum(name in ("aten.mul", "aten.add") for name in calls(graph)) == left
    assert_close(run(graph, x)[0], model(x), equal_nan=True)


@pytest.mark.parametrize(
    ("groups", "combine", "fused"),
    [
        (1, lambda x, y: (x + y).relu(), (0, math.inf, "")),
        (1, lambda x, y: y + x, (-math.inf, math.inf, "")),
        (2, lambda x, y: x + y, None),
        (1, lambda x, y: x + y.relu(), None),
        (1, lambda x, y: x[:, :1] + y, None),
        (1, lambda x, y: (x + y) * y, None),
        (1, lambda x, y: torch.add(x, y, alpha=2), None),
    ],
)
def test_a_residual_is_fused_only_where_it_is_a_plain_sum(operators, groups, combine, fused):
    model = Function(lambda m, x: combine(x, m.layer(x)), layer=nn.Conv2d(4, 4, 3, padding=1, groups=groups))
    use_runtime_layers(graph := graph_of(model, torch.randn(1, 4, 5, 5)))
    fuse_activations(graph, operators)
    fuse_residuals(graph, operators)
    layers = [node.args[-3:] for node in graph.nodes if name_of(node) == "crosstorch.residual_convolution"]
    assert layers == ([fused] if fused else [])
    assert ("aten.add" in calls(graph)) == (fused is None)


def test_steps_keep_the_names_of_their_modules(operators):
    name = 'say "é"\\n??/'
    inner = nn.Sequential(nn.ReLU(), nn.Linear(3, 4))
    model = Function(lambda m, x: m.parts[name](x).sin(), parts=nn.ModuleDict({name: inner}))
    record_modules(graph := graph_of(model, torch.randn(2, 3)))
    use_runtime_layers(graph)
    layer = only_call(graph, "crosstorch.fused_linear")
    assert describe_step([layer]) == (f"parts.{name}.1", "linear")
    assert describe_step(graph.nodes) == ("", "relu, linear, sin")
    assert marker([layer]).endswith(r'("parts.say \042\303\251\042\134n\077\077/.1", "linear");')


def test_constants_are_folded_unless_they_grow():
    model = Function(lambda m, x: x * (m.w.exp() + 1) + m.w.repeat(50).sin()[:4], w=nn.Parameter(torch.randn(4)))
    fold_constants(graph := graph_of(model, x := torch.randn(4)))
    assert "aten.exp" not in calls(graph) and "aten.sin" in calls(graph)
    assert_close(run(graph, x)[0], model(x))


def test_literals_become_weights():
    graph = graph_of(Function(lambda _, x: x), x := torch.randn(2))
    graph.module.literal = torch.tensor([1.0, 2.0])
    output = graph.module.graph.output_node()
    with output.graph.inserting_before(output):
        output.args = ((output.graph.get_attr("literal"),),)
    lift_literals(graph)
    assert not graph.module.graph.find_nodes(op="get_attr")
    assert run(graph, x)[0].tolist() == [1, 2]


@pytest.mark.parametrize("pool", [F.adaptive_avg_pool2d, F.adaptive_max_pool2d])
def test_adaptive_pooling_serves_any_size(pool):
    dynamic = [{2: Dim.DYNAMIC, 3: Dim.DYNAMIC}]
    pool_any_size(graph := graph_of(Function(lambda _, x: pool(x, (3, 2))), torch.randn(1, 2, 7, 9), dynamic=dynamic))
    assert not any("adaptive" in name for name in calls(graph))
    for size in range(1, 12):
        x = torch.randn(1, 2, size, 13 - size)
        x[0, 0, 0, 0] = math.nan
        assert_close(run(graph, x)[0], pool(x, (3, 2)), equal_nan=True)


def test_negative_indices_and_zero_divisors_are_checked():
    model = Function(lambda _, x, y: (x.index_select(0, y), x // y))
    check_values(graph := graph_of(model, x := torch.arange(3), torch.ones(3).long()))
    assert_close(run(graph, x, y := torch.tensor([2, 1, 1])), model(x, y))
    with pytest.raises(RuntimeError, match="it is negative"):
        run(graph, x, torch.tensor([1, -1, 1]))
    with pytest.raises(RuntimeError, match="integer division by zero"):
        run(graph, x, torch.tensor([1, 0, 1]))


def test_an_empty_result_is_not_computed():
    model = Function(lambda _, x: x[:0].sin().exp())
    skip_empty_results(graph := graph_of(model, torch.randn(3, 4), dynamic=[{1: Dim.DYNAMIC}]))
    assert "aten.exp" not in calls(graph)
    assert run(graph, torch.randn(3, 6))[0].shape == (0, 6)


def test_as_strided_sees_the_traced_layout_whatever_its_source_has():
    model = Function(lambda _, x: (x + 1).as_strided((3, 3), (2, 5)) + (x * 2).view(-1)[0])
    pin_strides(graph := graph_of(model, x := torch.randn(4, 6)))
    assert_close(run(graph, x.t().contiguous().t())[0], model(x))


def test_layers_call_the_runtime_with_weights_in_its_order(operators):
    model = Function(lambda m, x: m.layer(x) @ m.w, layer=nn.Conv1d(3, 4, 3), w=nn.Parameter(torch.randn(6, 5)))
    use_runtime_layers(graph := graph_of(model, torch.randn(1, 3, 8)))
    assert not {"aten.convolution", "aten.matmul"} & set(calls(graph))
    kernel = graph.weights[only_call(graph, "crosstorch.fused_convolution").args[1]]
    assert torch.equal(kernel[:, :, 0], model.layer.weight) and kernel.stride(1) == 1
    assert torch.equal(graph.weights[only_call(graph, "crosstorch.fused_linear").args[1]], model.w.t())


@pytest.mark.parametrize(
    ("activation", "fused"),
    [
        (nn.ReLU(), (0, math.inf, "")),
        (nn.ReLU6(), (0, 6, "")),
        (nn.GELU(), (-math.inf, math.inf, "gelu")),
        (nn.SiLU(inplace=True), (-math.inf, math.inf, "silu")),
        (nn.GELU("tanh"), (-math.inf, math.inf, "")),
    ],
)
def test_activations_are_fused(operators, activation, fused):
    use_runtime_layers(graph := graph_of(nn.Sequential(nn.Linear(3, 4), activation), torch.randn(2, 3)))
    fuse_activations(graph, operators)
    assert only_call(graph, "crosstorch.fused_linear").args[-3:] == fused
    assert len(calls(graph)) == (2 if fused == (-math.inf, math.inf, "") else 1)


def test_attention_reads_grouped_keys_without_a_copy(operators):
    def attend(_, query, key):
        key = key[:, :, None, :, :].expand(1, 2, 3, 5, 8).reshape(1, 6, 5, 8)
        return F.scaled_dot_product_attention(query, key, key)

    use_runtime_attention(graph := graph_of(Function(attend), torch.randn(1, 6, 1, 8), torch.randn(1, 2, 5, 8)))
    assert calls(graph) == ["crosstorch.fused_attention"]
    assert value_of(graph.nodes[0].args[1]).shape == (1, 2, 5, 8)


def test_attention_reads_a_transposed_operand_without_a_copy(operators):
    model = Function(lambda _, x: F.scaled_dot_product_attention(*[x.transpose(1, 2).contiguous()] * 3))
    use_runtime_attention(graph := graph_of(model, torch.randn(1, 5, 2, 8)))
    assert calls(graph) == ["aten.transpose", "crosstorch.fused_attention"]


def test_attention_that_broadcasts_the_query_is_left_to_torch(operators):
    model = Function(lambda _, query, key: F.scaled_dot_product_attention(query, key, key))
    use_runtime_attention(graph := graph_of(model, torch.randn(1, 1, 3, 8), torch.randn(1, 4, 5, 8)))
    assert calls(graph) == ["aten.scaled_dot_product_attention"]


def test_an_index_is_checked_even_if_the_result_is_empty():
    check_values(
        graph := graph_of(Function(lambda _, x, y: x.index_select(1, y)), torch.ones(0, 2), torch.ones(3).long())
    )
    skip_empty_results(graph)
    assert run(graph, torch.ones(0, 2), torch.ones(3).long())[0].shape == (0, 3)
    with pytest.raises(RuntimeError, match="out of bounds"):
        run(graph, torch.ones(0, 2), torch.full((3,), 2))
