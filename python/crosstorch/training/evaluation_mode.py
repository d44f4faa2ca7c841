"""Turns a program that was exported in training mode into the one that model.eval() would have given."""

import copy

from ..compiler.graph import arguments_of, calls_in, graph_modules, name_of, source_line
from ..compiler.load import Program
from ..compiler.training_mode import training_layer
from ..errors import BadInput
from .graphs import copied, set_argument
from .noise import draws_numbers

OFF = {"training": False, "train": False, "use_input_stats": False, "dropout_p": 0.0}


def is_in_training_mode(program: Program) -> bool:
    """Stochastic depth calls bernoulli, and only in training mode."""
    return any(training_layer(node) or "bernoulli" in name_of(node) for node in calls_in(program.module))


def in_evaluation_mode(program: Program) -> Program:
    if not is_in_training_mode(program):
        return program
    result = copy.copy(program)
    result.module, result.stored = copied(program.module), list(program.stored)
    for node in list(calls_in(result.module)):
        if training_layer(node):
            for name in OFF.keys() & arguments_of(node).keys():
                set_argument(node, name, OFF[name])
        elif name_of(node) in ("aten.add_", "aten.add") and str(node.args[0]).endswith("num_batches_tracked"):
            node.replace_all_uses_with(node.all_input_nodes[0])
            node.graph.erase_node(node)
    for node in calls_in(result.module):
        if training_layer(node) or draws_numbers(node):
            place = f" ({source_line(node)})" if source_line(node) else ""
            raise BadInput(
                f"the model was exported in training mode, and deploy cannot tell what {name_of(node)}{place} does in "
                "evaluation mode",
                "also export it after model.eval(), and name that file after this one",
            )
    for part in graph_modules(result.module):
        part.recompile()
    return result
