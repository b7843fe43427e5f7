"""The source agent's ports, and the states that fetch a flow and decide what to send."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ....pipeline import register
from ....streams import Stream, stream_of
from ...control_queue import WORD, ControlQueue
from ...drops import DROPS
from ...packet import ADDRESSES, NO_ADDRESS, VERSION
from ...parameters import RouterParameters
from ...status import status_layout
from .acknowledgments import take_acknowledgment
from .desk import READ_CYCLES, Desk
from .holding import Holding
from .sending import send_data, send_probes


class SourceAgent(wiring.Component):
    """Serves one acknowledgment or one payload at a time, acknowledgments first.

    A payload with no route is left waiting on its stream, and tried again and again.
    """

    payloads: Stream
    acks: Stream
    status: Any
    data: Stream
    smart: Stream
    drops: Any
    overflow: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "payloads": In(stream_of(parameters.local_layout("tdest"))),
                "acks": In(stream_of(WORD)),
                "status": In(status_layout(parameters)),
                "data": Out(stream_of(parameters.switch.input_layout)),
                "smart": Out(stream_of(WORD)),
                "drops": Out(DROPS),
                "overflow": Out(parameters.ports + 1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        desk = Desk(m, self.parameters, self.status)
        head = desk.head
        m.submodules.queue = queue = ControlQueue(self.parameters.control_beats)
        wiring.connect(m, queue.words, wiring.flipped(self.smart))
        m.d.comb += [head.source.eq(self.status.address), head.destination.eq(desk.key.address)]
        m.d.comb += [head.hop.eq(desk.hops.word.address), queue.word.eq(head.word)]
        m.d.comb += [head.header.version.eq(VERSION), head.header.qos.eq(desk.key.qos)]
        m.d.sync += [self.drops.eq(0), self.overflow.eq(0), desk.keys.claim.eq(0)]
        nowhere = register(m, self._is_nobodys(desk.key), "nowhere")
        self._fetch_flow(m, desk, nowhere)
        take_acknowledgment(m, desk, self.acks)
        self._plan(m, desk)
        send_probes(m, desk, queue, self.drops)
        send_data(m, desk, self.payloads, self.data, self.drops, self.overflow)
        desk.finish()
        return m

    def _is_nobodys(self, key: Any) -> Value:
        unknown_class = key.qos >= self.parameters.qos_classes
        return (key.address == NO_ADDRESS) | (key.address == self.status.address) | unknown_class

    def _fetch_flow(self, m: Module, desk: Desk, nowhere: Value) -> None:
        keys, word, beat = desk.keys, self.acks.payload.bits, self.payloads.payload
        with desk.during("idle"):
            m.d.comb += self.acks.ready.eq(1)
            m.d.sync += [desk.for_ack.eq(self.acks.valid), desk.ack.eq(word)]
            m.d.sync += desk.key.eq(Cat(beat.tdest, beat.tuser))
            with m.If(self.acks.valid):
                desk.go("addressing")
            with m.Elif(self.payloads.valid):
                desk.go("finding", READ_CYCLES)
        with desk.during("addressing"), m.If(self.acks.valid):
            m.d.comb += self.acks.ready.eq(1)
            m.d.sync += [
                desk.key.address.eq(ADDRESSES(word).source),
                desk.key.qos.eq(desk.ack.qos),
            ]
            desk.go("finding", READ_CYCLES)
        with desk.during("finding"), m.If(desk.ready):
            m.d.sync += desk.number.eq(keys.number)
            with m.If(keys.found):
                desk.go("reading", READ_CYCLES)
            with m.Elif(desk.for_ack):
                desk.go("skipping")
            with m.Elif(nowhere):
                m.d.sync += self.drops.malformed.eq(1)
                desk.go("discarding")
            with m.Else():
                m.d.sync += keys.claim.eq(1)
                desk.flow.start()
                desk.go("planning", 1)
        with desk.during("reading"), m.If(desk.ready):
            m.d.sync += desk.slot.eq(0)
            desk.flow.load(desk.flows.word)
            with m.If(~desk.for_ack):
                desk.go("planning", 1)
            with m.Elif(desk.ack.guided):
                m.d.sync += desk.slot.eq(desk.ack.slot)
                desk.go("refreshing", READ_CYCLES)
            with m.Else():
                desk.go("surveying", READ_CYCLES)

    def _plan(self, m: Module, desk: Desk) -> None:
        flow, holding = desk.flow, Holding(m, desk.now, self.parameters.timeout_cycles)
        with desk.during("planning"), m.If(desk.ready):
            desk.go("probing")
            with m.If(flow.overdue):
                flow.start(restarted=True)
                desk.go("planning", 1)
            with m.Elif(flow.routed):
                smart, guided = flow.take_route()
                m.d.sync += [desk.smart_due.eq(smart), desk.guided_due.eq(guided)]
                holding.end()
            with m.Else():
                asks = holding.wait_for_route(flow)
                m.d.sync += [desk.smart_due.eq(asks), desk.guided_due.eq(0)]
