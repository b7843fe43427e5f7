"""What the user chooses about a switch, and the sizes and layouts that follow."""

from dataclasses import dataclass
from functools import cached_property

from amaranth.lib.data import StructLayout
from amaranth.utils import ceil_log2

from ..parameters import ParameterError, choice, flag, number
from ..registers import RegisterMap, WithRegisters
from ..wta.arbiter_parameters import ArbiterParameters
from ..wta.fabric import FABRICS
from .registers import BAD_FRAME_NOTES, DROP_NOTES, switch_map

CELL_BYTES = 53
OFFSET_BITS = 3
PAGE_BEATS = 1 << OFFSET_BITS
"""Queues are linked lists of pages, and frames are packed into them end to end."""
LONG_BEATS = 128
"""A queue with so many keeps its connection, which spares the cycles of a change of partner."""
CLOSING_BEATS = 3
"""A connection is released so many beats early, which is how long the next one takes to start."""
CHANGE_CYCLES = 6
"""The most that starting and ending a read take."""
SPARE_PAGES = 10
"""Never filled: three are fetched ahead, and each beat on its way in may need one."""
_USUAL_FRAME_BYTES = 2048
_USUAL_BUFFER, _LARGEST_BUFFER = 2048, 65536
_SHORTEST_LIMIT = 4


@dataclass(frozen=True)
class SwitchParameters(WithRegisters):
    """Parameters of the AXI4-Stream switch."""

    ports: int = number(8, 2, 32, "Inputs, and outputs.")
    data_bits: int = number(32, 8, 512, "Width of tdata, in whole bytes.")
    fabric: str = choice("crossbar", FABRICS, "A crossbar, or a network of 2×2 elements.")
    mode: str = choice("frames", ("frames", "cells"), "Any frames, or one 53-byte cell a slot.")
    when_full: str = choice(
        "stall", ("stall", "drop"), "`drop` keeps tready high, and drops and counts whole frames."
    )
    drop_bad_frames: bool = flag("Drop and count a frame whose last beat has tuser's bit 0 set.")
    buffer_beats: int = number(
        None,
        256,
        _LARGEST_BUFFER,
        f"Buffer of each input, a power of two. By default {_USUAL_BUFFER}, "
        "or more if dropping needs it.",
    )
    max_frame_beats: int = number(
        None,
        _SHORTEST_LIMIT,
        32768,
        f"Longer frames are dropped. By default {_USUAL_FRAME_BYTES} bytes, "
        "or three quarters of the buffer if that is less.",
    )
    stall_cycles: int = number(
        8, 4, 1024, "How long an output stays full before its input goes to serve other outputs."
    )
    classes: int = number(1, 1, 2, "With 2, tuser's top bit on a first beat means high priority.")
    dest_bits: int = number(None, 1, 16, "Width of an input's tdest. By default, just enough.")
    id_bits: int = number(0, 0, 16, "Width of an input's tid, which is passed through.")
    user_bits: int = number(1, 1, 64, "Width of tuser, which is passed through.")
    counter_bits: int = number(32, 4, 62, "Width of the counters, which stop at their maximum.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data_bits % 8:
            raise ParameterError(f"--data-bits is {self.data_bits}; give a multiple of 8.")
        if self.buffer_beats is None:
            self._settle_buffer()
        if self.buffer_beats.bit_count() != 1:
            raise ParameterError(
                f"--buffer-beats is {self.buffer_beats}; give a power of two, "
                f"such as {1 << ceil_log2(self.buffer_beats)}."
            )
        if self.dest_bits is None:
            self._settle("dest_bits", self.port_bits)
        if self.dest_bits < self.port_bits:
            raise ParameterError(
                f"--dest-bits is {self.dest_bits}, too few for {self.ports} ports; "
                f"give {self.port_bits} or more."
            )
        if self.drop_bad_frames and self.user_bits < self.classes:
            raise ParameterError(
                "--drop-bad-frames reads tuser's bit 0 and --classes 2 reads its top bit; "
                "give --user-bits 2 or more."
            )
        self._settle_frame_limit()
        _ = self.arbiter  # It refuses a fabric that cannot have so many ports.

    def _settle_buffer(self) -> None:
        usual = min(self.beats_for(_USUAL_FRAME_BYTES), _USUAL_BUFFER * 3 // 4)
        longest = 0 if self.cells or not self.drops else self.max_frame_beats or usual
        self._settle("buffer_beats", _USUAL_BUFFER)
        while self._frame_room < longest and self.buffer_beats < _LARGEST_BUFFER:
            self._settle("buffer_beats", 2 * self.buffer_beats)

    @property
    def _frame_room(self) -> int:
        """The largest limit on a frame that the buffer allows."""
        # Each queue always owns a page. The rest must hold a whole frame, or nothing would move.
        pages = self.pages - self.queues - SPARE_PAGES - 1
        if self.drops:
            # A congested queue, and the last frame let into it, must leave room for another.
            pages = (pages - SPARE_PAGES - 2 * self.priority_pages) // 3
        return pages * PAGE_BEATS

    def _settle_frame_limit(self) -> None:
        room = self._frame_room
        if self.cells:
            cell = max(_SHORTEST_LIMIT, self.beats_for(CELL_BYTES))
            if self.max_frame_beats not in (None, cell):
                raise ParameterError("--mode cells sets the size; leave out --max-frame-beats.")
            self._settle("max_frame_beats", cell)
        elif self.max_frame_beats is None:
            usual = min(self.beats_for(_USUAL_FRAME_BYTES), self.buffer_beats * 3 // 4, room)
            self._settle("max_frame_beats", max(_SHORTEST_LIMIT, usual))
        if self.max_frame_beats > room:
            raise ParameterError(
                f"A frame may have {self.max_frame_beats} beats, but with {self.queues} queues a "
                f"buffer of {self.buffer_beats} has room for {max(0, room)}; raise --buffer-beats."
            )

    def beats_for(self, octets: int) -> int:
        return -(-8 * octets // self.data_bits)

    @property
    def cells(self) -> bool:
        return self.mode == "cells"

    @property
    def drops(self) -> bool:
        return self.when_full == "drop"

    @property
    def drop_notes(self) -> dict[str, str]:
        """The counters of dropped frames that this switch has, each with its meaning."""
        return DROP_NOTES | (BAD_FRAME_NOTES if self.drop_bad_frames else {})

    @property
    def port_bits(self) -> int:
        return ceil_log2(self.ports)

    @property
    def queues(self) -> int:
        """At each input. Queue `classes`·d + c is for output d, and c is 1 for high priority."""
        return self.ports * self.classes

    @property
    def queue_bits(self) -> int:
        return self.port_bits + self.classes - 1

    @property
    def pages(self) -> int:
        return self.buffer_beats // PAGE_BEATS

    @property
    def page_bits(self) -> int:
        return ceil_log2(self.pages)

    @property
    def position_bits(self) -> int:
        """A position counts a queue's beats, modulo the buffer's size, which no queue reaches."""
        return self.page_bits + OFFSET_BITS

    @property
    def long_beats(self) -> int:
        """A queue of so many beats keeps its connection.

        That is half of its even share of a full buffer, or enough to pay for a change of partner.
        Under a heavy load queues grow until they are long, so any more would only add delay.
        """
        return min(max(1, self.pages // (2 * self.ports)) * PAGE_BEATS, LONG_BEATS)

    @property
    def priority_pages(self) -> int:
        """What dropping keeps from frames of low priority."""
        return self.pages // 8 if self.drops and self.classes > 1 else 0

    @cached_property
    def arbiter(self) -> ArbiterParameters:
        if self.cells:
            return ArbiterParameters(ports=self.ports, fabric=self.fabric, classes=self.classes)
        # Flipping would have to work round the routes in use. Ports left over try again at once.
        if self.fabric == "crossbar":
            return ArbiterParameters(ports=self.ports, fabric=self.fabric, rounds=2)
        return ArbiterParameters(ports=self.ports, fabric=self.fabric, policy="proposing", rounds=2)

    @property
    def beat_fields(self) -> dict[str, int]:
        """What is stored of each beat."""
        fields = {"tdata": self.data_bits, "tkeep": self.data_bits // 8, "tlast": 1}
        return fields | {"tuser": self.user_bits} | ({"tid": self.id_bits} if self.id_bits else {})

    @property
    def beat_layout(self) -> StructLayout:
        return StructLayout(self.beat_fields)

    @property
    def link_layout(self) -> StructLayout:
        """What is stored of each full page: the next `page`, and where a frame ends in that.

        If `marked`, the frame that holds this page's last beat ends just before offset `end` of
        the next page. The reader thus learns of an end some beats before it gets there.
        """
        return StructLayout({"page": self.page_bits, "end": OFFSET_BITS, "marked": 1})

    @property
    def input_layout(self) -> StructLayout:
        return StructLayout(self.beat_fields | {"tdest": self.dest_bits})

    @property
    def output_layout(self) -> StructLayout:
        tid = self.id_bits + self.port_bits
        return StructLayout(self.beat_fields | {"tid": tid, "tdest": self.dest_bits})

    @property
    def fabric_latency(self) -> int:
        return self.port_bits if self.fabric != "crossbar" or self.ports == 2 else 2

    @property
    def decision_period(self) -> int:
        """A grant takes three cycles to show in the next request."""
        period = self.arbiter.decision_cycles + 3
        return max(period, self.max_frame_beats + CHANGE_CYCLES) if self.cells else period

    @cached_property
    def register_map(self) -> RegisterMap:
        return switch_map(self)

    @property
    def timing(self) -> dict[str, int]:
        return {"slot" if self.cells else "decision_period": self.decision_period}
