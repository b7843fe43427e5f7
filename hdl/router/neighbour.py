"""A link's status: who is at its far end, and how far away."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import delay_flag
from ..streams import Stream, stream_of
from .control_queue import WORD
from .packet import ADDRESSES, HEADER, NO_ADDRESS, VERSION, Kind
from .parameters import RouterParameters
from .rules import SILENT_PERIODS


def hello_layout(parameters: RouterParameters) -> data.StructLayout:
    fields = {"valid": 1, "reply": 1, "stamp": HEADER["delay"].width}
    return data.StructLayout(fields | {"sender": parameters.address_bits})


class Neighbour(wiring.Component):
    """Sends a hello each `period` and as the carrier comes up, and answers the far end's.

    A reply returns the hello's stamp, moved on by the time that it was held. So the round trip is
    measured on one clock, modulo 2^24 cycles, and the two ends need share no time.

    The link is `up` while it has a carrier and a neighbour, given or heard. Under hop forwarding it
    comes up only with a reply, so that its `delay` is known.
    """

    carrier: Signal
    given_address: Signal
    own_address: Signal
    now: Signal
    period: Signal
    heard: Any
    hellos: Stream
    address: Signal
    up: Signal
    delay: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self._needs_delay, stamp_bits = parameters.by_hop, HEADER["delay"].width
        super().__init__(
            {
                "carrier": In(1),
                "given_address": In(parameters.address_bits),
                "own_address": In(parameters.address_bits),
                "now": In(stamp_bits),
                "period": In(1),
                "heard": In(hello_layout(parameters)),
                "hellos": Out(stream_of(WORD)),
                "address": Out(parameters.address_bits),
                "up": Out(1),
                "delay": Out(stamp_bits - 1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        heard, given = self.heard, self.given_address != NO_ADDRESS
        alive, had_carrier = Signal(SILENT_PERIODS), Signal()
        hello_due = Signal()
        reply_due = Signal()
        second_word = Signal()
        stamp = Signal.like(self.now)

        header: Any = Signal(HEADER)
        addresses: Any = Signal(ADDRESSES)
        m.d.comb += [
            header.version.eq(VERSION),
            header.kind.eq(Kind.HELLO),
            header.guided.eq(reply_due),
            header.delay.eq(Mux(reply_due, stamp, self.now)),
            addresses.source.eq(self.own_address),
            self.hellos.valid.eq(hello_due | reply_due | second_word),
            self.hellos.payload.bits.eq(Mux(second_word, addresses, header)),
            self.hellos.payload.last.eq(second_word),
        ]
        with m.If(self.hellos.valid & self.hellos.ready):
            m.d.sync += second_word.eq(~second_word)
            with m.If(~second_word):
                m.d.sync += [reply_due.eq(0), hello_due.eq(hello_due & reply_due)]

        m.d.sync += [had_carrier.eq(self.carrier), stamp.eq(stamp + 1)]
        with m.If(self.carrier & (self.period | ~had_carrier)):
            m.d.sync += hello_due.eq(1)
        with m.If(self.period):
            m.d.sync += alive.eq(alive[1:])
        with m.If(heard.valid & (heard.sender != NO_ADDRESS)):
            m.d.sync += self.address.eq(heard.sender)
            # Only a reply shows that the link works in both directions.
            with m.If(heard.reply | (not self._needs_delay)):
                m.d.sync += alive.eq(-1)
            with m.If(heard.reply):
                m.d.sync += self.delay.eq((self.now - heard.stamp)[1 : len(stamp)])
            with m.Else():
                m.d.sync += [reply_due.eq(1), stamp.eq(heard.stamp)]
        with m.If(given):
            m.d.sync += self.address.eq(self.given_address)
        is_up = self.carrier & (given | alive[0])
        if self._needs_delay:
            hears = heard.valid & (heard.sender != NO_ADDRESS)
            is_up &= self.up | delay_flag(m, hears & heard.reply, 1, "answered")
            # The far end may have missed the first hello, so the link need not wait for the next.
            with m.If(hears & ~heard.reply & self.carrier & ~self.up):
                m.d.sync += hello_due.eq(1)
        m.d.sync += self.up.eq(is_up)
        return m
