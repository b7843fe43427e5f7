"""What a core's ports held on each cycle of a run."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

LIMB_BITS = 32

Column = NDArray[np.uint32]
"""One port over time: a row a cycle, each of 32-bit limbs, least significant first."""

Trace = dict[str, Column]
"""A column for `rst` and for each flat port.

Row t holds what the rising edge that ends cycle t samples, on inputs and outputs alike. A trace
starts in reset, and its outputs are defined from the row after the first one with `rst` high.
"""


def limb_count(width: int) -> int:
    return -(-width // LIMB_BITS)


def to_column(values: Iterable[int], width: int) -> Column:
    """Pack unsigned integers of any width."""
    limbs = limb_count(width)
    raw = bytearray().join(int(value).to_bytes(4 * limbs, "little") for value in values)
    return np.frombuffer(raw, "<u4").reshape(-1, limbs)


def to_integers(column: Column) -> list[int]:
    """Unpack a column into one integer a cycle."""
    return [int.from_bytes(row.tobytes(), "little") for row in column.astype("<u4")]


def pack_fields(fields: NDArray[Any], bits: int) -> Column:
    """A port that is an array of `bits`-wide numbers, from a row of them for each cycle."""
    planes = [fields.astype(np.int64) >> bit & 1 for bit in range(bits)]
    flat = np.stack(planes, axis=-1, dtype=np.uint8, casting="unsafe").reshape(len(fields), -1)
    spare = limb_count(flat.shape[1]) * LIMB_BITS - flat.shape[1]
    return np.packbits(np.pad(flat, [(0, 0), (0, spare)]), axis=1, bitorder="little").view("<u4")


def unpack_bits(column: Column, width: int) -> NDArray[np.uint8]:
    """A row of `width` bits for each cycle, least significant first."""
    octets = np.ascontiguousarray(column, "<u4").view(np.uint8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little")


def unpack_fields(column: Column, bits: int, count: int) -> NDArray[np.int64]:
    """The inverse of `pack_fields`, for a port of `count` numbers."""
    flat = unpack_bits(column, bits * count)
    return flat.reshape(len(column), count, bits) @ (1 << np.arange(bits))
