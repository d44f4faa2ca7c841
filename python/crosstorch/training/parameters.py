"""Chooses the parameters that train, and makes all entry points use the same tensors for them."""

import fnmatch
from typing import Any

import torch
from torch.export.graph_signature import InputKind

from ..compiler.graph import is_dense, name_of, value_of
from ..compiler.load import STORED_KINDS, Program, Stored, layout_of, reader
from ..compiler.state import Filter
from ..compiler.tables import type_name
from ..errors import BadInput
from .graphs import placeholders_of

CONVOLUTIONS = ("aten.conv2d", "aten.conv_transpose2d", "aten.convolution")


def overlap(whole: torch.Tensor, layouts: list[tuple[Any, ...]]) -> bool:
    marks = torch.zeros(whole.shape, dtype=torch.bool)
    views = [marks.as_strided(*each) for each in layouts]
    for view in views:
        view.fill_(True)
    return int(marks.sum()) != sum(view.numel() for view in views)


def separate_views(program: Program) -> None:
    """Gives memory of its own to each tensor that is only a part of a storage, such as a weight of a flattened LSTM."""
    values = [each.value for each in program.stored]
    specs = {spec.target: spec for spec in program.signature.input_specs if spec.kind in STORED_KINDS}
    for index, stored in enumerate(list(program.stored)):
        # The state of the random numbers and the parts of a tensor subclass are no inputs of the graph.
        if not specs.keys() >= set(stored.names):
            continue
        views = {name: program.readers[specs[name].arg.name](values) for name in stored.names}
        groups: dict[tuple[object, ...], list[str]] = {}
        for name, view in views.items():
            groups.setdefault(layout_of(view), []).append(name)
        if views[stored.names[0]] is stored.value or overlap(stored.value, list(groups)):
            continue
        for number, names in enumerate(groups.values()):
            place = len(program.stored) if number else index
            program.stored[place : place + 1] = [Stored(names, views[names[0]].clone())]
            program.readers |= {specs[name].arg.name: reader(place, None) for name in names}
    program.readers |= {each.name: reader(len(program.stored) + n, None) for n, each in enumerate(program.inputs)}


def state_dict_names(program: Program) -> set[str]:
    """A stored tensor that stands for several different views has no name there."""
    values = [each.value for each in program.stored]
    kept = (spec for spec in program.signature.input_specs if spec.kind == InputKind.PARAMETER or spec.persistent)
    whole = set(map(id, values))
    return {spec.target for spec in kept if id(program.readers[spec.arg.name](values)) in whole}


def chosen_names(program: Program, patterns: list[str]) -> set[str]:
    """Without patterns, a parameter that the model itself has frozen stays frozen, unless all are."""
    parameters = {
        spec.target: value_of(node) for spec, node in placeholders_of(program) if spec.kind == InputKind.PARAMETER
    }
    names = [name for name, value in parameters.items() if value.is_floating_point() or value.is_complex()]
    if not names:
        raise BadInput(
            "the model has no parameters to train", "make its weights torch.nn.Parameter, and export it again"
        )
    for pattern in patterns:
        if not any(fnmatch.fnmatchcase(name, pattern) for name in names):
            raise BadInput(f"--trainable '{pattern}' matches no parameter", f"the model has {', '.join(names)}")
    if patterns:
        return {name for name in names if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)}
    return {name for name in names if parameters[name].requires_grad} or set(names)


def choose_parameters(program: Program, patterns: list[str]) -> list[int]:
    """Returns positions in program.stored."""
    names, plain = chosen_names(program, patterns), state_dict_names(program)
    chosen = [index for index, each in enumerate(program.stored) if not names.isdisjoint(each.names)]
    for stored in (program.stored[index] for index in chosen):
        if stored.value.dtype != torch.float32:
            raise BadInput(
                f"the parameter {stored.names[0]} is {type_name(stored.value.dtype)}, and only float32 can train",
                "export the model after model.float(), or leave the parameter out with --trainable",
            )
        if plain.isdisjoint(stored.names) or not is_dense(stored.value):
            raise BadInput(
                f"the parameters {' and '.join(stored.names)} are different views of the same elements",
                "use one parameter and take the view in forward, or leave them out with --trainable",
            )
    return chosen


def have_same_bits(left: torch.Tensor, right: torch.Tensor) -> bool:
    if (left.dtype, left.shape) != (right.dtype, right.shape):
        return False
    return torch.equal(*(each.contiguous().reshape(-1).view(torch.uint8) for each in (left, right)))


def share_tensors(trained: Program, parameters: list[int], other: Program) -> None:
    """One of the two may wrap the model in a module, which puts a prefix before the names."""
    by_name = {name: each for each in trained.stored for name in each.names}
    changing = {id(trained.stored[index]) for index in parameters}
    for index, stored in enumerate(other.stored):
        same = next((by_name[name] for name in stored.names if name in by_name), None)
        if same and id(same) in changing and not have_same_bits(same.value, stored.value):
            raise BadInput(
                f"the parameter {same.names[0]} differs between {trained.name} and {other.name}",
                "export both from the same model, without training it in between",
            )
        own = stored.names[0]
        related = (
            [same]
            if same
            else [each for name, each in by_name.items() if name.endswith(f".{own}") or own.endswith(f".{name}")]
        )
        other.stored[index] = next((each for each in related if have_same_bits(each.value, stored.value)), stored)
    if changing.isdisjoint(map(id, other.stored)):
        raise BadInput(
            f"the entry point {other.name} uses none of the parameters that {trained.name} trains",
            "export both from the same model, so that its parameters have the same names",
        )


def mark_filters(stored: list[Stored], programs: list[Program]) -> None:
    needs_strides = set()
    for program in programs:
        values = [each.value for each in program.stored]
        for spec, node in placeholders_of(program):
            if spec.kind in STORED_KINDS and any(name_of(user) not in CONVOLUTIONS for user in node.users):
                needs_strides.add(id(program.readers[spec.arg.name](values)))
    plain = (each for each in stored if each.value.dim() == 4 and id(each.value) not in needs_strides)
    filters = {id(each): Filter(each.names, each.value) for each in plain}
    for program in programs:
        program.stored = [filters.get(id(each), each) for each in program.stored]
