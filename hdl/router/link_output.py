"""The output port controller: hellos first, then smart packets and acknowledgments, then data."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import fit, select_one
from ..pipeline import named
from ..streams import Stream, stream_of
from .control_queue import WORD
from .packet import WORD_BITS
from .parameters import RouterParameters


def word_as_beat(parameters: RouterParameters, bits: Any, last: Any = 0) -> Any:
    """One word of a packet's head, in a beat of its own."""
    keep = Const(-1, parameters.data_bits // 8)
    return Cat(fit(bits[:WORD_BITS], parameters.data_bits), keep, last)


class LinkOutput(wiring.Component):
    """Merges whole packets from `hellos`, `control` and `data` onto `link`, a cycle later.

    Data packets leave back to back. `offers_control` is high while `link` offers a control beat.
    """

    hellos: Stream
    control: Stream
    data: Stream
    link: Stream
    offers_control: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "hellos": In(stream_of(WORD)),
                "control": In(stream_of(WORD)),
                "data": In(stream_of(parameters.switch.output_layout)),
                "link": Out(stream_of(parameters.link_layout)),
                "offers_control": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sources, data = [self.hellos, self.control, self.data], self.data.payload
        beats = [
            *(word_as_beat(self.parameters, s.payload.bits, s.payload.last) for s in sources[:2]),
            Cat(data.tdata, data.tkeep, data.tlast),
        ]
        valid = Cat(source.valid for source in sources)
        # `turn` is settled a cycle ahead, and rests on data so that its packets need no gap.
        turn, inside = Signal(len(sources), init=0b100), Signal()
        free = ~self.link.valid | self.link.ready
        moves = named(m, (valid & turn).any() & free, "moves")
        beat = self.parameters.link_layout(select_one(turn, beats))
        m.d.comb += Cat(source.ready for source in sources).eq(turn & free.replicate(len(turn)))
        with m.If(free):
            m.d.sync += [self.link.valid.eq(moves), self.offers_control.eq(valid[1] & turn[1])]
        with m.If(moves):
            m.d.sync += [self.link.payload.eq(beat), inside.eq(~beat.tlast)]
        with m.If(moves & beat.tlast | ~moves & ~inside):
            # A control packet keeps the turn for a cycle, or data would get in before the next.
            hello, control = valid[0] & ~(moves & turn[0]), valid[1]
            m.d.sync += turn.eq(Cat(hello, ~hello & control, ~hello & ~control))
        return m
