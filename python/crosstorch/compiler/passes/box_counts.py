"""The number of boxes that nms keeps.

torchvision tells torch.export that it is at least two. The exported program asserts that, and a branch of the model on
that number has been decided by it. So the assertion must stay, and only an export that assumes nothing accepts fewer.
"""

import operator
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import torch
from torch._library.fake_impl import FakeImplCtx
from torch.fx import GraphModule, Node

from ..graph import calls_in, name_of

aten = torch.ops.aten

NOTE = (
    "this export asserts that nms keeps at least 2 boxes, so a call with fewer fails, as it does in Python; "
    "crosstorch.deploy() exports a module without that assertion"
)


def any_box_count() -> AbstractContextManager[object]:
    """Within this, tracing assumes nothing about that number. The function that it replaces has a minimum of 2."""
    return mock.patch.object(FakeImplCtx, "create_unbacked_symint", FakeImplCtx.new_dynamic_size)


def asserts_two_boxes(node: Node) -> bool:
    condition: Any = node.args[0] if node.target == aten._assert_scalar.default else None
    if not isinstance(condition, Node) or condition.target != operator.ge or condition.args[1] != 2:
        return False
    (count,) = condition.all_input_nodes
    return count.target == aten.sym_size.int and name_of(count.all_input_nodes[0]) == "torchvision.nms"


def box_count_notes(modules: list[GraphModule]) -> list[str]:
    return [NOTE] if any(asserts_two_boxes(node) for module in modules for node in calls_in(module)) else []
