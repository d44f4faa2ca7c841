"""The operators of the runtime, as runtime/operators.toml lists them."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..training.results import TRAINING_RESULTS
from .quantized_results import QUANTIZED_RESULTS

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


def fused_convolution(
    input: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    *_: object,
) -> torch.Tensor:
    result = torch.convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding, groups)
    batch, channels, height, width = result.shape
    return result.new_empty((batch, height, width, channels)).permute(0, 3, 1, 2)


def residual_convolution(*arguments: Any) -> torch.Tensor:
    addend: torch.Tensor = arguments[6]
    return addend.new_empty(addend.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)


def fused_linear(input: torch.Tensor, weight: torch.Tensor, *_: object) -> torch.Tensor:
    return input.new_empty((*input.shape[:-1], weight.shape[0]))


def fused_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *_: object) -> torch.Tensor:
    batch, heads, tokens, _channels = query.shape
    return query.new_empty((batch, tokens, heads, value.shape[3])).transpose(1, 2)


def argsort_rows(input: torch.Tensor, *_: object) -> torch.Tensor:
    return input.new_empty(input.shape, dtype=torch.int64)


def topk_rows(input: torch.Tensor, k: int, *_: object) -> torch.Tensor:
    return input.new_empty((*input.shape[:-1], k), dtype=torch.int64)


def search_rows(sorted: torch.Tensor, values: torch.Tensor, *_: object) -> torch.Tensor:
    return values.new_empty(values.shape, dtype=torch.int64)


def like_input(input: torch.Tensor, *_: object) -> torch.Tensor:
    return input.new_empty(input.shape)


def nonzero_indices(mask: torch.Tensor) -> torch.Tensor:
    return mask.new_empty((torch.library.get_ctx().new_dynamic_size(), mask.dim()), dtype=torch.int64)


def nms(boxes: torch.Tensor, *_: object) -> torch.Tensor:
    return boxes.new_empty((torch.library.get_ctx().new_dynamic_size(),), dtype=torch.int64)


def roi_align(
    input: torch.Tensor, regions: torch.Tensor, scale: float, height: int, width: int, *_: object
) -> torch.Tensor:
    return input.new_empty((regions.shape[0], height, width, input.shape[1])).permute(0, 3, 1, 2)


def resize_antialiased(input: torch.Tensor, size: int, *_: object) -> torch.Tensor:
    return input.new_empty((input.shape[0], size, input.shape[2]))


# These give the shape and the strides of each result.
RESULTS: dict[str, Callable[..., torch.Tensor]] = {
    **TRAINING_RESULTS,
    "fused_convolution": fused_convolution,
    "residual_convolution": residual_convolution,
    "fused_linear": fused_linear,
    "fused_attention": fused_attention,
    "argsort_rows": argsort_rows,
    "topk_rows": topk_rows,
    "search_rows": search_rows,
    "scan_rows": like_input,
    "scatter_rows": like_input,
    "nonzero_indices": nonzero_indices,
    "nms": nms,
    "roi_align": roi_align,
    "resize_antialiased": resize_antialiased,
    "fourier_transform": like_input,
    **QUANTIZED_RESULTS,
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
            result[operator] = [f"AOTITorchError {function}({', '.join(types)}, {HANDLE}*)"]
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
    if not hasattr(getattr(torch.ops, space), short):
        torch.library.define(f"{space}::{short}", schema, tags=[torch.Tag.needs_exact_strides])
        torch.library.register_fake(f"{space}::{short}", RESULTS[short])
    return getattr(getattr(torch.ops, space), short).default
