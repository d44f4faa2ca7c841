"""Replaces a call with the calls that a Python function makes."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import rebind_unbacked

from ..graph import Graph, arguments_of, fake_mode_of, replace, value_of

aten = torch.ops.aten

# It takes all arguments of an operator in the order of its schema, and changes no tensor. It gives None for a result
# that it does not compute, and a call is left alone if such a result is in use.
Decomposition = Callable[..., Any]


def inline(before: Node, function: Decomposition, *arguments: Any) -> Any:
    """Inserts the function's calls, and returns the node or the nodes of its result."""
    inputs: dict[Node, None] = {}
    torch.fx.node.map_arg(arguments, inputs.setdefault)

    def on_values(*values: Any) -> Any:
        return function(*torch.fx.node.map_arg(arguments, dict(zip(inputs, values, strict=True)).__getitem__))

    with fake_mode_of(before.graph), torch._dispatch.python.enable_python_dispatcher():
        # Two nodes can have one fake tensor, which tracing would take for one input.
        values = [value.detach() if isinstance(value, torch.Tensor) else value for value in map(value_of, inputs)]
        traced = make_fx(on_values)(*values).graph
    for node in traced.nodes:
        node.meta["stack_trace"] = before.meta.get("stack_trace")
        # A later pass may change the strides that made a view possible.
        if node.target in (aten.view.default, aten._unsafe_view.default):
            node.target = aten.reshape.default
    with before.graph.inserting_before(before):
        return before.graph.graph_copy(traced, dict(zip(traced.find_nodes(op="placeholder"), inputs, strict=True)))


def replace_results(node: Node, result: Any) -> None:
    """`result` is a node, or one for each result of the call that is in use."""
    # What is known about a size that depends on the data passes to the symbol of the new call.
    rebind_unbacked(fake_mode_of(node.graph).shape_env, node, torch.fx.node.map_arg(result, value_of))
    if isinstance(result, Node):
        replace(node, result)
        return
    for user in list(node.users):
        position = user.args[1]
        assert user.target == operator.getitem and isinstance(position, int)
        replace(user, result[position])
    node.graph.erase_node(node)


def is_complete(node: Node, result: Any) -> bool:
    if result is None or isinstance(result, Node):
        return result is not None
    return all(result[user.args[1]] is not None for user in node.users)


def decompose(graph: Graph, table: Mapping[Any, Decomposition], applies: Callable[[Node], bool]) -> None:
    """The table's keys are operators, or their names if their package may be missing."""
    for node in graph.nodes:
        function = table.get(node.target) or table.get(str(node.target))
        if function and applies(node):
            result = inline(node, function, *arguments_of(node).values())
            if is_complete(node, result):
                replace_results(node, result)
