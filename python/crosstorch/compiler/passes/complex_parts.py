"""Replaces each complex tensor with two real ones, because Inductor generates no code for complex numbers."""

import functools
import operator
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.utils import _pytree as pytree

from ..graph import Graph, call, replace, value_of
from .complex_math import Parts
from .complex_rules import RULES
from .decompose import inline

aten = torch.ops.aten

SPLITS = (aten.split.Tensor, aten.split_with_sizes.default, aten.unbind.int)


def is_complex(node: Node) -> bool:
    value = node.meta.get("val")
    return isinstance(value, Tensor) and value.is_complex()


def apply_rule(rule: Any, dtype: torch.dtype, arguments: Any, options: Any) -> Any:
    result = rule(*arguments, **options)
    if not dtype.is_complex:
        return result.to(dtype)
    return [each.to(dtype.to_real()) for each in aten.broadcast_tensors(list(result))]


def joined(real: Tensor, imag: Tensor) -> Tensor:
    return torch.view_as_complex(torch.stack([real, imag], -1).contiguous())


class Splitter:
    """An input, an output and a call without a rule keep their complex tensors, as views of pairs of real numbers."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.parts: dict[Node, Parts] = {}
        self.replaced: set[Node] = set()

    def parts_of(self, before: Node, node: Node) -> Any:
        if is_complex(node) and node not in self.parts:
            if node in self.graph.weights:
                value = self.graph.weights[node].resolve_conj()
                self.parts[node] = Parts(self.graph.add_weight(value.real), self.graph.add_weight(value.imag))
            else:
                self.parts[node] = Parts(*inline(before, lambda each: torch.view_as_real(each).unbind(-1), node))
        return self.parts.get(node, node)

    def rewrite(self, node: Node) -> None:
        first = node.all_input_nodes[0] if node.all_input_nodes else node
        if node.target == aten.sym_size.int:
            node.update_arg(0, self.parts_of(node, first).real)
        elif node.target == aten._assert_tensor_metadata.default:
            node.graph.erase_node(node)
        elif node.target in SPLITS:
            pieces = [
                call(node, node.target, each, *node.args[1:], **node.kwargs) for each in self.parts_of(node, first)
            ]
            for user in node.users:
                self.parts[user] = Parts(*(call(user, operator.getitem, each, user.args[1]) for each in pieces))
                self.replaced.add(user)
        elif node.target in RULES:
            self.apply(node, RULES[node.target])
        else:
            self.join_arguments(node)

    def apply(self, node: Node, rule: Any) -> None:
        given: Any = torch.fx.node.map_arg((node.args, node.kwargs), functools.partial(self.parts_of, node))
        result = inline(node, functools.partial(apply_rule, rule, value_of(node).dtype), *given)
        if is_complex(node):
            self.parts[node] = Parts(*result)
            self.replaced.add(node)
        else:
            replace(node, result)

    def join_arguments(self, node: Node) -> None:
        for argument in node.all_input_nodes:
            if argument in self.replaced:
                node.replace_input_with(argument, inline(node, joined, *self.parts[argument]))


def split_complex_tensors(graph: Graph) -> None:
    nodes = [node for node in graph.module.graph.nodes if any(map(is_complex, [node, *node.all_input_nodes]))]
    values = pytree.tree_leaves([node.meta.get("val") for node in nodes])
    # The runtime has no such element type, so the calls are reported as missing.
    if any(getattr(each, "dtype", None) == torch.complex32 for each in values):
        return
    splitter = Splitter(graph)
    for node in nodes:
        splitter.rewrite(node)
    graph.remove_unused()
