"""Ends the packet that a link was bringing when its carrier fell."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..streams import Stream, stream_of
from .parameters import RouterParameters


class CarrierGuard(wiring.Component):
    """Passes a link's beats on in the same cycle, and makes sure that every packet ends.

    A packet that is under way, or that starts, while `carrier` is low ends at once in a beat with
    tlast and `cut` high, whose data means nothing. The rest of it is discarded, until its own tlast
    or the carrier's return. Otherwise the next packet would be taken for the rest of this one.
    """

    carrier: Signal
    link: Stream
    packets: Stream
    cut: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        link = stream_of(parameters.link_layout)
        super().__init__({"carrier": In(1), "link": In(link), "packets": Out(link), "cut": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        link, packets, down = self.link, self.packets, ~self.carrier
        inside, discarding = Signal(), Signal()
        m.d.comb += [
            link.ready.eq(1),
            self.cut.eq(down & ~discarding & (inside | link.valid)),
            packets.valid.eq(self.cut | link.valid & self.carrier),
            packets.payload.eq(link.payload),
            packets.payload.tlast.eq(link.payload.tlast | down),
        ]
        with m.If(packets.valid):
            m.d.sync += inside.eq(~packets.payload.tlast)
        ends = link.valid & link.payload.tlast
        m.d.sync += discarding.eq(down & (discarding | self.cut) & ~ends)
        return m
