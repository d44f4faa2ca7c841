"""Reads a calibration folder, and divides its examples into those for calibration and those that are held out."""

import re
import zipfile
import zlib
from pathlib import Path

import numpy
import torch
from torch import Tensor

from ..compiler.load import Program
from ..errors import BadInput, reason_of
from ..verify.calls import Example
from ..verify.inputs import as_tensor, varied
from ..verify.subjects import given_inputs, require_accepted

SUFFIXES = (".npy", ".npz", ".jpg", ".jpeg", ".png")
# Of each entry point. An emulator runs those that are held out, so they are few.
MOST_EXAMPLES, MOST_HELD_OUT = 64, 8
FORMS = (
    "put one example in each file: a .npy or an image for a model with one input, and otherwise a .npz of all inputs"
)


def natural_order(file: Path) -> list[str | int]:
    """Puts 2.npy before 10.npy."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", str(file)))]


def files_by_entry(folder: Path, entries: list[str]) -> dict[str, list[Path]]:
    """A folder with the name of an entry point has that one's examples. All others are for the first."""
    files: dict[str, list[Path]] = {entry: [] for entry in entries}
    for file in sorted(folder.rglob("*"), key=natural_order):
        parts = file.relative_to(folder).parts
        if file.suffix.lower() in SUFFIXES and file.is_file() and not any(part.startswith(".") for part in parts):
            files[parts[0] if parts[0] in files else entries[0]].append(file)
    if not any(files.values()):
        raise BadInput(f"{folder} has no examples for calibration", FORMS)
    return files


def read_arrays(file: Path, names: list[str]) -> list[Tensor]:
    """Arrays that have the inputs' names may be in any order."""
    try:
        with file.open("rb") as stream, numpy.lib.npyio.NpzFile(stream) as arrays:
            return [as_tensor(arrays[name]) for name in (names if set(arrays) == set(names) else arrays)]
    except (ValueError, TypeError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        help = "save each example with numpy.savez(PATH, first_input, second_input)"
        raise BadInput(f"{file} is not a .npz file of numbers: {reason_of(error)}", help) from error


def read_example(program: Program, file: Path) -> list[Tensor]:
    names = [each.name for each in program.inputs]
    is_archive = file.suffix.lower() == ".npz"
    tensors = read_arrays(file, names) if is_archive else []
    if (count := len(tensors) if is_archive else 1) != len(names):
        found = f"{file} has {count} array{'s' * (count != 1)}"
        raise BadInput(f"{found}, but the model takes {len(names)}: {', '.join(names)}", FORMS)
    tensors = tensors or given_inputs(program, [file])
    require_accepted(program, tensors, [file] * len(tensors))
    if any(each.isnan().any() for each in tensors):
        raise BadInput(f"{file} has values that are NaN", "remove it from the folder, or correct it")
    return tensors


def is_constant(inputs: list[Tensor]) -> bool:
    is_flat = all(each.numel() == 0 or bool((each == each.flatten()[0]).all()) for each in inputs)
    return is_flat and any(each.numel() > 1 for each in inputs)


def content_of(inputs: list[Tensor]) -> tuple[object, ...]:
    return tuple((each.shape, each.numpy().tobytes()) for each in inputs)


def evenly(count: int, most: int) -> list[int]:
    """The last index of each of `most` equal parts of range(count), or all indices if there are no more."""
    return [(part + 1) * count // min(count, most) - 1 for part in range(min(count, most))]


def real_examples(program: Program, files: list[Path], has_state: bool) -> list[Example]:
    """With state, the examples are calls in a row. Without, a copy of an example is left out."""
    chosen = files[:MOST_EXAMPLES] if has_state else [files[index] for index in evenly(len(files), MOST_EXAMPLES)]
    examples = [Example(program.name, read_example(program, file), str(file)) for file in chosen]
    distinct = {content_of(each.inputs): each for each in examples}
    help = "give several different inputs, like those that the model will get on the device"
    if all(is_constant(each.inputs) for each in examples):
        raise BadInput(f"the examples for calibration are constant: all values in {files[0]} are equal", help)
    if len(files) == 1:
        raise BadInput(f"{files[0]} is the only example for calibration, and the check needs another", help)
    if len(distinct) == 1:
        raise BadInput(f"the examples for calibration are constant: all are equal to {files[0]}", help)
    examples = examples if has_state else list(distinct.values())
    for index in evenly(len(examples), min(MOST_HELD_OUT, max(1, len(examples) // 4))):
        examples[index].is_measured, examples[index].is_for_tuning = True, False
    return examples


def stand_in_examples(program: Program, inputs: list[Tensor]) -> list[Example]:
    """The given inputs serve the search and the check alike. Constant ones say nothing, so noise follows them."""
    examples = [Example(program.name, inputs, "the given inputs", is_measured=True)]
    if is_constant(inputs) and all(each.is_floating_point() or each.dtype == torch.uint8 for each in inputs):
        generator = torch.Generator().manual_seed(1)
        noise = [varied(each, generator) for each in inputs]
        examples.append(Example(program.name, noise, "noise in place of the constant inputs", is_measured=True))
    return examples


def choose_examples(
    programs: list[Program], inputs: list[list[Tensor]], files: dict[str, list[Path]], has_state: bool
) -> list[Example]:
    examples = []
    for program, given in zip(programs, inputs, strict=True):
        own = files.get(program.name)
        examples += real_examples(program, own, has_state) if own else stand_in_examples(program, given)
    return examples
