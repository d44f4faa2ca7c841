"""Writes the table compiled::Training, and the optimiser that it names."""

import zlib

from ..compiler.tables import Entry, Tables, braces, quoted
from ..compiler.weights import StoredTensor, bytes_of
from .parameters import state_dict_names
from .step import Step

UPDATE = "bool update_parameters(std::span<const compiled::TrainedArrays> parameters, double rate, std::int64_t step)"


def optimizer_source(step: Step) -> str:
    body = f"{UPDATE} {{ return {step.optimizer}(parameters, rate, step); }}"
    return f'#include "generated/optimizers.hpp"\nnamespace crosstorch::generated {{\n{body}\n}}\n'


def training_table(tables: Tables, number: int, entry: Entry, tensors: list[StoredTensor]) -> str:
    """Returns the initialiser. `number` counts the entry among all that were compiled."""
    step = entry.program
    assert isinstance(step, Step)
    places = {tensor.name: place for place, tensor in enumerate(tensors) if tensor.is_state}
    place_of = {index: places[step.stored[index].names[0]] for index in sorted(step.saved | step.written)}
    in_state_dict = state_dict_names(step.objective.program)
    names, frozen = [], []
    for index, stored in enumerate(step.stored):
        known = [name for name in stored.names if name in in_state_dict]
        if index in place_of:
            names += [
                braces(quoted(name), place_of[index], name in known)
                for name in dict.fromkeys([stored.names[0], *known])
            ]
        else:
            frozen += [braces(quoted(name), zlib.adler32(bytes_of(stored.value.contiguous()))) for name in known]
    tables.declarations.append(f"{UPDATE};")
    return braces(
        "&runtime::kTrainingFunctions",
        tables.entry(number, entry),
        quoted(step.objective.loss.name),
        quoted(step.optimizer),
        "update_parameters",
        step.optimizer != "sgd",
        step.batch_size,
        step.smallest_batch,
        step.objective.loss.class_count,
        tables.array("std::int32_t", (place_of[index] for index in step.updated)),
        tables.array("std::int32_t", (place_of[index] for index in sorted(step.written))),
        tables.array("SavedName", names),
        tables.array("FrozenTensor", frozen),
    )
