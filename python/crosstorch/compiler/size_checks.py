"""The conditions on sizes that torch's kernels check or branch on, and that its fake tensors leave out."""

from collections.abc import Callable
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

aten = torch.ops.aten


def require(condition: Any, message: str) -> None:
    torch._check(condition, lambda: message)


def decide(condition: Any) -> None:
    """Records which way a condition goes, unless it depends on the data."""
    if not free_unbacked_symbols(condition):
        bool(condition)


def check_assertion(condition: Any, message: str) -> None:
    require(condition, "a size does not meet a condition of the model")


def check_squeeze(tensor: torch.Tensor, dim: Any = None) -> None:
    for each in range(tensor.dim()) if dim is None or tensor.dim() == 0 else [dim] if isinstance(dim, int) else dim:
        decide(tensor.shape[each] == 1)


def check_select(tensor: torch.Tensor, dim: int, index: Any) -> None:
    require(-tensor.shape[dim] <= index, "an index is out of range")
    require(index < tensor.shape[dim], "an index is out of range")


def check_gather(tensor: torch.Tensor, dim: int, index: torch.Tensor, **_: Any) -> None:
    for each in range(min(tensor.dim(), index.dim())):
        if each != dim % tensor.dim() and index.numel() != 0:
            require(index.shape[each] <= tensor.shape[each], "an index tensor is larger than the tensor that it reads")


def check_padding(tensor: torch.Tensor, amounts: list[Any], *_: Any, **__: Any) -> None:
    """Negative amounts are cut off before the positive ones are added."""
    for size, before, after in zip(reversed(tensor.shape), amounts[::2], amounts[1::2], strict=False):
        require(size + torch.sym_min(before, 0) + torch.sym_min(after, 0) >= 0, "padding cuts off more than there is")


CHECKS: dict[Any, Callable[..., None]] = {
    aten._assert_scalar.default: check_assertion,
    aten.squeeze.default: check_squeeze,
    aten.squeeze.dim: check_squeeze,
    aten.squeeze.dims: check_squeeze,
    aten.select.int: check_select,
    aten.gather.default: check_gather,
    aten.pad.default: check_padding,
    aten.constant_pad_nd.default: check_padding,
}


def check_sizes(operator: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    if operator in CHECKS:
        CHECKS[operator](*arguments, **options)
