"""What a core's ports held on each cycle of a run."""

from collections.abc import Iterable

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
