"""The precisions that a layer can have, from the lowest to the highest."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Precision:
    name: str
    bits: int
    # The number of weights with one scale. With 0, each output has one.
    block: int = 0
    # Whether the activations have 10 bits or more on every target, and their own range in each call.
    is_precise: bool = False
    # A product's time against plain int8, roughly: without dot product instructions, and with them.
    times: tuple[float, float] = (1, 1)

    @property
    def is_integer(self) -> bool:
        return self.bits <= 8


INT4 = Precision("int4", 4, 32, times=(1.5, 1.6))
INT8 = Precision("int8", 8)
PRECISE_INT8 = Precision("int8 with finer activations", 8, is_precise=True, times=(1.02, 2))
BLOCK_INT8 = Precision("int8 in blocks of 32", 8, 32, is_precise=True, times=(1.4, 2.8))
FLOAT16 = Precision("float16", 16, times=(1.5, 4))
FLOAT32 = Precision("float32", 32, times=(1.5, 4))

PRECISIONS = [INT4, INT8, PRECISE_INT8, BLOCK_INT8, FLOAT16, FLOAT32]


def precisions_from(name: str) -> list[Precision]:
    return PRECISIONS[[each.name for each in PRECISIONS].index(name) :]
