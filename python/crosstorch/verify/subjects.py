"""The inputs and the sizes with which an exported program is checked."""

import math
from pathlib import Path

import torch

from ..compiler.load import Program
from ..compiler.sizes import UNBOUNDED, Sizes, SizeSpace
from ..compiler.tables import Entry, type_name
from ..errors import BadInput
from .inputs import is_image, read_array, read_image

# A model with fewer input elements than this is tried with a size of more than twice its example's.
FEW_ELEMENTS = 20_000


def describe_range(low: int, high: int) -> str:
    return str(low) if low == high else f"at least {low}" if high == UNBOUNDED else f"from {low} to {high}"


def require_accepted(program: Program, tensors: list[torch.Tensor], files: list[Path]) -> None:
    space = program.sizes
    help = "give it that shape, or export the model again with other example inputs or dynamic_shapes"
    for file, tensor, wanted, ranges in zip(files, tensors, program.inputs, space.shapes(space.ranges), strict=True):
        found = f"{file} is {type_name(tensor.dtype)} {list(tensor.shape)}, but the model's input '{wanted.name}'"
        # NumPy has no bfloat16, so such an input is given as float32.
        kind = type_name(wanted.dtype).replace("bfloat16", "float32")
        if type_name(tensor.dtype) != kind:
            raise BadInput(f"{found} is {type_name(wanted.dtype)}", f"convert it with array.astype(numpy.{kind})")
        if tensor.dim() != len(ranges):
            raise BadInput(f"{found} has {len(ranges)} dimensions", help)
        for dim, (size, (low, high)) in enumerate(zip(tensor.shape, ranges, strict=True)):
            if not low <= size <= high:
                raise BadInput(f"{found} must be {describe_range(low, high)} in dimension {dim}", help)
    sizes = tuple(size for tensor in tensors for size in tensor.shape)
    for each in space.conditions:
        if not each.holds(sizes):
            found = space.describe(sizes, each.positions)
            raise BadInput(f"the model needs {each.describe(space.labels)}, but the inputs have {found}", help)


def given_inputs(program: Program, files: list[Path]) -> list[torch.Tensor]:
    if not files and program.inputs:
        if program.examples is None:
            raise BadInput("the model's example inputs cannot be read", "give one --input FILE.npy for each, in order")
        return [each.contiguous() for each in program.examples]
    forms = zip(files, program.inputs, program.sizes.shapes(program.sizes.ranges), strict=True)
    tensors = [
        read_image(file, each.dtype, ranges) if is_image(file) else read_array(file) for file, each, ranges in forms
    ]
    require_accepted(program, tensors, files)
    return tensors


def elements(space: SizeSpace, sizes: Sizes) -> int:
    return sum(math.prod(shape) for shape in space.shapes(sizes))


def sizes_to_check(entry: Entry) -> list[Sizes]:
    """A small, an odd and a large size of each dynamic dimension, and a size for each variant of the code.

    The other dimensions stay small, because an emulator is slow.
    """
    space, coverage = entry.program.sizes, entry.coverage
    cost = elements(space, space.example)
    samples = [each for each in space.samples(coverage.conditions()) if coverage.runs(each)]
    samples.sort(key=lambda sizes: elements(space, sizes))
    filled = [sizes for sizes in samples if all(sizes[position] for position in space.dynamic_positions())]
    chosen: list[Sizes] = []
    for symbol in space.symbols.values():
        position = next(iter(symbol.uses))
        size = space.example[position]
        factor = min(max(2, math.isqrt(FEW_ELEMENTS // max(cost, 1))), 16)
        affordable = [each for each in filled if each[position] <= size * factor + 1]
        affordable = [each for each in affordable if elements(space, each) <= cost * (factor + 1)]
        odd = [each for each in affordable if each[position] % 2 and each[position] not in (1, size)]
        chosen += sorted(affordable, key=lambda each: each[position])[:1]
        chosen += sorted(odd, key=lambda each: abs(each[position] - size * 0.6))[:1]
        chosen += sorted(affordable, key=lambda each: -each[position])[:1]
    for variant in coverage.variants:
        if not any(coverage.find(sizes) is variant for sizes in chosen):
            cheap = (each for each in samples if elements(space, each) <= max(16 * cost, 50 * FEW_ELEMENTS))
            chosen += [each for each in cheap if coverage.find(each) is variant][:1]
    return list(dict.fromkeys(chosen)) if space.symbols else []


def shapes_to_check(entry: Entry, inputs: list[torch.Tensor]) -> dict[str, list[list[int]]]:
    space = entry.program.sizes
    given = tuple(size for tensor in inputs for size in tensor.shape)
    named = [next(iter(symbol.uses)) for symbol in space.symbols.values()]
    return {space.describe(sizes, named): space.shapes(sizes) for sizes in sizes_to_check(entry) if sizes != given}
