"""Runs traced training steps in Python, and compares them with autograd on the original modules."""

import copy
import functools
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import training_operators
from crosstorch.compiler.inductor import portable_tracing
from crosstorch.compiler.load import Program
from crosstorch.compiler.trace import Trace
from crosstorch.errors import BadInput
from crosstorch.request import EntryRequest, Request
from crosstorch.training.check import TrainingCheck
from crosstorch.training.noise import Noise, step_noise
from crosstorch.training.objective import in_memory_order
from crosstorch.training.reference import filled_up
from crosstorch.training.stage import TrainingStage
from models import Function, export
from torch import nn
from torch.export import Dim


@pytest.fixture(autouse=True)
def runtime_operators(operators):
    training_operators.register()


def stage_of(*programs, loss="mse", trainable=()):
    settings = {"loss": loss, "optimizer": "sgd", "trainable": list(trainable)}
    entries = [EntryRequest(each.name, Path()) for each in programs]
    return TrainingStage(Request(entries, Path(), [], training=settings), list(programs))


def program_of(module, x, name="model", dynamic=None):
    with torch.enable_grad():
        return Program(name, export(copy.deepcopy(module), x, dynamic=dynamic), [x])


def traced_step(stage, batch):
    """Returns the loss, the gradients by name, and the stored tensors by name."""
    step = stage.step
    with portable_tracing():
        graph, _ = Trace(step, step.sizes.example).record(())
    stored = [each.value.clone() for each in step.stored]
    filled = [filled_up(each, step.padded_size or len(each)) for each in batch]
    for node in graph.nodes:
        node.target = torch.ops.aten.reshape.default if "view" in str(node.target) else node.target
    loss, *gradients = torch.fx.Interpreter(graph.module).run(*stored, *filled, torch.tensor([len(batch[0]), 3, 4]))
    flat = {step.stored[index].names[0]: each for index, each in zip(step.updated, gradients, strict=True)}
    return loss, flat, {each.names[0]: value for each, value in zip(step.stored, stored, strict=True)}


def assert_follows_torch(module, stage, batch, criterion):
    loss, gradients, stored = traced_step(stage, batch)
    with torch.enable_grad(), Noise(functools.partial(step_noise, 3, 4)):
        expected = criterion(module(batch[0]), *batch[1:])
        expected.backward()
    torch.testing.assert_close(loss, expected)
    by_name = {each.names[0]: each for each in stage.step.stored}
    wanted = {name: each.grad for name, each in module.named_parameters() if each.grad is not None}
    torch.testing.assert_close(
        gradients, {name: in_memory_order(each, by_name[name]).flatten() for name, each in wanted.items()}
    )
    torch.testing.assert_close({name: stored[name] for name, _ in module.named_buffers()}, dict(module.named_buffers()))


def normalized():
    return nn.Sequential(nn.Conv1d(2, 3, 2), nn.BatchNorm1d(3), nn.ReLU(), nn.Flatten(), nn.Linear(9, 4))


@pytest.mark.parametrize("dynamic", [None, [{0: Dim.DYNAMIC}]])
def test_a_short_batch_gives_what_torch_gives_for_it(dynamic):
    module, x = normalized(), torch.randn(6, 2, 4)
    stage = stage_of(program_of(module, x, dynamic=dynamic), loss="cross-entropy")
    assert stage.step.smallest_batch == 1
    assert_follows_torch(module, stage, [x[:4], torch.tensor([3, -100, 0, 1])], F.cross_entropy)


def test_a_short_batch_is_exact_for_a_loss_of_the_model():
    module = Function(lambda m, x: F.mse_loss(m.net(x), x[:, 0]) + m.net[0].bias.square().mean(), net=normalized())
    x = torch.randn(3, 2, 4)
    assert_follows_torch(module, stage_of(program_of(module, x), loss="model"), [x[:2]], lambda loss: loss)


@pytest.mark.parametrize(
    ("function", "loss"),
    [
        (lambda m, x: m.layer(x - x.mean(0)), "mse"),
        (lambda m, x: m.layer(x).square().sum() / len(x), "model"),
        (lambda m, x: F.cross_entropy(m.layer(x) @ x.T, torch.arange(len(x))), "model"),
    ],
)
def test_a_model_that_combines_its_examples_takes_only_whole_batches(function, loss):
    stage = stage_of(program_of(Function(function, layer=nn.Linear(3, 3)), torch.randn(4, 3)), loss=loss)
    assert (stage.step.smallest_batch, stage.step.padded_size) == (4, 0)
    assert "leaves out a shorter last batch" in stage.notes[0]


def test_indices_noise_and_a_block_without_gradients():
    def function(m, x):
        with torch.no_grad():
            scale = m.table.sum()
        rows = (
            m.table[:, torch.tensor([1, -1, 1])].sum()
            + m.table[torch.tensor([[0], [1]]), :, torch.tensor([2, 2])].std()
        )
        picked = m.table.index_select(2, torch.tensor([0, 0, 1])).square().sum()
        return F.alpha_dropout(x * rows, 0.3) * scale + picked * torch.randn_like(x) + F.dropout(x * rows, 0.4)

    module, x = Function(function, table=nn.Parameter(torch.randn(2, 3, 4) / 4)), torch.randn(2, 5)
    evaluating = program_of(Function(lambda m, x: x * m.table.sum(), table=module.table), x, "eval")
    stage = stage_of(program_of(module, x, "train"), evaluating)
    assert_follows_torch(module, stage, [x, torch.randn(2, 5)], F.mse_loss)


@pytest.mark.parametrize(
    ("ending", "criterion"),
    [(nn.Sigmoid(), F.binary_cross_entropy), (nn.Identity(), F.binary_cross_entropy_with_logits)],
)
def test_bce_takes_probabilities_or_logits(ending, criterion):
    module, x = nn.Sequential(nn.Linear(3, 1), ending, nn.Flatten(0)), torch.randn(4, 3)
    assert_follows_torch(module, stage_of(program_of(module, x), loss="bce"), [x[:3], torch.rand(3)], criterion)


def test_the_gradients_of_convolutions_and_pooling():
    module = nn.Sequential(
        nn.Conv3d(2, 2, 2, (2, 1, 1)),
        nn.Flatten(1, 2),
        nn.ConvTranspose2d(4, 4, 3, 2, 1, 1, 2),
        nn.Conv2d(4, 4, (2, 3), (3, 2), (2, 2), (2, 1), 4, padding_mode="replicate"),
        Function(lambda _, x: x.view(len(x), -1).view(x.shape)),
        nn.MaxPool2d(2, 1),
        nn.AvgPool2d(6, 1, 3),
        nn.AdaptiveAvgPool2d((2, 3)),
        nn.Unfold(2),
        nn.Conv1d(16, 3, 2, 2, 1),
    )
    x = torch.randn(2, 2, 4, 5, 4)
    assert_follows_torch(module, stage_of(program_of(module, x)), [x, torch.randn(2, 3, 2)], F.mse_loss)


def test_recurrent_layers_keep_their_dropout():
    layer = nn.LSTM(3, 2, 2, batch_first=True, dropout=0.5)
    module, x = Function(lambda m, x: m.layer(x)[1][1].transpose(0, 1), layer=layer), torch.randn(4, 2, 3)
    assert_follows_torch(module, stage_of(program_of(module, x)), [x, torch.randn(4, 2, 2)], F.mse_loss)


def test_the_classes_are_the_last_dimension_after_a_linear_layer():
    x = torch.randn(2, 4, 4)
    tokens = stage_of(program_of(nn.Sequential(nn.Linear(4, 5), nn.LogSoftmax(2)), x), loss="cross-entropy")
    pixels = stage_of(program_of(nn.Sequential(nn.Linear(4, 4), nn.Conv1d(4, 3, 1)), x), loss="cross-entropy")
    assert (tokens.objective.loss.class_count, pixels.objective.loss.class_count) == (5, 3)


def test_inference_is_in_evaluation_mode():
    module, x = nn.Sequential(*normalized(), nn.Dropout()), torch.randn(6, 2, 4)
    (program,) = stage_of(program_of(module, x)).inference
    stored = [each.value.clone() for each in program.stored]
    torch.testing.assert_close(program.call([*stored, x]), [module.eval()(x)])
    torch.testing.assert_close(stored, [each.value for each in program.stored])


def test_stochastic_depth_needs_a_second_file():
    def function(m, x):
        return m.layer(x) * x.new_empty(len(x), 1).bernoulli_(0.8) if m.training else m.layer(x)

    module, x = Function(function, layer=nn.Linear(3, 3)), torch.randn(4, 3)
    with pytest.raises(BadInput, match="cannot tell what aten.bernoulli_"):
        stage_of(program_of(module, x))
    training, evaluating = program_of(module, x), program_of(module.eval(), x, "eval")
    assert stage_of(evaluating, training).inference == [evaluating]
    module.layer.bias += 1
    with pytest.raises(BadInput, match="layer.bias differs between model and eval"):
        stage_of(training, program_of(module, x, "eval"))


def test_frozen_parameters_get_no_gradient():
    module, x = normalized().eval(), torch.randn(2, 2, 4)
    with pytest.raises(BadInput, match="'fc.*' matches no parameter") as error:
        stage_of(program_of(module, x), trainable=["4.*", "fc.*"])
    assert "0.weight, 0.bias, 1.weight" in error.value.help
    stage = stage_of(program_of(module, x), trainable=["4.*", "1.bias"])
    module[:2].requires_grad_(False)[1].bias.requires_grad_()
    assert_follows_torch(module, stage, [x, torch.randn(2, 4)], F.mse_loss)
    assert stage_of(program_of(module, x)).step.saved == stage.step.saved


def test_parameters_that_lie_in_one_storage_train_apart():
    module, x, flat = nn.Linear(3, 2), torch.randn(2, 3), torch.randn(8)
    module.weight, module.bias = nn.Parameter(flat[:6].view(2, 3)), nn.Parameter(flat[6:])
    stage = stage_of(Program("model", export(module, x), [x]))
    assert_follows_torch(copy.deepcopy(module), stage, [x, torch.randn(2, 2)], F.mse_loss)


def test_the_check_finds_other_noise_a_wrong_gradient_and_another_optimiser(tmp_path):
    module, x = nn.Sequential(nn.Linear(3, 8), nn.Dropout(), nn.Linear(8, 2)), torch.randn(4, 3)
    batch, file = [x, torch.randn(4, 2)], tmp_path / "model.pt2"
    torch.export.save(export(module, x), file)
    (tmp_path / "steps.json").write_text('{"padded_size": 4}')
    loss, gradients, _ = traced_step(stage_of(program_of(module, x)), batch)
    right = torch.cat([loss[None], *gradients.values()])

    def checked(results, seed=3, optimizer="adam"):
        settings = {"loss": "mse", "optimizer": optimizer, "trainable": []}
        check = TrainingCheck(Request([EntryRequest("model", file)], Path(), [], training=settings, check=tmp_path))
        check.seed, check.steps = seed, 4
        return check, " ".join(check.check_step(1e-3, batch, results))

    check, problems = checked(right)
    assert problems == "" and check.compare_saved(0, check.stored[0]) == ""
    assert "the loss" in checked(right, seed=4)[1]
    assert checked(torch.cat([right[:-2], right[-2:] * 1.01]))[1].startswith("2.bias's gradient")
    assert "differs" in check.compare_saved(0, checked(right, optimizer="adamw")[0].stored[0])


def test_the_noise_is_uniform_and_differs_between_seeds_steps_and_draws():
    rows = torch.stack([step_noise(*key, 40_000) for key in [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]])
    assert all((row.histc(10, 0, 1) - 4000).abs().max() < 250 for row in rows)
    rows = torch.cat([rows, rows[:1].roll(1)])
    assert (rows.corrcoef() - torch.eye(5)).abs().max() < 0.02
