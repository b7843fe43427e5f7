"""Finds the packets in a port's column of `BEAT` records."""

import re
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from ....fpga.trace import Column
from .station import BEAT, LAST, VALID

_FLAGS = slice(BEAT["tdata"].itemsize + BEAT["tkeep"].itemsize, None, BEAT.itemsize)
_PIECE = re.compile(b"%c*%c|%c+" % (VALID, VALID | LAST, VALID))


def pieces(column: Column) -> Iterator[tuple[int, bytes, bool]]:
    """Each unbroken run of one packet's beats: its first row, the beats, and if it is the last."""
    raw = column.tobytes()
    for piece in _PIECE.finditer(flags := raw[_FLAGS]):
        first, end = piece.span()
        yield first, raw[first * BEAT.itemsize : end * BEAT.itemsize], flags[end - 1] != VALID


def as_bytes(column: NDArray[Any]) -> memoryview:
    """Writable. For a few rows it is much quicker than NumPy."""
    return column.data.cast("B")
