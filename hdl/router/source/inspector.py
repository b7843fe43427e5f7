"""The security controller's view of a link: which packets may come in."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...pipeline import delay_flag, latch, register
from ..packet import ADDRESSES, HEADER, HOP, MAP_START, VERSION, WORD_BITS, Kind
from ..parameters import RouterParameters
from ..status import links_to, status_layout

FAULTS = data.StructLayout({"malformed": 1, "expired": 1, "mismatched": 1})


class Inspector(wiring.Component):
    """Passes each beat on two cycles later, with its packet's `header`. Bit i of `at` is set for a
    packet's beat number i. `faults` is what has been found wrong up to and including that beat, and
    `onward` the links that lead to the address in it. A packet that is `cut` is malformed.
    """

    valid: Signal
    beat: Any
    cut: Signal
    status: Any
    seen: Signal
    seen_beat: Any
    seen_cut: Signal
    at: Signal
    header: Any
    faults: Any
    onward: Signal

    def __init__(self, parameters: RouterParameters, link: int) -> None:
        self.parameters, self._link = parameters, link
        super().__init__(
            {
                "valid": In(1),
                "beat": In(parameters.link_layout),
                "cut": In(1),
                "status": In(status_layout(parameters)),
                "seen": Out(1),
                "seen_beat": Out(parameters.link_layout),
                "seen_cut": Out(1),
                "at": Out(MAP_START + 3),
                "header": Out(HEADER),
                "faults": Out(FAULTS),
                "onward": Out(parameters.ports),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, status, header, faults = self.parameters, self.status, self.header, self.faults
        valid, beat = delay_flag(m, self.valid, 1, "valid"), register(m, self.beat, "beat")
        cut = delay_flag(m, self.cut, 1, "cut")
        word = beat.tdata[:WORD_BITS]
        # `place` stops counting past the longest map.
        place, at = Signal(range(parameters.control_beats + 4)), Signal.like(self.at, init=1)
        first, second = at[0], at[1]
        with m.If(valid):
            more = place < parameters.control_beats + 2
            m.d.sync += [
                place.eq(Mux(beat.tlast, 0, place + more)),
                at.eq(Mux(beat.tlast, 1, at << 1)),
            ]

        arriving, ends, address = HEADER(word), ADDRESSES(word), HOP(word).address
        hello, dumb = header.kind == Kind.HELLO, header.kind == Kind.DUMB
        own_place = latch(m, arriving.position + MAP_START, first, "own_place")
        last_place = latch(m, arriving.hops + (MAP_START - 1), first, "last_place")
        width = parameters.address_bits
        unaddressable = ends.source[width:].any() | ends.destination[width:].any()
        wrong_length = Mux(
            dumb, beat.tlast & (place <= last_place), beat.tlast ^ (place == last_place)
        )
        for_here = latch(m, ends.destination == status.address, valid & second, "for_here")
        ends_here = (place == last_place) & (place == own_place)
        still_walking = (header.kind == Kind.SMART) & ~header.guided
        mismatched = ~hello & (
            (place + 1 == own_place) & (address != status.neighbour[self._link])
            | (place == own_place) & (address != status.address)
            | ends_here & ~for_here & ~still_walking
        )

        with m.If(valid & first):
            m.d.sync += [
                header.eq(word),
                faults.malformed.eq(~self._well_formed(arriving) | beat.tlast),
                faults.expired.eq(arriving.hops > parameters.map_words),
                faults.mismatched.eq(0),
            ]
        with m.Elif(valid):
            malformed = cut | second & unaddressable | wrong_length & ~faults.expired
            m.d.sync += [
                faults.malformed.eq(faults.malformed | malformed),
                faults.mismatched.eq(faults.mismatched | mismatched),
            ]
        onward = Mux(address[width:].any(), 0, links_to(status, address[:width]))
        m.d.sync += [self.seen.eq(valid), self.at.eq(at), self.onward.eq(onward)]
        m.d.sync += self.seen_cut.eq(cut)
        m.d.comb += self.seen_beat.eq(register(m, beat, "seen_beat"))
        return m

    def _well_formed(self, header: Any) -> Value:
        on_the_map = (header.position != 0) & (header.position < header.hops)
        at_its_end = header.guided | (header.position + 1 == header.hops)
        sound = Mux(
            header.kind == Kind.HELLO,
            header.hops == 0,
            on_the_map
            & ((header.kind != Kind.SMART) | at_its_end)
            & ((header.kind != Kind.DUMB) | (header.position == 1)),
        )
        return sound & (header.version == VERSION) & (header.qos < self.parameters.qos_classes)
