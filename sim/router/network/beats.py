"""The record of one cycle of a port, and how to find the packets in a column of such records."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....fpga.trace import Column

VALID, LAST = 1, 2
BEAT = np.dtype(
    [("tdata", "<u8"), ("tkeep", "u1"), ("flags", "u1"), ("qos", "<u2"), ("address", "<u4")]
)
"""`flags` has VALID and LAST. Only a local port has `qos`, and the far end's `address`."""
OFFER = np.dtype([*BEAT.descr, ("due", "<u8"), ("stream", "<u4")])
"""A beat of a payload, which reaches its local port no sooner than the cycle in which it is due."""

_FLAGS = slice(BEAT["tdata"].itemsize + BEAT["tkeep"].itemsize, None, BEAT.itemsize)
_PIECE = re.compile(b"%c*%c|%c+" % (VALID, VALID | LAST, VALID))


def pieces(column: Column) -> Iterator[tuple[int, bytes, bool]]:
    """Yield each unbroken run of one packet's beats: its first row, the beats, and if it ends."""
    raw = column.tobytes()
    for piece in _PIECE.finditer(flags := raw[_FLAGS]):
        first, end = piece.span()
        yield first, raw[first * BEAT.itemsize : end * BEAT.itemsize], flags[end - 1] != VALID


def word_of(beats: bytes, number: int) -> int:
    """Return the tdata of one of these `BEAT` records."""
    start = number * BEAT.itemsize
    return int.from_bytes(beats[start : start + BEAT["tdata"].itemsize], "little")


def as_bytes(column: NDArray[Any]) -> memoryview:
    """Return a writable view of a column. For a few rows it is much quicker than NumPy."""
    return column.data.cast("B")
