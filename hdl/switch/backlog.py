"""What an input's queues hold."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import one_hot
from ..pipeline import delay_flag, register, stage
from ..ram import SmallRam
from .parameters import OFFSET_BITS, SwitchParameters


class Backlog(wiring.Component):
    """Stands between the writer and the reader, and keeps no count of frames.

    The reader compares its place with the queue's `tail`, and says when it has `drained` it. The
    lengths of the queues are measured one a cycle, in turn: `measured` has `pages` of them.
    """

    ended: Signal
    ended_queue: Signal
    new_tail: Signal
    read_queue: Signal
    tail: Signal
    drained: Signal
    sent: Signal
    sent_queue: Signal
    head: Signal
    arrived: Signal
    waiting: Signal
    measured: Signal
    pages: Signal

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "ended": In(1),
                "ended_queue": In(parameters.queue_bits),
                "new_tail": In(parameters.position_bits),
                "read_queue": In(parameters.queue_bits),
                "tail": Out(parameters.position_bits),
                "drained": In(1),
                "sent": In(1),
                "sent_queue": In(parameters.queue_bits),
                "head": In(parameters.position_bits),
                "arrived": Out(parameters.queues),
                "waiting": Out(parameters.queues),
                "measured": Out(parameters.queue_bits),
                "pages": Out(parameters.page_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, depth = self.parameters, 1 << self.parameters.queue_bits
        tails = SmallRam(m, parameters.position_bits, depth, "tails")
        tails.write(self.ended_queue, self.new_tail, self.ended)
        m.d.comb += self.tail.eq(register(m, tails.read(self.read_queue), "read_tail"))

        # A frame that the reader just missed sets its flag as `drained` clears it, and wins. One
        # that the reader saw has set it by then. So this delay is exact.
        joined = Mux(self.ended, one_hot(self.ended_queue, parameters.queues), 0)
        drained_queue = register(m, self.sent_queue, "drained_queue")
        emptied = Mux(self.drained, one_hot(drained_queue, parameters.queues), 0)
        m.d.comb += self.arrived.eq(delay_flag(m, joined, 3, "joined"))
        m.d.sync += self.waiting.eq(self.waiting & ~emptied | self.arrived)

        heads, used = SmallRam(m, parameters.page_bits, depth, "heads"), Signal(parameters.queues)
        heads.write(self.sent_queue, self.head[OFFSET_BITS:], self.sent)
        with m.If(self.sent):
            m.d.sync += used.eq(used | one_hot(self.sent_queue, parameters.queues))
        turn = Signal(parameters.queue_bits)
        m.d.sync += turn.eq(turn + 1)
        ends = stage(
            m,
            "ends",
            queue=turn,
            tail=tails.read(turn)[OFFSET_BITS:],
            head=Mux(used.bit_select(turn, 1), heads.read(turn), 0),
            waiting=self.waiting.bit_select(turn, 1),
        )
        m.d.sync += [
            self.measured.eq(ends.queue),
            self.pages.eq(Mux(ends.waiting, ends.tail - ends.head, 0)),
        ]
        return m
