"""Recurrent layers in a training step.

A trace uses torch's decomposition of them. That leaves out their dropout, and in torch 2.9 it gives the last states of
an LSTM one dimension too many.
"""

from typing import Any

import torch
from torch import Tensor

from ..compiler.graph import value_of
from ..compiler.load import Program

aten = torch.ops.aten

RECURRENT_LAYERS = (aten.lstm.input, aten.gru.input, aten.rnn_tanh.input, aten.rnn_relu.input)


def layer_by_layer(operator: Any, given: dict[str, Any]) -> tuple[Tensor, ...]:
    """`given` holds the operator's arguments. As in torch's kernel, the dropout sees the time first."""
    layers, is_lstm = given["num_layers"], operator == aten.lstm.input
    states = [each.chunk(layers) for each in (given["hx"] if is_lstm else [given["hx"]])]
    count = len(given["params"]) // layers
    values, finals = given["input"].transpose(0, 1) if given["batch_first"] else given["input"], []
    for layer, first in enumerate(zip(*states, strict=True)):
        values = torch.dropout(values, given["dropout"], train=given["train"] and layer > 0)
        weights = given["params"][layer * count : (layer + 1) * count]
        options = given["has_biases"], 1, 0.0, True, given["bidirectional"], False
        values, *final = operator(values, list(first) if is_lstm else first[0], weights, *options)
        finals.append([each.reshape(like.shape) for each, like in zip(final, first, strict=True)])
    return values.transpose(0, 1) if given["batch_first"] else values, *map(torch.cat, zip(*finals, strict=True))


def correct_recorded_shapes(program: Program) -> None:
    """The export has used that decomposition too, and the shape of the targets comes from what it has recorded."""
    layers = program.module.graph.find_nodes(op="call_function", target=aten.lstm.input)
    if program.sizes.dynamic_positions() or all(value_of(node)[1].dim() == 3 for node in layers):
        return
    shapes = zip(program.sizes.shapes(program.sizes.example), program.inputs, strict=True)
    inputs = [torch.zeros(shape, dtype=each.dtype) for shape, each in shapes]
    interpreter = torch.fx.Interpreter(program.module, garbage_collect_values=False)
    program.call([each.value.clone() for each in program.stored] + inputs, interpreter.run)
    for node, value in interpreter.env.items():
        if node.op == "call_function" and isinstance(value, Tensor):
            node.meta["val"] = value
