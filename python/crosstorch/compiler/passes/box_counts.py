"""Lets nms keep one box or none.

torchvision tells torch.export that nms keeps at least two boxes, and the exported program asserts that.
"""

import operator
from typing import Any

import torch
from torch.fx import GraphModule, Node

from ..graph import calls_in, graph_modules, name_of
from ..operator_results import nms

aten = torch.ops.aten

NOTE = (
    "torch.export assumed that nms keeps at least 2 boxes. The bundle runs the same steps for fewer, "
    "so an `if` on that count in the model has no effect; use torch.cond for it"
)


def asserts_two_boxes(node: Node) -> bool:
    condition: Any = node.args[0] if node.target == aten._assert_scalar.default else None
    if not isinstance(condition, Node) or condition.target != operator.ge or condition.args[1] != 2:
        return False
    (count,) = condition.all_input_nodes
    return count.target == aten.sym_size.int and name_of(count.all_input_nodes[0]) == "torchvision.nms"


def allow_few_boxes(module: GraphModule) -> list[str]:
    """Changes the exported program itself, so that the check in Python accepts the same inputs. Returns notes."""
    notes = []
    for node in list(calls_in(module)):
        if name_of(node) == "torchvision.nms":
            torch.library.register_fake("torchvision::nms", nms, allow_override=True)
        elif asserts_two_boxes(node):
            node.graph.erase_node(node)
            notes = [NOTE]
    for part in graph_modules(module):
        part.recompile()
    return notes
