"""The tensors that keep their values between calls. Entry points share those of the same name."""

import torch
from torch.fx import Node

from ..errors import BadInput
from .graph import fake_like, fake_mode_of
from .load import Program, Stored


class Filter(Stored):
    """The weight of a convolution that trains. The runtime keeps it channels-last, which it packs faster.

    Python and the trace keep the exported strides, because the model's views of the layer's result depend on them.
    """


def strides_in_runtime(stored: Stored) -> tuple[int, ...]:
    if not isinstance(stored, Filter):
        return stored.value.stride()
    _, channels, rows, columns = stored.value.shape
    return rows * columns * channels, 1, columns * channels, channels


def lay_out_state(state: dict[Node, Stored]) -> dict[Node, torch.Tensor]:
    """Gives each placeholder the strides that its tensor has in the runtime, and returns those tensors."""
    values = {node: each.value for node, each in state.items()}
    for node, each in state.items():
        if isinstance(each, Filter):
            values[node] = each.value.new_empty_strided(each.value.shape, strides_in_runtime(each)).copy_(each.value)
            node.meta["val"] = fake_like(values[node], fake_mode_of(node.graph))
    return values


def share_state(programs: list[Program], written: list[set[int]]) -> list[Stored]:
    """Puts one object for each state tensor into all programs that have it, and returns those objects.

    `written` holds, for each program, the indices of the tensors that it writes.
    """
    names = set()
    for program, indices in zip(programs, written, strict=True):
        names |= {name for index, each in enumerate(program.stored) if index in indices for name in each.names}
    state: list[Stored] = []
    for program in programs:
        for index, stored in enumerate(program.stored):
            if names.isdisjoint(stored.names):
                continue
            first = next((each for each in state if not set(each.names).isdisjoint(stored.names)), None)
            if first is None:
                state.append(stored)
            elif describe(first) == describe(stored):
                program.stored[index] = first
            else:
                raise BadInput(
                    f"the entry points share the state {first.names[0]}, but it is {describe(first)} in one and "
                    f"{describe(stored)} in {program.name}",
                    "give it the same shape in all of them, or different names",
                )
    return state


def describe(stored: Stored) -> str:
    value = stored.value
    strides = "" if value.is_contiguous() else f" with the strides {list(value.stride())}"
    return f"{str(value.dtype).removeprefix('torch.')} {list(value.shape)}{strides}"
