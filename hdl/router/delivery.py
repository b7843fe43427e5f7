"""A local port's output: payloads, without their packets' heads."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..streams import Stream, stream_of
from .packet import ADDRESSES, HEADER, WORD_BITS
from .parameters import RouterParameters


class Delivery(wiring.Component):
    """Turns the `packets` that have arrived into `payloads`, in the same cycle.

    It takes off the first `head_beats` of each, and keeps their class and their source.
    """

    packets: Stream
    payloads: Stream

    def __init__(self, parameters: RouterParameters, head_beats: int) -> None:
        self._head_beats = head_beats
        super().__init__(
            {
                "packets": In(stream_of(parameters.switch.output_layout)),
                "payloads": Out(stream_of(parameters.local_layout("tid"))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat, out = self.packets.payload, self.payloads.payload
        head, word = Signal(self._head_beats, init=1), beat.tdata[:WORD_BITS]
        m.d.comb += [
            Cat(out.tdata, out.tkeep, out.tlast).eq(Cat(beat.tdata, beat.tkeep, beat.tlast)),
            self.payloads.valid.eq(self.packets.valid & ~head.any()),
            self.packets.ready.eq(self.payloads.ready | head.any()),
        ]
        with m.If(self.packets.valid & self.packets.ready):
            m.d.sync += head.eq(Mux(beat.tlast, 1, head << 1))
            with m.If(head[0]):
                m.d.sync += out.tuser.eq(HEADER(word).qos)
            with m.If(head[1]):
                m.d.sync += out.tid.eq(ADDRESSES(word).source)
        return m
