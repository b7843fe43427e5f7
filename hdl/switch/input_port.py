"""An input: its virtual output queues, as linked lists in one RAM."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import at_least, exceeds
from ..pipeline import delay_flag, register
from ..ram import Ram
from ..streams import Stream, stream_of
from .backlog import Backlog
from .gate import FrameGate
from .page_pool import FETCHED_AHEAD, PagePool
from .parameters import PAGE_BEATS, SPARE_PAGES, SwitchParameters
from .reader import QueueReader, control_signature
from .writer import TAKE_CYCLES, QueueWriter


class InputPort(wiring.Component):
    """Stores whole frames, and sends them as `control` says.

    `drops` has a pulse for each counter in the parameters' `drop_notes`.
    """

    frames: Stream
    control: Any
    room: Signal
    stalled: Signal
    valid: Signal
    port: Signal
    beat: data.View
    drops: Signal

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "frames": In(stream_of(parameters.input_layout)),
                "control": In(control_signature(parameters)),
                "room": In(parameters.ports),
                "stalled": In(parameters.ports),
                "valid": Out(1),
                "port": Out(parameters.port_bits),
                "beat": Out(parameters.beat_layout),
                "drops": Out(len(parameters.drop_notes)),
            }
        )
        self.gate, self.writer = FrameGate(parameters), QueueWriter(parameters)
        self.backlog, self.reader = Backlog(parameters), QueueReader(parameters)
        self.pool = PagePool(
            parameters.page_bits, first_free=parameters.queues, instant=parameters.drop_bad_frames
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name in ("gate", "writer", "pool", "backlog", "reader"):
            m.submodules[name] = getattr(self, name)
        self._connect_writing(m)
        self._connect_reading(m)
        self._store(m)
        self._share_buffer(m)
        return m

    def _connect_writing(self, m: Module) -> None:
        gate, writer, pool, backlog = self.gate, self.writer, self.pool, self.backlog
        wiring.connect(m, wiring.flipped(self.frames), gate.frames)
        m.d.comb += [
            self.drops.eq(Cat(gate.abort, gate.misaddressed, gate.refused, gate.bad)),
            writer.valid.eq(gate.valid),
            writer.first.eq(gate.first),
            writer.queue.eq(gate.queue),
            writer.beat.eq(gate.beat),
            writer.new_page.eq(pool.page),
            pool.take.eq(writer.take),
            pool.commit.eq(writer.commit),
            backlog.ended.eq(writer.ended),
            backlog.ended_queue.eq(writer.ended_queue),
            backlog.new_tail.eq(writer.tail),
        ]
        if self.parameters.drop_bad_frames:
            # A bad frame may be short and have good ones hard on either side. So its pages go back
            # in the very cycle in which the dropped beat would have taken one.
            abandoned = gate.abort | gate.bad & ~gate.first
            m.d.comb += pool.rollback.eq(delay_flag(m, abandoned, TAKE_CYCLES, "abandoned"))
        else:
            # The pages go back at once, so that the pool has refilled for the next frame.
            m.d.comb += [pool.rollback.eq(gate.abort), writer.abort.eq(gate.abort)]

    def _connect_reading(self, m: Module) -> None:
        reader, backlog, control = self.reader, self.backlog, self.control
        m.d.comb += [
            reader.start.eq(control.start),
            reader.next_queue.eq(control.queue),
            reader.stop.eq(control.stop),
            reader.room.eq(self.room),
            reader.stalled.eq(self.stalled),
            reader.tail.eq(backlog.tail),
            backlog.read_queue.eq(reader.read_queue),
            backlog.sent_queue.eq(reader.sent_queue),
            backlog.drained.eq(reader.drained),
            backlog.sent.eq(reader.valid),
            backlog.head.eq(reader.head),
            self.pool.give.eq(reader.give),
            self.pool.given.eq(reader.given),
            control.waiting.eq(backlog.waiting),
            control.arrived.eq(backlog.arrived),
            control.suspended.eq(reader.suspended),
            control.busy.eq(reader.busy),
            control.ready.eq(reader.ready),
            self.valid.eq(reader.valid),
            self.port.eq(reader.sent_queue[self.parameters.classes - 1 :]),
            self.beat.eq(reader.beat),
        ]

    def _store(self, m: Module) -> None:
        """The reader uses a word or a link only from some cycles after it is written."""
        parameters, writer, reader = self.parameters, self.writer, self.reader
        beats = Ram(m, parameters.beat_layout.size, parameters.buffer_beats, "beats")
        links = Ram(m, parameters.link_layout.size, parameters.pages, "links")
        beats.write(writer.address, writer.word, writer.write)
        links.write(writer.link_address, writer.link, writer.write_link)
        m.d.comb += [
            reader.beat.eq(register(m, beats.read(reader.address), "read_beat")),
            reader.link.eq(register(m, links.read(reader.link_address), "read_link")),
        ]

    def _share_buffer(self, m: Module) -> None:
        parameters, gate, free = self.parameters, self.gate, self.pool.free
        long = at_least(self.backlog.pages, parameters.long_beats // PAGE_BEATS)
        m.d.comb += self.control.long.eq(self._by_queue(m, long, "long"))
        if not parameters.drops:
            m.d.sync += gate.open.eq(at_least(free, SPARE_PAGES - FETCHED_AHEAD))
            return
        # A frame is admitted only if the longest would fit, and only while its queue is shorter
        # than the space left. So one congested output takes at most half of that.
        m.d.comb += gate.open.eq(1)
        needed = -(-parameters.max_frame_beats // PAGE_BEATS) + SPARE_PAGES - FETCHED_AHEAD
        crowds = self._by_queue(m, exceeds(self.backlog.pages + needed, free), "crowds")
        fits = Cat(at_least(free, needed + parameters.priority_pages), at_least(free, needed))
        fits_now = register(m, fits[: parameters.classes], "fits").replicate(parameters.ports)
        m.d.comb += gate.admits.eq(fits_now & ~crowds)

    def _by_queue(self, m: Module, verdict: Value, name: str) -> Signal:
        """The latest `verdict` on each queue's length."""
        flags = Signal(self.parameters.queues, name=name)
        queue = register(m, self.backlog.measured, f"{name}_queue", reset=True)
        verdict = register(m, verdict, f"{name}_verdict", reset=True)
        m.d.sync += flags.bit_select(queue, 1).eq(verdict)
        return flags
