"""A trace as the self-test stores it: only the bits that vary, and each pattern once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from amaranth.hdl import Const, Value
from amaranth.lib import wiring
from numpy.typing import NDArray

from neuroswitch.hdl.ports import flat_ports, stream_ports

from .boards import Board
from .families import Area
from .trace import Column, Trace, unpack_bits

FEWEST_ROWS = 32
_LOGIC_SHARE = 0.4
"""Of the LUTs that the core leaves, what the ROM may take. The comparison needs some too."""
_ROWS_PER_LUT = 9
"""A LUT holds 16 rows of one bit, and nearly as many LUTs again choose among those."""


class Source(NamedTuple):
    """Where a bit comes from: the ROM's bit `number` if it is `stored`, else that constant."""

    stored: bool
    number: int

    def read(self, word: Value) -> Value:
        return word[self.number] if self.stored else Const(self.number, 1)


class Check(NamedTuple):
    """What one output bit must be, and on which rows that matters."""

    expected: Source
    care: Source


class TraceRom:
    """The first `rows` rows of a trace of `component`."""

    def __init__(self, component: wiring.Component, trace: Trace, rows: int) -> None:
        self.rows = min(rows, len(trace["rst"]))
        self._patterns: dict[bytes, int] = {}
        ports = flat_ports(component)
        bits = {port.name: _bits(trace[port.name][: self.rows], port.width) for port in ports}
        (rst,) = _bits(trace["rst"][: self.rows], 1)

        # A row ahead, so that the core's reset can have a register of its own.
        self.next_rst = self._source(np.append(rst[1:], True))
        self.inputs = [self._source(bit) for p in ports if p.is_input for bit in bits[p.name]]

        defined = np.arange(self.rows) > rst.argmax()
        # An idle stream's payload may depend on what the core saw before the replay began.
        cares = {
            name: defined & bits[stream.valid][0]
            for stream in stream_ports(component)
            for name in stream.payload
        }
        self.checks = [
            self._check(bit, cares.get(port.name, defined))
            for port in ports
            if not port.is_input
            for bit in bits[port.name]
        ]

    @property
    def width(self) -> int:
        return len(self._patterns)

    def words(self, start: int, stop: int) -> list[int]:
        """The contents of the ROM's bits `start` to `stop - 1`, a word a row."""
        columns = np.array([np.frombuffer(p, bool) for p in list(self._patterns)[start:stop]])
        packed = np.packbits(columns.T, axis=1, bitorder="little")
        return [int.from_bytes(row.tobytes(), "little") for row in packed]

    def _check(self, bit: NDArray[np.bool_], care: NDArray[np.bool_]) -> Check:
        always_high = bit[care].all()
        return Check(self._source(bit | ~care if always_high else bit & care), self._source(care))

    def _source(self, bit: NDArray[np.bool_]) -> Source:
        if bit.min() == bit.max():
            return Source(stored=False, number=int(bit[0]))
        return Source(stored=True, number=self._patterns.setdefault(bit.tobytes(), self.width))


@dataclass(frozen=True)
class RomPlan:
    rom: TraceRom
    bits_in_bram: int
    """The ROM's first bits go in block RAM, and any others in logic."""


def most_rows(board: Board) -> int:
    """The longest trace that `plan_rom` would use."""
    return 2 * board.family.bram_rows


def plan_rom(component: wiring.Component, trace: Trace, board: Board, core: Area) -> RomPlan:
    """As much of the trace as fits beside a core of this area."""
    family = board.family
    spare_luts = _LOGIC_SHARE * (board.capacity.lut4 - core.lut4 - family.luts_per_ff * core.ff)
    rows = most_rows(board)
    while True:
        rom = TraceRom(component, trace, rows)
        bits_per_block = family.bram_bits * family.bram_rows // max(rows, family.bram_rows)
        in_bram = min(rom.width, (board.capacity.bram - core.bram) * bits_per_block)
        in_logic = rom.width - in_bram
        # Logic is slow and dear, so a trace is first shortened to the block RAM's widest shape.
        affordable = rows <= family.bram_rows and in_logic * rows / _ROWS_PER_LUT <= spare_luts
        if in_logic == 0 or affordable or rows <= FEWEST_ROWS:
            return RomPlan(rom, in_bram)
        rows //= 2


def _bits(column: Column, width: int) -> NDArray[np.bool_]:
    """Each bit of a port over time, least significant first."""
    return unpack_bits(column, width).T.astype(bool)
