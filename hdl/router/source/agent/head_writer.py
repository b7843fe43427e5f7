"""Writes the head of a packet that starts at this router."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ....arithmetic import fit
from ...control_queue import WORD
from ...packet import ADDRESSES, HEADER, HOP, MAP_START
from ...parameters import RouterParameters


class HeadWriter(wiring.Component):
    """After `start`: the header, the addresses, this router, and the rest of the map's hops.

    It asks for the route's hop number `index` and takes it as `hop` two cycles later.
    """

    start: Signal
    header: Any
    source: Signal
    destination: Signal
    index: Signal
    hop: Signal
    valid: Signal
    word: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, width = parameters, parameters.address_bits
        super().__init__(
            {
                "start": In(1),
                "header": In(HEADER),
                "source": In(width),
                "destination": In(width),
                "index": Out(range(max(2, parameters.hop_limit))),
                "hop": In(width),
                "valid": Out(1),
                "word": Out(WORD),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        step, left = Signal(MAP_START + 2), Signal.like(self.header.hops)
        header, addresses, first, later = (step[i] for i in range(len(step)))
        last = (first | later) & (left == 1)
        m.d.sync += [
            step.eq(Cat(self.start, header, addresses, (first | later) & ~last)),
            left.eq(Mux(addresses, self.header.hops, left - 1)),
            self.index.eq(Mux(header, 0, self.index + 1)),
            self.valid.eq(step.any()),
            self.word.last.eq(last),
        ]
        with m.If(header):
            m.d.sync += self.word.bits.eq(self.header)
        with m.Elif(addresses):
            source = fit(self.source, ADDRESSES["source"].width)
            m.d.sync += self.word.bits.eq(Cat(source, self.destination))
        with m.Else():
            address = fit(Mux(first, self.source, self.hop), HOP["address"].width)
            m.d.sync += self.word.bits.eq(address)
        return m
