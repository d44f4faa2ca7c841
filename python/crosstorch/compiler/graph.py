"""A functional graph of ATen calls, and what the passes need to read and to edit one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import GraphModule, Node


@dataclass
class Graph:
    """No call changes a tensor, except for the copies into placeholders at the end."""

    module: GraphModule
    # The placeholders whose values are known and never change.
    weights: dict[Node, torch.Tensor] = field(default_factory=dict)
    # Whether the calls are already in the order that needs the least memory.
    keeps_order: bool = False

    @property
    def nodes(self) -> list[Node]:
        """A list of the calls, including those in the branches and loops."""
        return list(calls_in(self.module))

    @property
    def outputs(self) -> Any:
        return self.module.graph.output_node().args[0]

    def add_weight(self, value: torch.Tensor) -> Node:
        # A part of a larger tensor is copied out, so that the rest of that is not stored with it.
        value = value.clone() if value.storage_offset() or not is_dense(value) else value
        graph = self.module.graph
        first = next(iter(graph.nodes))
        with graph.inserting_before(first):
            node = graph.placeholder(f"weight_{len(self.weights)}")
        node.meta["val"] = fake_like(value, fake_mode_of(graph))
        self.weights[node] = value
        return node

    def remove_unused(self) -> None:
        for part in graph_modules(self.module):
            part.graph.eliminate_dead_code()
        for node in self.module.graph.find_nodes(op="placeholder"):
            if node in self.weights and not node.users:
                self.module.graph.erase_node(node)
        for part in graph_modules(self.module):
            part.recompile()


def is_dense(tensor: torch.Tensor) -> bool:
    strides = tensor.stride()
    return tensor.permute(sorted(range(tensor.dim()), key=strides.__getitem__, reverse=True)).is_contiguous()


def fake_like(tensor: torch.Tensor, mode: Any) -> torch.Tensor:
    with mode:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype)


def graph_modules(module: torch.nn.Module) -> list[GraphModule]:
    return [part for part in module.modules() if isinstance(part, GraphModule)]


def calls_in(module: torch.nn.Module) -> Iterator[Node]:
    return (node for part in graph_modules(module) for node in part.graph.nodes if node.op == "call_function")


def arguments_of(node: Node) -> dict[str, Any]:
    """All arguments of an operator's call by name, in the order of its schema, with the defaults filled in."""
    target: Any = node.target
    given = dict(zip((each.name for each in target._schema.arguments), node.args, strict=False)) | dict(node.kwargs)
    return {each.name: given.get(each.name, each.default_value) for each in target._schema.arguments}


def name_of(node: Node) -> str:
    """The operator without its overload, as in "aten.add"."""
    return str(getattr(node.target, "overloadpacket", ""))


def only_user(node: Node) -> Node | None:
    return next(iter(node.users)) if len(node.users) == 1 else None


def value_of(node: Any) -> Any:
    """The fake tensor that describes the node's result."""
    return node.meta["val"]


def call(before: Node, target: Any, *arguments: Any, **options: Any) -> Node:
    """Inserts a call, and works out its result."""
    with before.graph.inserting_before(before):
        node = before.graph.call_function(target, arguments, options)
    values, named = torch.fx.node.map_arg((arguments, options), value_of)
    with fake_mode_of(before.graph), torch._dispatch.python.enable_python_dispatcher():
        node.meta["val"] = target(*values, **named)
    node.meta["stack_trace"] = before.meta.get("stack_trace")
    return node


def fake_mode_of(graph: torch.fx.Graph) -> Any:
    return next(node.meta["val"].fake_mode for node in graph.nodes if isinstance(node.meta.get("val"), torch.Tensor))


def replace(old: Node, new: Node) -> None:
    old.replace_all_uses_with(new)
    # An operator that can draw random numbers, as attention can, would not be removed as dead code.
    old.graph.erase_node(old)


def source_line(node: Node) -> str:
    """The innermost line of the model's own code that led to the node, as in "net.py:12"."""
    frames = re.findall(r'File "([^"]+)", line (\d+)', node.meta.get("stack_trace") or "")
    lines = [f"{file.rpartition('/')[2]}:{line}" for file, line in frames if "/torch/" not in file]
    return lines[-1] if lines else ""
