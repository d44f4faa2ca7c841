"""Writes an LSTM, a GRU or an RNN with one call of the runtime for each layer and direction.

This happens while tracing, because torch would otherwise unroll the steps.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten

KINDS = {aten.lstm.input: "lstm", aten.gru.input: "gru", aten.rnn_tanh.input: "tanh", aten.rnn_relu.input: "relu"}


def fits_the_runtime(operator: Any, arguments: Sequence[Any]) -> bool:
    """A layer in training mode would need its dropout."""
    if operator not in KINDS or (arguments[5] and arguments[6] and arguments[4] > 1):
        return False
    return arguments[0].dtype in (torch.float32, torch.float16, torch.bfloat16)


def one_direction(
    kind: str, inputs: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor], has_bias: bool, is_reversed: bool
) -> Any:
    """Gives the outputs, the last hidden state and the last cell state."""
    biases: Any = [each.float() for each in weights[2:4]] if has_bias else [None, None]
    projection = weights[-1] if len(weights) % 2 else None
    terms = torch.nn.functional.linear(inputs.contiguous(), weights[0].float(), biases[0])
    outputs, cell = torch.ops.crosstorch.recurrent_layer(
        terms, states[0].float(), states[-1].float(), weights[1], biases[1], projection, kind, is_reversed
    )
    return outputs, outputs[0 if is_reversed else -1], cell


def run_layers(operator: Any, input: Tensor, first: Any, weights: Sequence[Tensor], *options: Any) -> Any:
    has_bias, layers, _dropout, _is_training, is_bidirectional, is_batch_first = options
    kind, directions = KINDS[operator], 2 if is_bidirectional else 1
    states, count = first if kind == "lstm" else [first], len(weights) // (layers * directions)
    values = (input.transpose(0, 1) if is_batch_first else input).float()
    results = []
    for index in range(layers * directions):
        own = [each[index] for each in states], weights[index * count : (index + 1) * count]
        results.append(one_direction(kind, values, *own, has_bias, index % directions == 1))
        if (index + 1) % directions == 0:
            values = torch.cat([each[0] for each in results[-directions:]], -1)
    last = [torch.stack([each[1 + part] for each in results]) for part in range(len(states))]
    return tuple(each.to(input.dtype) for each in (values.transpose(0, 1) if is_batch_first else values, *last))
