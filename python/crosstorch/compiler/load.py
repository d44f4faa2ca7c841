"""An exported program as a function of plain tensors: first those that it stores, and then the user's inputs."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from ..errors import BadInput
from .archive import open_archive
from .graph import arguments_of, calls_in, graph_modules, is_dense
from .random_numbers import STATE_NAME, draws_random_numbers, own_generator
from .sizes import SizeSpace

STORED_KINDS = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)
INNER_TENSOR = "export.access_subclass_inner_tensor.default"
SCALAR_TYPES = (
    (bool | torch.SymBool, torch.bool),
    (int | torch.SymInt, torch.int64),
    (float | torch.SymFloat, torch.float64),
)


@dataclass
class Stored:
    """A parameter, a buffer or a tensor attribute. Tied ones are a single tensor with several names."""

    names: list[str]
    value: torch.Tensor


@dataclass
class Member:
    """One name of a stored tensor, and the node of the graph that has it."""

    node: str
    name: str
    tensor: torch.Tensor


@dataclass
class Input:
    name: str
    dtype: torch.dtype


def layout_of(tensor: torch.Tensor) -> tuple[Any, ...]:
    return tuple(tensor.shape), tensor.stride(), tensor.storage_offset()


def as_tensor(value: Any) -> torch.Tensor:
    for kind, dtype in SCALAR_TYPES:
        if isinstance(value, kind):
            return torch.scalar_tensor(value, dtype=dtype)
    if not isinstance(value, torch.Tensor):
        raise BadInput(f"the model returns a {type(value).__name__}", "return tensors, or containers of tensors")
    return value


def make_sorting_stable(module: torch.fx.GraphModule) -> None:
    """torch leaves the order of ties open. Fixing it gives Python and every bundle the same indices."""
    aten = torch.ops.aten
    stable: dict[object, Any] = {aten.sort.default: aten.sort.stable, aten.argsort.default: aten.argsort.stable}
    for node in calls_in(module):
        if node.target in stable:
            options = arguments_of(node)
            node.target, node.args = stable[node.target], (options.pop("self"),)
            node.kwargs = options | {"stable": True}
    for part in graph_modules(module):
        part.recompile()


class Program:
    def __init__(self, name: str, exported: Any, examples: Sequence[torch.Tensor] = ()) -> None:
        self.name = name
        self.module: torch.fx.GraphModule = exported.graph_module
        make_sorting_stable(self.module)
        self.signature = exported.graph_signature
        self.stored: list[Stored] = []
        self.inputs: list[Input] = []
        # For each placeholder of the module, the function that takes its value from the tensors of a call.
        self.readers: dict[str, Callable[[Sequence[torch.Tensor]], Any]] = {}
        self.collect_stored(exported)
        if draws_random_numbers(self.module):
            self.stored.append(Stored([STATE_NAME], torch.zeros(2, dtype=torch.int64)))
        arguments = self.collect_inputs()
        self.sizes = SizeSpace(exported, arguments)
        self.examples = list(examples) if len(examples) == len(self.inputs) else None

    @staticmethod
    def load(name: str, file: Path) -> "Program":
        return Program(name, *open_archive(file))

    def collect_stored(self, exported: Any) -> None:
        """Tensors that share memory become one stored tensor, so that a write to one is seen by the others."""
        values = exported.constants | exported.state_dict
        placeholders = {node.name: node for node in self.module.graph.find_nodes(op="placeholder")}
        groups: dict[object, list[Member]] = {}
        for spec in self.signature.input_specs:
            if spec.kind in STORED_KINDS:
                for member in self.members_of(placeholders[spec.arg.name], spec.target, values[spec.target]):
                    key = member.tensor.untyped_storage().data_ptr() or member.name, member.tensor.dtype
                    groups.setdefault(key, []).append(member)
            elif spec.kind != InputKind.USER_INPUT:
                raise BadInput(f"the model holds the object {spec.arg.name}, which is no tensor", "export it without")
        for members in groups.values():
            self.add_stored(members)
        self.module.recompile()

    def members_of(self, node: torch.fx.Node, name: str, tensor: torch.Tensor) -> list[Member]:
        """The tensor itself. For a subclass, as torchao has them, it is the inner tensors that the graph reads."""
        if is_traceable_wrapper_subclass(tensor) and all(str(each.target) == INNER_TENSOR for each in node.users):
            members, users = [], list(node.users)
            for user in users:
                part = str(user.args[1])
                user.target, user.args = operator.getitem, (node, user.name)
                members += self.members_of(user, f"{name}.{part}", getattr(tensor, part))
            self.readers[node.name] = lambda tensors: {each.name: self.readers[each.name](tensors) for each in users}
            return members
        tensor = tensor.detach()
        if type(tensor) is not torch.Tensor or tensor.layout != torch.strided:
            raise BadInput(
                f"the tensor {name} is a {type(tensor).__name__} with the layout {tensor.layout}",
                "store it as a plain dense tensor; for torchao, call unwrap_tensor_subclass before exporting",
            )
        return [Member(node.name, name, tensor)]

    def add_stored(self, members: list[Member]) -> None:
        index, value = len(self.stored), members[0].tensor
        is_one_view = len({layout_of(each.tensor) for each in members}) == 1 and is_dense(value)
        if not is_one_view:
            value = value.as_strided([value.untyped_storage().nbytes() // value.element_size()], [1], 0)
        elif value.storage_offset():
            value = value.clone()
        self.stored.append(Stored([each.name for each in members], value))
        for each in members:
            self.readers[each.node] = reader(index, None if is_one_view else layout_of(each.tensor))

    def collect_inputs(self) -> dict[str, Any]:
        """Returns the flattened arguments by name: a fake tensor for each tensor, and a value for anything else."""
        recorded = {node.name: node.meta.get("val") for node in self.module.graph.find_nodes(op="placeholder")}
        arguments = {}
        for spec in self.signature.input_specs:
            if spec.kind != InputKind.USER_INPUT:
                continue
            name = spec.arg.name
            value = spec.arg.value if hasattr(spec.arg, "value") else recorded[name]
            if isinstance(value, torch.Tensor):
                self.readers[name] = reader(len(self.stored) + len(self.inputs), None)
                self.inputs.append(Input(name, value.dtype))
            else:
                value = value.node.hint if isinstance(value, torch.SymInt | torch.SymFloat) else value
                self.readers[name] = constant_reader(value)
            arguments[name] = value
        return arguments

    def call(self, tensors: Sequence[torch.Tensor], run: Callable[..., Any] | None = None) -> list[torch.Tensor]:
        """Returns the flattened outputs, and writes the tensors that the model changes. `run` replaces the module."""
        specs = self.signature.input_specs
        values = {spec.arg.name: self.readers[spec.arg.name](tensors) for spec in specs}
        stored = {spec.target: values[spec.arg.name] for spec in specs if spec.kind in STORED_KINDS}
        with own_generator([each.names for each in self.stored], tensors):
            results = list(zip(self.signature.output_specs, (run or self.module)(*values.values()), strict=True))
        for spec, value in results:
            if spec.kind != OutputKind.USER_OUTPUT:
                (values if spec.kind == OutputKind.USER_INPUT_MUTATION else stored)[spec.target].copy_(value)
        outputs = [value for spec, value in results if spec.kind == OutputKind.USER_OUTPUT]
        return [as_tensor(value) for value in outputs if value is not None and not isinstance(value, str)]


def reader(index: int, view: tuple[Any, ...] | None) -> Callable[[Sequence[torch.Tensor]], torch.Tensor]:
    return lambda tensors: tensors[index].as_strided(*view) if view else tensors[index]


def constant_reader(value: Any) -> Callable[[Sequence[torch.Tensor]], Any]:
    return lambda _: value
