"""The operators of the runtime, as runtime/operators.toml lists them."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..errors import Unsupported
from .operator_results import RESULTS
from .random_words import random_words

HANDLE = "AtenTensorHandle"
C_TYPES = {
    "Tensor": HANDLE,
    "Optional[Tensor]": f"{HANDLE}*",
    "List[int]": "const int64_t*, int64_t",
    "int": "int64_t",
    "bool": "int32_t",
    "float": "double",
    "str": "const char*",
}


class Operators:
    def __init__(self, table: dict[str, Any]) -> None:
        self.rows: dict[str, dict[str, Any]] = table["operators"]
        self.activations: dict[str, str] = {operator: name for name, operator in table["activations"].items()}
        self.declarations = {define(name, row["schema"]): name for name, row in self.rows.items() if "schema" in row}

    def c_declarations(self) -> dict[Any, list[str]]:
        """The C function of each of the runtime's own operators."""
        result = {}
        for operator, name in self.declarations.items():
            types = [C_TYPES[str(argument.type)] for argument in operator._schema.arguments]
            function = f"aoti_torch_cpu_{name.partition('.')[2]}"
            types += [f"{HANDLE}*"] * len(operator._schema.returns)
            result[operator] = [f"AOTITorchError {function}({', '.join(types)})"]
        return result

    def lacks(self, name: str, dtypes: Sequence[torch.dtype]) -> str | None:
        """What is missing for a call of this operator on tensors of these types, if anything."""
        if name not in self.rows:
            return name
        kinds = [str(each).removeprefix("torch.") for each in dtypes]
        other = [kind for kind in kinds if kind not in self.rows[name].get("types", kinds)]
        return f"{name} in {other[0]}" if other else None


def define(name: str, schema: str) -> Any:
    space, _, short = name.partition(".")
    if name == str(random_words.overloadpacket):
        return random_words
    if not hasattr(getattr(torch.ops, space), short):
        torch.library.define(f"{space}::{short}", schema, tags=[torch.Tag.needs_exact_strides])
        torch.library.register_fake(f"{space}::{short}", RESULTS[short])
    return getattr(getattr(torch.ops, space), short).default


def compile_each(compile: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
    """Works like map. If entry points lack operators, it goes on and then names those of all."""
    results = []
    missing: dict[str, str] = {}
    for arguments in zip(*columns, strict=True):
        try:
            results.append(compile(*arguments))
        except Unsupported as error:
            missing = error.missing | missing
    if missing:
        raise Unsupported(dict(sorted(missing.items())))
    return results
