"""The numbers on a link's packets, by which the far end notices that some were lost."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...pipeline import delay_flag
from ...streams import Stream, stream_of
from ..packet import WORD_BITS
from ..parameters import RouterParameters
from .packet import DATA_HEADER, LOSS_BITS, NUMBER_BITS
from .rules import LOSS_AVERAGE_SHIFT


class Numberer(wiring.Component):
    """Stamps each data packet on its way from the switch to a link, in the same cycle.

    Packets pass from `packets` to `numbered`. `number` is that of the link's next packet, and also
    rises with `advertised`, which pulses as an advertisement's header is sent. While the link is
    not `up`, whole packets are discarded instead, and each pulses `discarded`.
    """

    up: Signal
    packets: Stream
    numbered: Stream
    advertised: Signal
    number: Signal
    discarded: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        packets = stream_of(parameters.switch.output_layout)
        super().__init__(
            {
                "up": In(1),
                "packets": In(packets),
                "numbered": Out(packets),
                "advertised": In(1),
                "number": Out(NUMBER_BITS),
                "discarded": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        packets, numbered = self.packets, self.numbered
        first, discarding = Signal(init=1), Signal()
        # A data packet comes through the switch with its number blank.
        blank = DATA_HEADER(packets.payload.tdata[:WORD_BITS]).number
        stamped = DATA_HEADER(numbered.payload.tdata[:WORD_BITS]).number
        m.d.comb += [
            numbered.valid.eq(packets.valid & ~discarding),
            numbered.payload.eq(packets.payload),
            stamped.eq(blank | Mux(first, self.number, 0)),
            packets.ready.eq(numbered.ready | discarding),
        ]
        moves = packets.valid & packets.ready
        with m.If(moves):
            m.d.sync += first.eq(packets.payload.tlast)
        with m.If(Mux(moves, packets.payload.tlast, first)):
            m.d.sync += discarding.eq(~self.up)
        with m.If(moves & first & ~discarding | self.advertised):
            m.d.sync += self.number.eq(self.number + 1)
        m.d.sync += self.discarded.eq(packets.valid & first & discarding)
        return m


class LossMeter(wiring.Component):
    """The kernel `count_arrival`: it checks the `number` that comes with each pulse of `numbered`.

    Two cycles later `loss_in` has the moving average of gaps. `missing` is set by a gap, by a pulse
    of `lost_entries` and while the link is not `up`, and is cleared when the neighbour reports that
    it is resending. The first packet after the link comes up shows no gap, whatever its number.

    `reported` pulses with the `report` in each advertisement, whose loss is kept in `loss_out`.
    """

    up: Signal
    numbered: Signal
    number: Signal
    reported: Signal
    report: Any
    lost_entries: Signal
    missing: Signal
    loss_in: Signal
    loss_out: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        super().__init__(
            {
                "up": In(1),
                "numbered": In(1),
                "number": In(NUMBER_BITS),
                "reported": In(1),
                "report": In(parameters.formats.link_report),
                "lost_entries": In(1),
                "missing": Out(1, init=1),
                "loss_in": Out(LOSS_BITS),
                "loss_out": Out(LOSS_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        expected, in_step, gap = Signal(NUMBER_BITS), Signal(), Signal()
        with m.If(self.numbered):
            m.d.sync += expected.eq(self.number + 1)
        m.d.sync += [
            in_step.eq(self.up & (in_step | self.numbered)),
            gap.eq(self.numbered & in_step & (self.number != expected)),
        ]
        # The step is 2^-shift of the way to all ones after a gap, and otherwise to 0, rounded down.
        loss, shift = self.loss_in, LOSS_AVERAGE_SHIFT
        step = Cat(~loss[shift:], (~gap).replicate(shift))
        exact = ~gap & ~loss[:shift].any()
        with m.If(delay_flag(m, self.numbered, 1, "counted")):
            m.d.sync += loss.eq((Cat(1, loss) + Cat(exact, step))[1:])

        with m.If(self.reported):
            m.d.sync += self.loss_out.eq(self.report.loss)
        # A gap just before that advertisement is made good by the entries that follow it.
        resending = delay_flag(m, self.reported & self.report.resending, 1, "resending")
        m.d.sync += self.missing.eq(
            (self.missing | gap) & ~resending | self.lost_entries | ~self.up
        )
        return m
