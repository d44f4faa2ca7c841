"""Writes tables.cpp, which defines the tables of runtime/src/model/compiled.hpp."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from .conditions import Condition
from .load import Program
from .variants import Coverage, Variant
from .weights import FORMAT, MAGIC, StoredTensor

HEAD = """// Written by crosstorch.
#include "generated/sizes.hpp"
#include "base/element_type.hpp"
#include "model/compiled.hpp"
"""


@dataclass
class Entry:
    program: Program
    coverage: Coverage
    written_inputs: set[int]

    @property
    def output_types(self) -> list[torch.dtype]:
        return next(variant.code.output_types for variant in self.coverage.variants if variant.code)


def namespace_of(entry: int, variant: int) -> str:
    return f"entry{entry}_variant{variant}"


def type_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def quoted(text: str) -> str:
    plain = (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}" for byte in text.encode())
    return '"' + "".join(plain) + '"'


def braces(*items: object) -> str:
    return "{" + ", ".join(str(item).lower() if isinstance(item, bool) else str(item) for item in items) + "}"


def code_of(dtype: torch.dtype) -> str:
    return f"runtime::type_{type_name(dtype)}"


def size_test(conditions: Iterable[Condition]) -> str:
    return f"[](const std::int64_t* s) -> bool {{ return {' && '.join(each.cpp for each in conditions) or 'true'}; }}"


class Tables:
    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.arrays: dict[str, str] = {}

    def array(self, kind: str, items: Iterable[object]) -> str:
        """Defines an array once, and returns an expression for a span of it."""
        text = ",\n    ".join(map(str, items)) if kind[0].isupper() else ", ".join(map(str, items))
        return self.arrays.setdefault(f"constexpr {kind} @[] = {{{text}}};", f"k{len(self.arrays)}") if text else "{}"

    def stored(self, tensor: StoredTensor) -> str:
        layout = (self.array("std::int64_t", each) for each in (tensor.sizes, tensor.strides))
        return braces(quoted(tensor.name), code_of(tensor.dtype), *layout, tensor.offset, tensor.size, tensor.is_state)

    def variant(self, variant: Variant, namespace: str) -> str:
        if not variant.code:
            return braces(size_test(variant.conditions), "nullptr", "{}", quoted(variant.refusal))
        self.declarations.append(f"namespace {namespace} {{ void run(AtenTensorOpaque**, AtenTensorOpaque**); }}")
        tensors = self.array("std::int32_t", variant.code.arguments)
        return braces(size_test(variant.conditions), f"{namespace}::run", tensors, "nullptr")

    def entry(self, index: int, entry: Entry) -> str:
        space = entry.program.sizes
        shapes = (self.array("Dimension", (braces(*each) for each in shape)) for shape in space.shapes(space.ranges))
        inputs = [
            braces(quoted(each.name), code_of(each.dtype), shape, position in entry.written_inputs)
            for position, (each, shape) in enumerate(zip(entry.program.inputs, shapes, strict=True))
        ]
        conditions = [
            braces(size_test([each]), quoted(each.describe(space.labels)), self.array("std::int32_t", each.positions))
            for each in space.conditions
        ]
        variants = [self.variant(each, namespace_of(index, n)) for n, each in enumerate(entry.coverage.variants)]
        return braces(
            quoted(entry.program.name),
            self.array("Input", inputs),
            self.array("std::int32_t", map(code_of, entry.output_types)),
            self.array("Condition", conditions),
            self.array("Variant", variants),
        )


def write_tables(
    tables: Tables, entries: list[Entry], tensors: list[StoredTensor], size: int, digest: bytes, training: str = ""
) -> str:
    """`training` is the initialiser of that table, whose arrays are in `tables`."""
    model = braces(
        tables.array("Entry", [tables.entry(index, entry) for index, entry in enumerate(entries)]),
        tables.array("StoredTensor", [tables.stored(tensor) for tensor in tensors]),
        braces(braces(*MAGIC), FORMAT, size, braces(*digest)),
        tables.array("Training", [training]) if training else "nullptr",
    )
    lines = [HEAD, "namespace crosstorch::generated {", *tables.declarations, "}", "namespace crosstorch::compiled {"]
    lines += ["using namespace generated;", *(text.replace("@", name, 1) for text, name in tables.arrays.items())]
    return "\n".join([*lines, f"constinit const Model kModel = {model};", "}", ""])
