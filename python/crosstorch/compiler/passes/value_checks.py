"""Adds the checks of values that torch's kernels make and that Inductor leaves out in some release."""

import torch
from torch.fx import Node

from ..graph import Graph, arguments_of, call, name_of, value_of

aten = torch.ops.aten

# Inductor may count a negative index of these from the end, where torch raises an error.
INDEX_ARGUMENTS = {
    "aten.embedding": "indices",
    "aten.gather": "index",
    "aten.index_add": "index",
    "aten.index_copy": "index",
    "aten.index_select": "index",
    "aten.scatter": "index",
    "aten.scatter_add": "index",
    "aten.scatter_reduce": "index",
}
DIVISIONS = ("aten.div", "aten.floor_divide", "aten.fmod", "aten.remainder")


# torch calls this operator inside those of linalg. Tracing would drop it in one release, and make it a side effect with
# a further input in another. Only tracing uses the Python dispatcher, so nothing else changes.
@aten._linalg_check_errors.default.py_impl(torch._C.DispatchKey.Autograd)
def check_factorization(codes: torch.Tensor, function: str, *, is_matrix: bool) -> None:
    aten._assert_async.msg((codes == 0).all(), f"{function}: a matrix is singular or not positive-definite")


def require_all(before: Node, condition: Node, message: str) -> None:
    call(before, aten._assert_async.msg, call(before, aten.all.default, condition), message)


def check_index(node: Node, index: Node) -> None:
    require_all(node, call(node, aten.ge.Scalar, index, 0), "index out of bounds: it is negative")
    # No element is read for an empty result, so Inductor checks no index.
    if node.target == aten.index_select.default and any(isinstance(n, int) and n == 0 for n in value_of(node).shape):
        size = call(node, aten.sym_size.int, *node.args[:2])
        require_all(node, call(node, aten.lt.Scalar, index, size), "index out of bounds")


def check_divisor(node: Node, divisor: Node) -> None:
    """The check may run after the division, so a zero is also replaced."""
    is_valid = call(node, aten.ne.Scalar, divisor, 0)
    require_all(node, is_valid, "integer division by zero")
    node.update_arg(1, call(node, aten.where.self, is_valid, divisor, call(node, aten.ones_like.default, divisor)))


def check_values(graph: Graph) -> None:
    for node in graph.nodes:
        name = name_of(node)
        if name in INDEX_ARGUMENTS:
            check_index(node, arguments_of(node)[INDEX_ARGUMENTS[name]])
        elif name in DIVISIONS and isinstance(divisor := node.args[1], Node):
            dtype = value_of(node).dtype
            if isinstance(value_of(divisor), torch.Tensor) and not dtype.is_floating_point and not dtype.is_complex:
                check_divisor(node, divisor)
