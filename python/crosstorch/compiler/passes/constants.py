"""Computes ahead of time the values that depend on the weights alone."""

import operator
from typing import Any

import torch
from torch.fx import Node

from ..graph import Graph, replace


def is_pure(node: Node) -> bool:
    if node.target == operator.getitem:
        return True
    target: Any = node.target
    is_aten = getattr(target, "namespace", None) == "aten" and not target._schema.is_mutable
    return is_aten and torch.Tag.nondeterministic_seeded not in target.tags


class Constants:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        # For each constant node, the weights that it is computed from.
        self.sources: dict[Node, set[Node]] = {node: {node} for node in graph.weights}
        for node in graph.module.graph.nodes:
            if node.op == "call_function" and is_pure(node) and self.holds(*node.all_input_nodes):
                self.sources[node] = {source for each in node.all_input_nodes for source in self.sources[each]}

    def holds(self, *nodes: Node | None) -> bool:
        return all(node is None or node in self.sources or node in self.graph.weights for node in nodes)

    def value(self, node: Node | None, known: dict[Node, Any] | None = None) -> Any:
        if node is None or node in self.graph.weights:
            return None if node is None else self.graph.weights[node]
        known = {} if known is None else known
        if node not in known:
            arguments, options = torch.fx.node.map_arg((node.args, node.kwargs), lambda each: self.value(each, known))
            target: Any = node.target
            known[node] = target(*arguments, **options)
        return known[node]


def is_view(node: Node) -> bool:
    return bool(getattr(node.target, "is_view", False))


def lift_literals(graph: Graph) -> None:
    """Makes a weight of each tensor that the trace holds as an attribute."""
    for node in graph.module.graph.find_nodes(op="get_attr"):
        if isinstance(value := operator.attrgetter(node.target)(graph.module), torch.Tensor):
            replace(node, graph.add_weight(value))


def is_worth_storing(node: Node, sources: list[torch.Tensor]) -> bool:
    """A view of a weight is not, and nor is a value that is larger than the weights that it is computed from."""
    value = node.meta.get("val")
    if node.op != "call_function" or not isinstance(value, torch.Tensor) or is_view(node) or not sources:
        return False
    is_fixed = all(isinstance(size, int) for size in value.shape)
    return is_fixed and value.numel() * value.element_size() <= sum(each.nbytes for each in sources)


def fold_constants(graph: Graph) -> None:
    constants = Constants(graph)
    # The last nodes come first, so that the ones before them are no longer in use.
    for node in reversed(list(graph.module.graph.nodes)):
        if node.op != "call_function" or node not in constants.sources or node.meta.get("val") is None:
            continue
        if not node.users:
            node.graph.erase_node(node)
        elif is_worth_storing(node, [graph.weights[each] for each in constants.sources[node]]):
            replace(node, graph.add_weight(constants.value(node)))
