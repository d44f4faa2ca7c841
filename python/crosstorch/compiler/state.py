"""The tensors that keep their values between calls. Entry points share those of the same name."""

from ..errors import BadInput
from .load import Program, Stored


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
