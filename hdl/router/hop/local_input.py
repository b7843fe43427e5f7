"""A local port's input, which turns payloads into data packets."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...pipeline import delay_flag, latch, register
from ...streams import Stream, stream_of
from ..link_output import word_as_beat
from ..packet import ADDRESSES, NO_ADDRESS
from ..parameters import RouterParameters
from .packet import DATA_HEADER, VERSION, Kind


class LocalInput(wiring.Component):
    """Asks for each payload's route, and sends the payload to the switch behind its two head beats.

    `payloads` comes from the user, and `packets` goes to the switch, which must never stall it.
    `address` is this router's. Each `request` gets a `verdict`, with a pulse of `answered`. While
    `starting` is high, a payload with no route is held, and asked about again and again. `drops`
    pulses for a payload that has no destination or an unknown class.

    One payload is looked up at a time, while a FIFO still holds the end of the one before it. So
    packets leave back to back if each is at least as long as its lookup takes. That is the
    datasheet's `payload_interval`, plus any wait for the other inputs' lookups.
    """

    address: Signal
    starting: Signal
    payloads: Stream
    request: Stream
    answered: Signal
    verdict: Any
    packets: Stream
    drops: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "address": In(parameters.address_bits),
                "starting": In(1),
                "payloads": In(stream_of(parameters.local_layout("tdest"))),
                "request": Out(stream_of(parameters.formats.request)),
                "answered": In(1),
                "verdict": In(parameters.formats.verdict),
                "packets": Out(stream_of(parameters.switch.input_layout)),
                "drops": Out(parameters.drop_layout),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, payloads, request = self.parameters, self.payloads, self.request
        beat, depth = payloads.payload, 1 << ceil_log2(parameters.schedule.link_delay)
        m.submodules.fifo = fifo = SyncFIFO(width=parameters.link_layout.size, depth=depth)

        # `described` is high from a payload's first beat until its head has been sent.
        first, described, decided = Signal(init=1), Signal(), Signal()
        welcome = ~(first & described)
        m.d.comb += [
            payloads.ready.eq(fifo.w_rdy & welcome),
            fifo.w_en.eq(payloads.valid & welcome),
            fifo.w_data.eq(Cat(beat.tdata, beat.tkeep, beat.tlast)),
        ]
        with m.If(payloads.valid & payloads.ready):
            m.d.sync += [first.eq(beat.tlast), described.eq(described | first)]
        opening = latch(m, beat, ~described, "opening")

        opened = delay_flag(m, payloads.valid & payloads.ready & first, 1, "opened")
        malformed = (opening.tdest == NO_ADDRESS) | (opening.tuser >= parameters.qos_classes)
        again = self.answered & self.verdict.wait
        m.d.sync += [
            request.valid.eq(opened & ~malformed | again | request.valid & ~request.ready),
            self.drops.malformed.eq(opened & malformed),
        ]
        m.d.comb += [
            request.payload.destination.eq(opening.tdest),
            request.payload.source.eq(self.address),
            request.payload.stream.eq(opening.tid),
            request.payload.may_wait.eq(self.starting),
        ]
        verdict: Any = Signal.like(self.verdict)
        with m.If(self.answered):
            m.d.sync += [verdict.eq(self.verdict), decided.eq(~self.verdict.wait)]
        with m.If(self.drops.malformed):
            m.d.sync += [verdict.drop.eq(1), decided.eq(1)]

        at_header, at_addresses, in_payload = Signal(init=1), Signal(), Signal()
        dropping = latch(m, verdict.drop, at_header, "dropping")
        stored = parameters.link_layout(fifo.r_data)
        ends = in_payload & fifo.r_rdy & stored.tlast
        m.d.comb += fifo.r_en.eq(in_payload)
        m.d.sync += [
            at_header.eq(at_header & ~decided | ends),
            at_addresses.eq(at_header & decided),
            in_payload.eq(at_addresses | in_payload & ~ends),
            self.packets.valid.eq(
                Mux(at_header, decided & ~verdict.drop, ~dropping & (at_addresses | fifo.r_rdy))
            ),
        ]
        with m.If(at_addresses):
            m.d.sync += [described.eq(0), decided.eq(0)]

        head = word_as_beat(parameters, self._head(m, opening, verdict, at_header))
        priority = opening.tuser == parameters.qos_classes - 1
        leaving = Cat(Mux(in_payload, fifo.r_data, head), 0, priority, verdict.port)
        m.d.comb += self.packets.payload.eq(register(m, leaving, "leaving"))
        return m

    def _head(self, m: Module, opening: Any, verdict: Any, at_header: Signal) -> Any:
        """Return the packet's header while `at_header` is high, and otherwise its addresses."""
        header: Any = Signal(DATA_HEADER)
        addresses: Any = Signal(ADDRESSES)
        m.d.comb += [
            header.version.eq(VERSION),
            header.kind.eq(Kind.DATA),
            header.qos.eq(opening.tuser),
            header.hops.eq(1),
            header.stream.eq(opening.tid),
            header.detours.eq(verdict.detour),
            addresses.source.eq(self.address),
            addresses.destination.eq(opening.tdest),
        ]
        return Mux(at_header, header, addresses)
