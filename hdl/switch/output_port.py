"""An output: the small FIFO that lets the fabric run without back-pressure."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..arithmetic import at_least
from ..streams import Stream, stream_of
from .parameters import CLOSING_BEATS, SwitchParameters

_READ_CYCLES = 4
"""`room` and the reader's copy of it take a cycle each, and the RAM takes two."""


class OutputPort(wiring.Component):
    """Buffers the beats that have crossed the fabric until the receiver takes them.

    `room` is high while every beat that could then be on its way would fit, including the last
    beats of a released connection, which are sent without regard to it.
    `stalled` says that there has been no room for `stall_cycles` cycles.
    """

    valid: Signal
    source: Signal
    beat: Any
    frames: Stream
    room: Signal
    stalled: Signal

    def __init__(self, parameters: SwitchParameters, number: int) -> None:
        self.parameters, self._number = parameters, number
        super().__init__(
            {
                "valid": In(1),
                "source": In(parameters.port_bits),
                "beat": In(parameters.beat_layout),
                "frames": Out(stream_of(parameters.output_layout)),
                "room": Out(1),
                "stalled": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, frames = self.parameters, self.frames
        if parameters.cells:  # One is crossing, one is being decided, and one is asked for.
            on_the_way = 3 * parameters.max_frame_beats
            depth = 1 << ceil_log2(on_the_way + parameters.max_frame_beats + 2)
        else:
            on_the_way, depth = _READ_CYCLES + parameters.fabric_latency + CLOSING_BEATS, 16
        width = parameters.beat_layout.size
        m.submodules.fifo = fifo = SyncFIFOBuffered(width=width + len(self.source), depth=depth + 1)
        m.d.comb += [
            fifo.w_en.eq(self.valid),
            fifo.w_data[:width].eq(self.beat),
            fifo.w_data[width:].eq(self.source),
            fifo.r_en.eq(frames.ready),
            frames.valid.eq(fifo.r_rdy),
            frames.payload.tid[parameters.id_bits :].eq(fifo.r_data[width:]),
            frames.payload.tdest.eq(self._number),
        ]
        stored = parameters.beat_layout(fifo.r_data[:width])
        for field, bits in parameters.beat_fields.items():
            m.d.comb += frames.payload[field][:bits].eq(stored[field])

        full_for = Signal(range(parameters.stall_cycles))
        timed_out = full_for == parameters.stall_cycles - 1
        # Counting the beat that is being written lets `room` fall a cycle sooner than it would
        # from the level alone, and yet rise in time to keep a draining FIFO from running dry.
        limit = fifo.depth - on_the_way
        full = Mux(self.valid, at_least(fifo.level, limit), at_least(fifo.level, limit + 1))
        m.d.sync += [
            self.room.eq(~full),
            full_for.eq(Mux(self.room, 0, full_for + 1)),
            self.stalled.eq(~self.room & (self.stalled | timed_out)),
        ]
        return m
