"""Conditions on the sizes of a call. Each is a Python expression of the list `s`, which holds all inputs' sizes."""

import ast
import math
import re
from collections.abc import Sequence

import sympy
import torch
from torch.utils._sympy.printers import PythonPrinter

from ..errors import BadInput

INFIX = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.And: "&&",
    ast.Or: "||",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
# runtime/generated/sizes.hpp defines the functions that the standard library lacks.
OPERATOR_FUNCTIONS = {ast.FloorDiv: "floor_divide", ast.Mod: "modulo", ast.Div: "divide", ast.Pow: "power"}
FUNCTIONS = {
    "abs": "std::abs",
    "ceil": "std::ceil",
    "float": "double",
    "floor": "std::floor",
    "int": "std::int64_t",
    "log2": "std::log2",
    "max": "largest",
    "min": "smallest",
    "round": "std::nearbyint",
    "sqrt": "std::sqrt",
    "trunc": "std::trunc",
}


def to_cpp(node: ast.expr) -> str:
    match node:
        case ast.Subscript():
            return ast.unparse(node)
        case ast.Constant(value=bool(value)):
            return str(value).lower()
        case ast.Constant(value=int(value)):
            return f"{value}LL" if value < 2**63 else f"{value}.0"
        case ast.Constant(value=float(value)):
            return repr(value)
        case ast.UnaryOp(op=ast.Not() | ast.USub() as operator, operand=operand):
            return f"({'!' if isinstance(operator, ast.Not) else '-'}{to_cpp(operand)})"
        case ast.BinOp(left, operator, right) if type(operator) in OPERATOR_FUNCTIONS:
            return f"{OPERATOR_FUNCTIONS[type(operator)]}({to_cpp(left)}, {to_cpp(right)})"
        case ast.BinOp(left, operator, right):
            return f"({to_cpp(left)} {INFIX[type(operator)]} {to_cpp(right)})"
        case ast.BoolOp(operator, values):
            return "(" + f" {INFIX[type(operator)]} ".join(map(to_cpp, values)) + ")"
        case ast.Compare(left, operators, rights):
            pairs = zip([left, *rights], operators, rights, strict=False)
            return "(" + " && ".join(f"{to_cpp(a)} {INFIX[type(op)]} {to_cpp(b)}" for a, op, b in pairs) + ")"
        case ast.IfExp(test, body, otherwise):
            return f"({to_cpp(test)} ? {to_cpp(body)} : {to_cpp(otherwise)})"
        case ast.Call(function, arguments):
            name = ast.unparse(function).rpartition(".")[2].lstrip("_").removeprefix("sym_")
            if name in FUNCTIONS:
                return f"{FUNCTIONS[name]}({', '.join(map(to_cpp, arguments))})"
    raise BadInput(
        f"the model puts a condition on its sizes that cannot be compiled: {ast.unparse(node)}",
        "export it with fixed sizes",
    )


class Condition:
    def __init__(self, text: str) -> None:
        tree = ast.parse(text, mode="eval")
        self.text = ast.unparse(tree)
        self.code = compile(tree, "<condition>", "eval")
        self.cpp = to_cpp(tree.body)
        self.positions = sorted({int(each) for each in re.findall(r"\bs\[(\d+)\]", self.text)})
        self.numbers = {int(each) for each in re.findall(r"(?<![\[\d.])\d+", self.text)}

    @staticmethod
    def of(expression: sympy.Basic, positions: dict[sympy.Symbol, int]) -> "Condition":
        names = {str(symbol): f"s[{position}]" for symbol, position in positions.items()}
        text = PythonPrinter().doprint(expression)
        return Condition(re.sub(r"\b[a-z]\d+\b", lambda match: names.get(match[0], match[0]), text))

    def holds(self, sizes: Sequence[int]) -> bool:
        try:
            return bool(eval(self.code, {"s": sizes, "math": math, "torch": torch}))
        except ZeroDivisionError:
            return False

    def describe(self, labels: Sequence[str]) -> str:
        return re.sub(r"\bs\[(\d+)\]", lambda match: labels[int(match[1])], self.text)
