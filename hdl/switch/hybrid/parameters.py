"""What the user chooses about a hybrid switch, and the sizes and timetable that follow."""

from dataclasses import dataclass
from functools import cached_property

from amaranth.lib.data import StructLayout
from amaranth.utils import ceil_log2

from ...parameters import ParameterError, Parameters, choice, number
from ...wta.arbiter_parameters import ArbiterParameters
from ...wta.fabric import MOST_PORTS
from ..page_pool import FETCHED_AHEAD

USUAL_PORTS = 16
MOST_RTL_PORTS = 64
FETCH_LATENCY = 3
"""Cycles from a shared memory's `fetch` to its cell."""
_OUTPUT_LATENCY = 2
_CELLS_AN_INPUT = 64


def banyan_arbiter(ports: int, banyan_ports: int | None) -> ArbiterParameters:
    """The arbiter of each Banyan. By default the two stages are as near square as can be."""
    if ports < 4 or ports.bit_count() != 1:
        raise ParameterError(
            f"--ports is {ports}, but a hybrid needs a power of two from 4 up; "
            f"give --ports {max(4, 1 << ceil_log2(ports))}."
        )
    size = banyan_ports or 1 << -(-ceil_log2(ports) // 2)
    if size.bit_count() != 1 or size > ports // 2:
        raise ParameterError(
            f"--banyan-ports is {size}; with {ports} ports, "
            f"give a power of two from 2 to {min(ports // 2, MOST_PORTS)}."
        )
    # Of the Banyan family, only this wiring carries every shift in full.
    return ArbiterParameters(ports=size, fabric="omega", classes=1)


@dataclass(frozen=True)
class HybridParameters(Parameters):
    """Parameters of the hybrid switch.

    Input i belongs to memory i div `banyans`. Output d is on Banyan d mod `banyans`, so that
    neighbouring outputs do not share one link from a memory.
    """

    ports: int = number(USUAL_PORTS, 4, MOST_RTL_PORTS, "Inputs, and outputs: a power of two.")
    banyan_ports: int = number(
        None,
        2,
        MOST_PORTS,
        "Size of a hybrid's Banyans, which is also its number of shared memories. "
        "By default the square root of --ports, rounded up.",
    )
    data_bits: int = number(32, 8, 512, "Width of tdata, which is one cell. 53 bytes are 424.")
    buffer_cells: int = number(
        None,
        8,
        16384,
        f"Size of each shared memory, a power of two. By default {_CELLS_AN_INPUT} an input.",
    )
    when_full: str = choice(
        "stall", ("stall", "drop"), "`drop` keeps tready high, and drops and counts cells."
    )
    dest_bits: int = number(None, 1, 16, "Width of tdest. By default, just enough.")
    counter_bits: int = number(32, 4, 62, "Width of the counters, which stop at their maximum.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("banyan_ports", self.arbiter.ports)
        self._settle("buffer_cells", self.buffer_cells or _CELLS_AN_INPUT * self.banyans)
        self._settle("dest_bits", self.dest_bits or self.port_bits)
        for wrong, option, value, wanted in [
            (self.data_bits % 8, "--data-bits", self.data_bits, "a multiple of 8"),
            (
                self.buffer_cells.bit_count() != 1,
                "--buffer-cells",
                self.buffer_cells,
                "a power of two",
            ),
            (
                self.dest_bits < self.port_bits,
                "--dest-bits",
                self.dest_bits,
                f"{self.port_bits} or more",
            ),
        ]:
            if wrong:
                raise ParameterError(f"{option} is {value}; give {wanted}.")

    @cached_property
    def arbiter(self) -> ArbiterParameters:
        return banyan_arbiter(self.ports, self.banyan_ports)

    @property
    def drops(self) -> bool:
        return self.when_full == "drop"

    @property
    def banyans(self) -> int:
        """Also the inputs of each memory."""
        return self.ports // self.banyan_ports

    @property
    def banyan_bits(self) -> int:
        return ceil_log2(self.banyans)

    @property
    def port_bits(self) -> int:
        return ceil_log2(self.ports)

    @property
    def address_bits(self) -> int:
        return ceil_log2(self.buffer_cells)

    @property
    def usable_cells(self) -> int:
        """The free list fetches a few places ahead."""
        return self.buffer_cells - FETCHED_AHEAD

    @property
    def cell_layout(self) -> StructLayout:
        """What a memory stores. `inlet` says which of its inputs the cell came from."""
        return StructLayout({"tdata": self.data_bits, "inlet": self.banyan_bits})

    @property
    def input_layout(self) -> StructLayout:
        return StructLayout({"tdata": self.data_bits, "tdest": self.dest_bits})

    @property
    def output_layout(self) -> StructLayout:
        return StructLayout(
            {"tdata": self.data_bits, "tid": self.port_bits, "tdest": self.dest_bits}
        )

    # The timetable. A slot's cycle 0 makes the requests. While the arbiters decide, a memory stores
    # the next slot's cells, one a cycle from cycle 1. Then it reads one for each Banyan in turn.

    @property
    def first_read(self) -> int:
        return max(self.arbiter.decision_cycles, self.banyans) + 1

    @property
    def slot_cycles(self) -> int:
        """The last read takes two more cycles to show in the queues' levels."""
        return self.first_read + self.banyans + 2

    @property
    def intake_cycle(self) -> int:
        """In which the inputs are taken, four cycles before the first is stored."""
        return self.slot_cycles - 3

    def latency(self, output: int) -> int:
        """Cycles from the taking of the inputs until a cell that never waits is offered."""
        until_request = 2 * self.slot_cycles - self.intake_cycle
        read = self.first_read + output % self.banyans + 1 + FETCH_LATENCY
        return until_request + read + self.arbiter.port_bits + _OUTPUT_LATENCY

    @property
    def timing(self) -> dict[str, int]:
        return {"slot": self.slot_cycles, "idle_latency": self.latency(self.banyans - 1)}
