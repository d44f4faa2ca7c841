"""Lets nms keep one box or none.

torchvision tells torch.export that nms keeps at least two boxes, and the exported program asserts that.
"""

import operator
from typing import Any

import torch
from torch.fx import GraphModule, Node

from ..graph import calls_in, graph_modules, name_of
from ..operators import nms

aten = torch.ops.aten


def asserts_two_boxes(node: Node) -> bool:
    condition: Any = node.args[0] if node.target == aten._assert_scalar.default else None
    if not isinstance(condition, Node) or condition.target != operator.ge or condition.args[1] != 2:
        return False
    (count,) = condition.all_input_nodes
    return count.target == aten.sym_size.int and name_of(count.all_input_nodes[0]) == "torchvision.nms"


def allow_few_boxes(module: GraphModule) -> None:
    """Changes the exported program itself, so that the check in Python accepts the same inputs as the bundle."""
    for node in list(calls_in(module)):
        if name_of(node) == "torchvision.nms":
            torch.library.register_fake("torchvision::nms", nms, allow_override=True)
        elif asserts_two_boxes(node):
            node.graph.erase_node(node)
    for part in graph_modules(module):
        part.recompile()
