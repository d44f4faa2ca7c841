"""The sizes that an exported program declares for its inputs: their ranges, their relations and the export's guards."""

import ast
import itertools
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy
import torch
from torch.utils import _pytree as pytree

from ..errors import BadInput
from .conditions import Condition

# The sizes of all dimensions of all inputs, in order.
Sizes = tuple[int, ...]

UNBOUNDED = 2**63 - 1
# No size above this is tried. Such an input needs more memory than a board has.
LARGEST_TRIED = 2**24
CONSECUTIVE_SIZES = 130
RANDOM_COMBINATIONS = 3000


@dataclass
class Symbol:
    """A free size. Each dimension in `uses` is scale * value + offset."""

    example: int
    lowest: int
    highest: int
    uses: dict[int, tuple[int, int]] = field(default_factory=dict)


class GuardRewriter(ast.NodeTransformer):
    """Replaces each reference to an argument in an export's guard, such as L['x'].size()[0], by its place in `s`."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self.arguments = arguments

    def resolve(self, node: ast.expr) -> Any:
        match node:
            case ast.Subscript(ast.Name("L"), ast.Constant(str(name))):
                # An unknown name is that of the model's **kwargs.
                return self.arguments.get(name, self.arguments["kwargs"])
            case ast.Subscript(value, key):
                return self.resolve(value)[ast.literal_eval(key)]
            case ast.Call(ast.Attribute(value, "size"), []):
                return self.resolve(value)
            case ast.Attribute(value, name):
                return self.resolve(value)[name]
        raise KeyError(ast.unparse(node))

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Subscript | ast.Attribute) and ast.unparse(node).startswith("L["):
            return ast.parse(str(self.resolve(node)), mode="eval").body
        return self.generic_visit(node)


def named_arguments(exported: Any, leaves: list[Any]) -> dict[str, Any]:
    positional, keywords = pytree.tree_unflatten(leaves, exported.call_spec.in_spec)
    names = exported.module_call_graph[0].signature.forward_arg_names or []
    arguments: dict[str, Any] = dict(zip(names, positional, strict=False)) | keywords
    # Export names the items of *rest as rest_0, rest_1 and so on.
    for name, value in list(arguments.items()):
        if match := re.fullmatch(r"(\w+)_(\d+)", name):
            items = arguments.setdefault(match[1], {})
            if isinstance(items, dict):
                items[int(match[2])] = value
    return {"args": positional, "kwargs": keywords, "flat_args": leaves} | arguments


class SizeSpace:
    def __init__(self, exported: Any, arguments: dict[str, Any]) -> None:
        self.ranks: list[int] = []
        self.labels: list[str] = []
        self.ranges: list[tuple[int, int]] = []
        self.example: Sizes = ()
        self.symbols: dict[sympy.Symbol, Symbol] = {}
        self.computed: dict[int, sympy.Expr] = {}
        self.conditions: list[Condition] = []
        leaves = []
        for name, value in arguments.items():
            if isinstance(value, torch.Tensor):
                self.ranks.append(value.dim())
                value = [self.add_dimension(f"{name}.shape[{dim}]", size) for dim, size in enumerate(value.shape)]
            leaves.append(value)
        self.relate_computed_dimensions()
        for guard in exported._guards_code if self.symbols else []:
            try:
                tree = GuardRewriter(named_arguments(exported, leaves)).visit(ast.parse(guard, mode="eval"))
            except (KeyError, IndexError, TypeError):
                raise BadInput(
                    f"the export's guard {guard} refers to an argument in a way that deploy cannot follow",
                    "pass the tensors to the model directly, or in tuples, lists, dictionaries or dataclasses",
                ) from None
            self.add_condition(ast.unparse(tree))

    def add_condition(self, text: str) -> None:
        condition = Condition(text)
        if condition.positions and all(condition.text != each.text for each in self.conditions):
            self.conditions.append(condition)

    def add_dimension(self, label: str, size: Any) -> str:
        position = len(self.labels)
        self.labels.append(label)
        if isinstance(size, int) or size.node.expr.is_number:
            self.ranges.append((int(size), int(size)))
            self.example += (int(size),)
            return f"s[{position}]"
        expression = size.node.expr
        name = next(iter(expression.free_symbols))
        scale, offset = expression.coeff(name, 1), expression.subs(name, 0)
        if not (scale.is_Integer and offset.is_Integer and sympy.expand(expression - scale * name - offset) == 0):
            return self.add_computed_dimension(size)
        scale, offset = int(scale), int(offset)
        bounds = size.node.shape_env.bound_sympy(expression)
        # Python does not enforce a lower bound of 2 or less, which export also records for a size without a bound.
        self.ranges.append((int(bounds.lower) if bounds.lower > 2 else 0, int(min(bounds.upper, UNBOUNDED))))
        self.example += (int(size.node.hint),)
        low, high = self.ranges[-1]
        lowest, highest = max(0, -((offset - low) // scale)), (high - offset) // scale
        symbol = self.symbols.setdefault(name, Symbol((self.example[-1] - offset) // scale, lowest, highest))
        symbol.lowest, symbol.highest = max(symbol.lowest, lowest), min(symbol.highest, highest)
        self.relate(position, scale, offset, symbol)
        symbol.uses[position] = scale, offset
        return f"s[{position}]"

    def add_computed_dimension(self, size: Any) -> str:
        """Adds a size such as the sum of two others."""
        position = len(self.labels) - 1
        self.ranges.append((0, UNBOUNDED))
        self.example += (int(size.node.hint),)
        self.computed[position] = size.node.expr
        return f"s[{position}]"

    def relate_computed_dimensions(self) -> None:
        plain = {
            name: place for name, each in self.symbols.items() for place, use in each.uses.items() if use == (1, 0)
        }
        for position, expression in self.computed.items():
            if not expression.free_symbols <= plain.keys():
                raise BadInput(
                    f"{self.labels[position]} is computed from a size that no input has",
                    "export it with a size of the form a * n + b",
                )
            self.add_condition(f"s[{position}] == {Condition.of(expression, plain).text}")

    def relate(self, position: int, scale: int, offset: int, symbol: Symbol) -> None:
        size, a, b = sympy.Symbol(f"s[{position}]"), sympy.Integer(scale), sympy.Integer(offset)
        if symbol.uses:
            first, (first_scale, first_offset) = next(iter(symbol.uses.items()))
            other = sympy.Symbol(f"s[{first}]") - first_offset
            self.add_condition(f"{first_scale * (size - b)} == {a * other}")
        elif scale != 1:
            self.add_condition(f"s[{position}] % {scale} == {offset % scale}")

    def accepts(self, sizes: Sizes) -> bool:
        in_range = all(low <= size <= high for size, (low, high) in zip(sizes, self.ranges, strict=True))
        return in_range and all(condition.holds(sizes) for condition in self.conditions)

    def shapes(self, sizes: Sequence[Any]) -> list[list[Any]]:
        remaining = iter(sizes)
        return [list(itertools.islice(remaining, rank)) for rank in self.ranks]

    def dynamic_positions(self) -> list[int]:
        return [position for position, (low, high) in enumerate(self.ranges) if low != high]

    def describe(self, sizes: Sizes, positions: Iterable[int]) -> str:
        return ", ".join(f"{self.labels[position]} = {sizes[position]}" for position in positions)

    def sizes_at(self, values: Sequence[int]) -> Sizes:
        """The sizes for a value of each symbol."""
        sizes = list(self.example)
        for symbol, value in zip(self.symbols.values(), values, strict=True):
            for position, (scale, offset) in symbol.uses.items():
                sizes[position] = scale * value + offset
        for position, expression in self.computed.items():
            sizes[position] = int(expression.xreplace(dict(zip(self.symbols, map(sympy.Integer, values), strict=True))))
        return tuple(sizes)

    def samples(self, conditions: Iterable[Condition] = ()) -> Iterator[Sizes]:
        """Accepted sizes: the small ones, the bounds, and those near the example or near a number in a condition."""
        numbers = {number for condition in (*self.conditions, *conditions) for number in condition.numbers}
        choices = [values_to_try(symbol, numbers) for symbol in self.symbols.values()]
        example = [symbol.example for symbol in self.symbols.values()]
        points = [
            [*example[:index], value, *example[index + 1 :]] for index, each in enumerate(choices) for value in each
        ]
        points += [[value] * len(choices) for value in sorted({value for each in choices for value in each})]
        generator = random.Random(0)
        for _ in range(RANDOM_COMBINATIONS if len(choices) > 1 else 0):
            points.append([generator.choice(generator.choice([each, sorted(each)[:4]])) for each in choices])
        return filter(self.accepts, dict.fromkeys(map(self.sizes_at, [example, *points])))


def values_to_try(symbol: Symbol, numbers: set[int]) -> list[int]:
    """The values nearest to the example come first."""
    values = {
        *range(symbol.lowest, symbol.lowest + CONSECUTIVE_SIZES),
        *range(symbol.example - 33, symbol.example + 34),
    }
    for number in {symbol.highest, *numbers, *(2**power for power in range(LARGEST_TRIED.bit_length()))}:
        values.update((number - 1, number, number + 1))
    allowed = range(symbol.lowest, min(symbol.highest, max(LARGEST_TRIED, symbol.example)) + 1)
    return sorted(
        (value for value in values if value in allowed), key=lambda value: (abs(value - symbol.example), value)
    )
