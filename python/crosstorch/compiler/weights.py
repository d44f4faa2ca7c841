"""Writes the weights file, one tensor at a time. runtime/src/model/compiled.hpp defines its format."""

import hashlib
import struct
from dataclasses import dataclass
from typing import BinaryIO

import torch

MAGIC = b"crosstorch model"
FORMAT = 1
ALIGNMENT = 64
ALL_ZERO = 0


@dataclass
class StoredTensor:
    name: str
    dtype: torch.dtype
    sizes: list[int]
    strides: list[int]
    offset: int
    size: int
    is_state: bool


def bytes_of(tensor: torch.Tensor) -> memoryview:
    """All memory from the first element to the last."""
    count = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    flat = tensor.as_strided([count if tensor.numel() else 0], [1]).resolve_conj().resolve_neg()
    return flat.view(torch.uint8).numpy().data if tensor.numel() else memoryview(b"")


class WeightsFile:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.tensors: list[StoredTensor] = []
        self.indices: dict[object, int] = {}
        self.offsets: dict[bytes, int] = {}
        self.digest = hashlib.sha256()
        self.stream.write(bytes(ALIGNMENT))

    def add(self, name: str, tensor: torch.Tensor, is_state: bool = False) -> int:
        """Returns the tensor's position in `tensors`. Equal weights are stored once."""
        content = bytes_of(tensor)
        digest = hashlib.sha256(content).digest()
        description = (tensor.dtype, tuple(tensor.shape), tensor.stride(), name if is_state else None, digest)
        if description not in self.indices:
            is_zero = is_state and not any(content[:64]) and content == bytes(len(content))
            offset = ALL_ZERO if is_zero else self.write(digest, content)
            self.digest.update(repr(description).encode())
            self.indices[description] = len(self.tensors)
            layout = list(tensor.shape), list(tensor.stride())
            self.tensors.append(StoredTensor(name, tensor.dtype, *layout, offset, len(content), is_state))
        return self.indices[description]

    def write(self, digest: bytes, content: memoryview) -> int:
        if digest not in self.offsets:
            self.offsets[digest] = self.stream.tell()
            self.stream.write(content)
            self.stream.write(bytes(-len(content) % ALIGNMENT))
        return self.offsets[digest]

    def finish(self) -> tuple[int, bytes]:
        """Returns the size and the digest that the header holds."""
        # Vector kernels may read a little past the end of a tensor.
        self.stream.write(bytes(ALIGNMENT))
        size = self.stream.tell()
        self.stream.seek(0)
        self.stream.write(MAGIC + struct.pack("<QQ", FORMAT, size) + self.digest.digest())
        return size, self.digest.digest()
