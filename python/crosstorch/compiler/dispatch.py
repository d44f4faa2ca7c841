"""Writes a call of an operator that libtorch has no C function for. runtime/libtorch/dispatch.hpp declares the callee.

AOTInductor would call a proxy object, which only libtorch's package loader can create.
"""

import math
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch.utils import _pytree as pytree

from ..errors import BadInput

ENUMERATIONS = {
    torch.dtype: "codegen_dtype",
    torch.layout: "codegen_layout",
    torch.memory_format: "codegen_memory_format",
}


def double(value: float) -> str:
    return value.hex() if math.isfinite(value) else f"double({str(value).upper().replace('INF', 'INFINITY')})"


def value_code(wrapper: Any, value: Any) -> str:
    """`wrapper` is Inductor's writer of the C++ code."""
    if value is None or isinstance(value, bool):
        return {None: "", False: "false", True: "true"}[value]
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"'
    if isinstance(value, float):
        return double(value)
    if isinstance(value, complex):
        return f"std::complex<double>({double(value.real)}, {double(value.imag)})"
    if isinstance(value, torch.device):
        return "crosstorch::runtime::CpuDevice{}"
    if isinstance(value, list | tuple):
        return list_code(wrapper, value)
    if type(value) in ENUMERATIONS:
        return f"int64_t({getattr(wrapper, ENUMERATIONS[type(value)])(value)})"
    # A symbolic size comes as an expression, or inside an object of Inductor.
    value = sympy.Integer(value) if isinstance(value, int) else getattr(value, "expr", value)
    if isinstance(value, sympy.Expr):
        return f"{'int64_t' if value.is_integer else 'double'}({wrapper.codegen_sizevar(value)})"
    return f"AtenTensorHandle({value.codegen_reference()})"


def list_code(wrapper: Any, values: Sequence[Any]) -> str:
    items = (f"crosstorch::runtime::OperatorArgument{{{value_code(wrapper, each)}}}" for each in values)
    return f"std::vector<crosstorch::runtime::OperatorArgument>{{{', '.join(items)}}}"


def write_call(wrapper: Any, operator: Any, arguments: Sequence[Any], names: Any, outputs: Sequence[Any]) -> None:
    """`names` has the variable of each result, or None for one that is not in use."""
    names = pytree.tree_leaves(names)
    if not isinstance(operator, torch._ops.OpOverload) or any(name and not name.isidentifier() for name in names):
        raise BadInput(f"a compiled model cannot call the operator {operator}", "express it with other operators")
    # A result that is an argument, changed in place, has its variable already.
    changed = {name for each in pytree.tree_leaves(outputs) if each for name in each.get_mutation_names()}
    handles = [f"{name}_handle" if name and name not in changed else None for name in names]
    wrapper.writelines([f"AtenTensorHandle {handle};" for handle in handles if handle])
    schema, results = operator._schema, ", ".join(f"&{handle}" if handle else "nullptr" for handle in handles)
    given = list_code(wrapper, arguments)
    wrapper.writeline(
        f'crosstorch::runtime::call_operator("{schema.name}", "{schema.overload_name}", {given}, {{{results}}});'
    )
    wrapper.writelines(
        [f"RAIIAtenTensorHandle {n}({handle});" for n, handle in zip(names, handles, strict=True) if handle]
    )
