"""Sends frames from one of an input's queues."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import one_hot
from ..pipeline import delay, delay_flag, latch, named, register
from ..ram import SmallRam
from .parameters import OFFSET_BITS, SwitchParameters


def control_signature(parameters: SwitchParameters) -> wiring.Signature:
    """A scheduler's hold on one input."""
    return wiring.Signature(
        {
            "waiting": In(parameters.queues),  # The queue holds a whole frame, or a frame's rest.
            "long": In(parameters.queues),
            "suspended": In(parameters.queues),  # Its output stalled in the middle of a frame.
            "arrived": In(parameters.queues),  # A frame has just joined the queue.
            "busy": In(1),
            "start": Out(1),  # Only while not busy.
            "queue": Out(parameters.queue_bits),
            "stop": Out(1),  # At the end of this frame.
        }
    )


class QueueReader(wiring.Component):
    """After `start`, sends the queue's frames back to back, until it is empty or told to `stop`.

    RAM answers in two cycles, so reads run two beats ahead, and those past the end are thrown
    away. Reading pauses while the output has no `room`. If it is `stalled`, the reader lets go even
    in mid-frame, so that the input can serve other outputs.
    """

    start: Signal
    next_queue: Signal
    stop: Signal
    busy: Signal
    suspended: Signal
    room: Signal
    stalled: Signal
    waiting: Signal
    queue: Signal
    tail: Signal
    drained: Signal
    address: Signal
    next_page: Signal
    beat: Any
    valid: Signal
    head: Signal
    give: Signal
    given: Signal

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "start": In(1),
                "next_queue": In(parameters.queue_bits),
                "stop": In(1),
                "busy": Out(1),
                "suspended": Out(parameters.queues),
                "room": In(parameters.ports),
                "stalled": In(parameters.ports),
                "waiting": In(parameters.queues),
                "queue": Out(parameters.queue_bits),
                "tail": In(parameters.position_bits),
                "drained": Out(1),
                "address": Out(parameters.position_bits),
                "next_page": In(parameters.page_bits),
                "beat": In(parameters.beat_layout),
                "valid": Out(1),
                "head": Out(parameters.position_bits),
                "give": Out(1),
                "given": Out(parameters.page_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, queue = self.parameters, self.queue
        port = queue[parameters.classes - 1 :]
        loading = delay_flag(m, self.start, 1, "loading")
        with m.If(~self.busy):
            m.d.sync += queue.eq(self.next_queue)
        mine = named(m, one_hot(queue, parameters.queues), "mine")

        position = Signal(parameters.position_bits, reset_less=True)
        page = Signal(parameters.page_bits, reset_less=True)
        streaming, fetching = Signal(), Signal()
        room = register(m, self.room.bit_select(port, 1), "has_room")
        page_ends = position[:OFFSET_BITS].all()
        link_pending = delay_flag(m, loading, 1, "link_asked")
        link_pending |= delay_flag(m, link_pending, 1, "link_read")
        reads = named(m, streaming & room & ~(page_ends & link_pending), "reads")
        m.d.comb += self.address.eq(Cat(position[:OFFSET_BITS], page))

        heads = SmallRam(m, len(Cat(position, page)), 1 << len(queue), "heads")
        used = Signal(parameters.queues)
        first_head = queue.shift_left(len(position))
        with m.If(loading):
            head = Mux(used.bit_select(queue, 1), heads.read(queue), first_head)
            m.d.sync += Cat(position, page).eq(head)
        with m.Elif(reads):
            m.d.sync += [position.eq(position + 1), page.eq(Mux(page_ends, self.next_page, page))]

        # When a beat comes out of RAM, these are as they were just after it was read.
        at_tail = register(m, position == self.tail, "at_tail")
        after = register(m, Cat(position, page), "after")
        heads.write(queue, after, self.valid)
        m.d.comb += self.head.eq(after)
        m.d.sync += [
            self.drained.eq(self.valid & at_tail),
            self.give.eq(self.valid & (after[:OFFSET_BITS] == 0)),
        ]
        m.d.comb += self.given.eq(delay(m, page, 3, "read_page"))
        with m.If(self.valid):
            m.d.sync += used.eq(used | mine)

        resumed = latch(m, (self.suspended & mine).any(), loading, "resumed")
        stop = register(m, self.stop | resumed & ~loading, "stopping")
        finishes = named(m, self.valid & (at_tail | self.beat.tlast & stop), "finishes")
        leaves = self._leave_if_stalled(
            m, port, mine, loading, streaming & ~fetching & ~room, resumed
        )
        m.d.sync += [fetching.eq(reads & ~finishes), self.valid.eq(fetching & ~finishes)]
        has_frame = (self.waiting & mine).any()
        # The scheduler needs time to see that the output is locked, before it sees it free.
        done = finishes | loading & ~has_frame | delay_flag(m, leaves, 3, "leaving")
        m.d.sync += [
            streaming.eq(Mux(loading, has_frame, streaming & ~finishes & ~leaves)),
            self.busy.eq(self.start | self.busy & ~done),
        ]
        return m

    def _leave_if_stalled(
        self, m: Module, port: Any, mine: Any, loading: Any, paused: Any, resumed: Any
    ) -> Any:
        stalled = register(m, self.stalled.bit_select(port, 1), "is_stalled")
        leaves = named(m, paused & ~self.valid & stalled, "leaves")
        sent, frame_open = Signal(), Signal(reset_less=True)
        with m.If(loading):
            m.d.sync += [sent.eq(0), self.suspended.eq(self.suspended & ~mine)]
        with m.If(self.valid):
            m.d.sync += [sent.eq(1), frame_open.eq(~self.beat.tlast)]
        with m.If(leaves & Mux(sent, frame_open, resumed)):
            m.d.sync += self.suspended.eq(self.suspended | mine)
        return leaves
