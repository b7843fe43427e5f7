"""Records the traffic on the ports of the core that takes a router's decisions."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from amaranth.hdl import Cat, Shape, Value
from amaranth.lib import data
from numpy.typing import NDArray

from ....fpga.trace import LIMB_BITS, Column, limb_count
from ....hdl.arithmetic import fit
from ...kernels import Integers


class Replay(NamedTuple):
    """The result of replaying a tap through the core's golden model."""

    lookups: int
    lessons: int
    """The reports or the rewards."""
    comparisons: dict[str, tuple[Any, Any]]
    """By the name of an output: what the RTL gave, and what the model gives."""


def _fields(core: Any, streams: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
    """Yield the name of each field of the record, and the values in it."""
    ports = [getattr(core, name) for name in streams]
    yield "transfers", [Cat(port.valid & port.ready for port in ports)]
    yield "link_up", [core.link_up]
    for name, port in zip(streams, ports, strict=True):
        for field, _ in port.payload.shape():
            value = port.payload[field]
            is_array = isinstance(value.shape(), data.ArrayLayout)
            yield f"{name}_{field}", list(value) if is_array else [value]


def _limbs(value: Any) -> int:
    return max(1, limb_count(Shape.cast(value.shape()).width))


def tap_record(core: Any, streams: Sequence[str]) -> np.dtype[Any]:
    """Return the record of one cycle, in which each field is a row of 32-bit limbs.

    Bit i of `transfers` is set when stream i moves an item.
    """
    fields = _fields(core, streams)
    return np.dtype([(name, "<u4", (sum(map(_limbs, values)),)) for name, values in fields])


def tap_value(core: Any, streams: Sequence[str]) -> Value:
    """Return the bits of that record."""
    values = (value for _, values in _fields(core, streams) for value in values)
    return Cat(fit(Value.cast(value), LIMB_BITS * _limbs(value)) for value in values)


class Tap:
    """The records of the cycles in which any of the tapped streams moved."""

    def __init__(self, record: np.dtype[Any], streams: Sequence[str]) -> None:
        self._record, self._streams = record, streams
        self._cycles, self._rows = bytearray(), bytearray()

    def take(self, start: int, column: Column) -> None:
        """Keep the rows of `column` that show a transfer. Its first row is the cycle `start`."""
        if len(rows := column[:, 0].nonzero()[0]):
            self._cycles += (rows + start).tobytes()
            self._rows += column[rows].tobytes()

    @property
    def records(self) -> NDArray[Any]:
        """A view of all that has been kept. Release it before the router runs again."""
        return np.frombuffer(self._rows, self._record)

    def transfers(self, stream: str) -> tuple[Integers, NDArray[Any]]:
        """Return the cycles in which this stream moved, and the records of those cycles."""
        moved = self.records["transfers"][:, 0] >> self._streams.index(stream) & 1 == 1
        return np.frombuffer(self._cycles, np.int64)[moved], self.records[moved]
