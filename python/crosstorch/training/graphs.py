"""Reading and copying the graph of an exported program."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import GraphModule, Node

from ..compiler.graph import arguments_of
from ..compiler.load import Program


def copied(module: GraphModule) -> GraphModule:
    graph = torch.fx.Graph()
    graph.output(graph.graph_copy(module.graph, {}))
    result = GraphModule(module, graph)
    for name, child in list(result.named_children()):
        if isinstance(child, GraphModule):
            setattr(result, name, copied(child))
    return result


def placeholders_of(program: Program, module: GraphModule | None = None) -> list[tuple[Any, Node]]:
    """Each input's spec with its node, in the program's module or in a copy of that."""
    nodes = (module or program.module).graph.find_nodes(op="placeholder")
    return list(zip(program.signature.input_specs, nodes, strict=True))


def input_nodes(program: Program, module: GraphModule | None = None) -> list[Node]:
    return [node for spec, node in placeholders_of(program, module) if spec.kind == InputKind.USER_INPUT]


def output_nodes(program: Program) -> list[Any]:
    """One item for each result of Program.call."""
    results: Any = program.module.graph.output_node().args[0]
    pairs = zip(program.signature.output_specs, results, strict=True)
    return [each for spec, each in pairs if spec.kind == OutputKind.USER_OUTPUT and not isinstance(each, str | None)]


def reached_from(sources: Iterable[Node]) -> set[Node]:
    reached, pending = set(), list(sources)
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += node.users
    return reached


def set_argument(node: Node, name: str, value: Any) -> None:
    target: Any = node.target
    position = [each.name for each in target._schema.arguments].index(name)
    if position < len(node.args):
        node.update_arg(position, value)
    else:
        node.update_kwarg(name, value)


def call_by_name(operator: Any, arguments: dict[str, Any]) -> torch.Tensor:
    """Python cannot pass an argument that is named self by its name."""
    first = [arguments["self"]] if "self" in arguments else []
    result: torch.Tensor = operator(*first, **{name: each for name, each in arguments.items() if name != "self"})
    return result


def redirect(node: Node, function: Callable[..., Any]) -> None:
    """Makes the node call function(its operator, its arguments by name). Only an interpreter can then run the graph."""
    arguments: Any = node.target, arguments_of(node)
    node.args, node.kwargs, node.target = arguments, {}, function
