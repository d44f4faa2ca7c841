"""Reads the user's input files, and makes other inputs from them."""

from pathlib import Path

import numpy
import torch

from ..errors import BadInput, reason_of
from .compare import Array

IMAGE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")
IMAGE_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def is_image(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4).startswith(IMAGE_SIGNATURES)


def as_tensor(array: Array) -> torch.Tensor:
    return torch.from_numpy(array.astype(array.dtype.newbyteorder("="), order="C"))


def as_array(tensor: torch.Tensor) -> Array:
    """NumPy has no bfloat16, so that becomes float32."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).contiguous().numpy(force=True)


def read_array(file: Path) -> torch.Tensor:
    try:
        with file.open("rb") as stream:
            return as_tensor(numpy.lib.format.read_array(stream, allow_pickle=False))
    except (ValueError, TypeError, SyntaxError, MemoryError) as error:
        if "could only read" in str(error) or "cannot reshape" in str(error) or "EOF" in str(error):
            help = "copy or download it again, and compare its size with the original's"
            raise BadInput(f"{file} is truncated", help) from error
        raise BadInput(
            f"{file} is not a .npy file of numbers: {reason_of(error)}",
            "save each input with numpy.save(PATH, tensor.numpy())",
        ) from error


def write_array(file: Path, tensor: torch.Tensor) -> None:
    numpy.save(file, as_array(tensor))


def image_layout(dtype: torch.dtype, ranges: list[tuple[int, int]]) -> tuple[int, int | None] | None:
    """For an input that can take an image file: its channels, and their dimension among the last three."""
    is_batch = len(ranges) == 4 and ranges[0][0] <= 1
    if dtype != torch.uint8 or not (is_batch or len(ranges) in (2, 3)):
        return None
    if len(ranges) == 2:
        return 1, None
    fixed = [(ranges[dim][0], dim) for dim in (-3, -1) if ranges[dim][0] == ranges[dim][1]]
    return next((each for each in fixed if each[0] in IMAGE_MODES), None)


def read_image(file: Path, dtype: torch.dtype, ranges: list[tuple[int, int]]) -> torch.Tensor:
    layout = image_layout(dtype, ranges)
    if layout is None:
        raise BadInput(f"{file} is an image, but the model's input is no uint8 image", "give a .npy file")
    try:
        from PIL import Image

        with Image.open(file) as image:
            pixels = torch.from_numpy(numpy.array(image.convert(IMAGE_MODES[layout[0]])))
    except ImportError as error:
        raise BadInput(f"Python needs Pillow to read {file}", "pip install pillow, or give a .npy file") from error
    except OSError as error:
        raise BadInput(f"{file} is damaged: {error}", "copy or download it again") from error
    if layout[1] is not None:
        pixels = pixels.reshape(*pixels.shape[:2], -1).movedim(-1, layout[1])
    return pixels[None] if len(ranges) == 4 else pixels


def resized(tensor: torch.Tensor, shape: list[int]) -> torch.Tensor:
    """Cuts or repeats each dimension."""
    if tensor.numel() == 0:
        return torch.zeros(shape, dtype=tensor.dtype)
    for dim, size in enumerate(shape):
        tensor = tensor.index_select(dim, torch.arange(size) % tensor.shape[dim])
    return tensor


def varied(tensor: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Other values of the same kind. Whole numbers only change places, since they may be indices or a mask."""
    if tensor.numel() == 0:
        return tensor
    values = tensor.flatten()[torch.randperm(tensor.numel(), generator=generator)].reshape(tensor.shape)
    noise = torch.randn(tensor.shape, generator=generator)
    is_constant = bool((values == values.flatten()[0]).all())
    if tensor.is_floating_point() or tensor.is_complex():
        if is_constant:
            return (values + noise * (1 if values.flatten()[0] == 0 else 0.25 * values)).to(tensor.dtype)
        is_whole = tensor.is_floating_point() and bool((values == values.round()).all())
        return values if is_whole else (values * (1 - 0.1 * noise.abs())).to(tensor.dtype)
    if not is_constant:
        return values
    if tensor.dtype == torch.bool:
        return ~tensor if tensor.numel() == 1 else noise > 0
    highest = 255 if tensor.dtype == torch.uint8 else max(int(values.flatten()[0]), 1)
    return torch.randint(min(highest + 1, 2**62), tensor.shape, generator=generator).to(tensor.dtype)
