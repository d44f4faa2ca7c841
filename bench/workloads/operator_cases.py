"""The cases of bench/operators.py: PyTorch's OpInfo samples, and samples for the operators that have no OpInfo."""

import functools
import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from operator_samples import core_samples, torchvision_samples
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

MOST_CANDIDATES = 60

# The results of these are not determined. Each function keeps what is.
UNINITIALISED = ("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided")
DETERMINED: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(UNINITIALISED, torch.zeros_like),
    "linalg.eigh": lambda result: (result[0], result[1].abs(), result[1] * result[0][..., None, :] @ result[1].mT),
    "linalg.svd": lambda result: of_svd(*result),
    "svd": lambda result: of_svd(result[0], result[1], result[2].mT),
    "svd_lowrank": lambda result: of_svd(result[0], result[1], result[2].mT),
    "pca_lowrank": lambda result: of_svd(result[0], result[1], result[2].mT),
}


def of_svd(left: torch.Tensor, values: torch.Tensor, right: torch.Tensor) -> Any:
    count = values.shape[-1]
    return values, left[..., :count] * values[..., None, :] @ right[..., :count, :], left.mT @ left, right @ right.mT


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.operators: set[str] = set()

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        self.operators.add(str(operator))
        return operator(*arguments, **(options or {}))


class Sample:
    """One call. Its tensors become inputs of the model, and its other arguments constants."""

    def __init__(self, function: Callable[..., Any], arguments: Any, options: Any) -> None:
        self.function = function
        self.leaves, self.structure = pytree.tree_flatten((arguments, options), lambda each: type(each) is torch.Size)
        self.inputs = [each.detach().clone() for each in self.leaves if isinstance(each, torch.Tensor)]
        inputs = self.copies()
        with Recorder() as recorder:
            self.expected = self.call(iter(inputs))
        self.operators = recorder.operators

    def copies(self) -> list[torch.Tensor]:
        return [each.clone(memory_format=torch.contiguous_format) for each in self.inputs]

    def call(self, tensors: Iterator[torch.Tensor]) -> list[Any]:
        leaves = [next(tensors) if isinstance(each, torch.Tensor) else each for each in self.leaves]
        arguments, options = pytree.tree_unflatten(leaves, self.structure)
        return [each for each in pytree.tree_leaves(self.function(*arguments, **options)) if each is not None]

    def is_trivial(self) -> bool:
        return any(each.numel() < 2 for each in self.inputs[:1]) or any(each.numel() == 0 for each in self.inputs)


@dataclass
class Case:
    name: str
    group: str  # "float32", "torchvision", or "other" for one that has no float32 OpInfo.
    function: Callable[..., Any]
    calls: Callable[[], Iterable[tuple[Any, Any]]] = field(repr=False)

    def samples(self) -> list[Sample]:
        """Those that run in Python, in a seeded order with the scalar and empty ones last."""
        torch.manual_seed(0)
        result = []
        for arguments, options in itertools.islice(self.calls(), MOST_CANDIDATES):
            try:
                result.append(Sample(self.function, arguments, options))
            except (RuntimeError, AssertionError):
                continue
        random.Random(self.name).shuffle(result)
        return sorted(result, key=Sample.is_trivial)


def calls_of(info: Any, dtype: torch.dtype) -> Iterator[tuple[Any, Any]]:
    return (((each.input, *each.args), each.kwargs) for each in info.sample_inputs("cpu", dtype))


def determined(info: Any, *arguments: Any, **options: Any) -> Any:
    return DETERMINED.get(info.name, lambda result: result)(info(*arguments, **options))


def all_cases() -> list[Case]:
    cases = []
    for info in op_db:
        types = [each for each in (torch.float32, torch.int64, torch.complex64) if info.supports_dtype(each, "cpu")]
        if types:
            group = "float32" if types[0] == torch.float32 else "other"
            calls = functools.partial(calls_of, info, types[0])
            cases.append(Case(info.full_name, group, functools.partial(determined, info), calls))
    torch.manual_seed(0)
    for group, samples in (("other", core_samples()), ("torchvision", torchvision_samples())):
        for name, (function, *arguments) in samples.items():
            cases.append(Case(name, group, function, functools.partial(list, [(arguments, {})])))
    return cases


def core_operators() -> list[str]:
    names = (name[6:].partition(".") for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::"))
    operators = (getattr(getattr(torch.ops.aten, name), overload or "default") for name, _, overload in names)
    return sorted(str(each) for each in operators if torch.Tag.core in each.tags)
