"""The source agent's states for a payload: the smart packets that go with it, and then itself."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal

from ....pipeline import register
from ....streams import Stream
from ....wta.choosing import choose
from ...control_queue import ControlQueue
from ...link_output import word_as_beat
from ...packet import Kind
from ...status import links_to
from .desk import READ_CYCLES, Desk


def send_probes(m: Module, desk: Desk, queue: ControlQueue, drops: Any) -> None:
    """One that finds no room is skipped, and counted."""
    flow, head = desk.flow.record, desk.head
    header, guiding = head.header, Signal()
    with desk.during("probing"):
        desk.save_flow()
        m.d.sync += guiding.eq(~desk.smart_due)
        with m.If(desk.smart_due):
            m.d.sync += desk.smart_due.eq(0)
            desk.go("preparing")
        with m.Elif(desk.guided_due):
            m.d.sync += [desk.guided_due.eq(0), desk.slot.eq(flow.guided_turn)]
            desk.go("preparing", READ_CYCLES)
        with m.Elif(desk.flow.routed):
            m.d.sync += desk.slot.eq(flow.turn)
            desk.go("routing", READ_CYCLES + 1)
        with m.Elif(flow.given_up):
            m.d.sync += drops.route_drops.eq(1)
            desk.go("discarding")
        with m.Else():
            desk.go("idle")
    with desk.during("preparing"), m.If(desk.ready):
        m.d.comb += head.start.eq(queue.fits_ack)
        m.d.sync += drops.control_drops.eq(~queue.fits_ack)
        desk.go("probing")
        with m.If(queue.fits_ack):
            desk.go("launching")
    with desk.during("launching"):
        m.d.comb += [
            header.kind.eq(Kind.SMART),
            header.guided.eq(guiding),
            header.slot.eq(Mux(guiding, desk.slot, 0)),
            header.hops.eq(1 + Mux(guiding, desk.slots.word.hops, 0)),
            queue.write.eq(head.valid),
            queue.commit.eq(head.word.last),
        ]
        with m.If(head.valid & head.word.last):
            desk.go("probing")


def send_data(
    m: Module, desk: Desk, payloads: Stream, data: Stream, drops: Any, overflow: Signal
) -> None:
    """Put a head on the payload, or discard it, or leave it waiting if its first link is down."""
    head, status, out, beat = desk.head, desk.status, data.payload, payloads.payload
    links = register(m, links_to(status, desk.slots.word.first), "links")
    payload = Cat(beat.tdata, beat.tkeep, beat.tlast)
    word = Mux(desk["carrying"], payload, word_as_beat(desk.parameters, head.word.bits))
    m.d.sync += [
        Cat(out.tdata, out.tkeep, out.tlast).eq(word),
        data.valid.eq(desk["heading"] & head.valid | desk["carrying"] & payloads.valid),
    ]
    with desk.during("routing"), m.If(desk.ready):
        port, full = choose(m, links, "port"), links & status.congested
        priority = desk.key.qos == desk.parameters.qos_classes - 1
        m.d.sync += [out.tdest.eq(port.number), out.tuser[1].eq(priority), overflow.eq(full)]
        m.d.sync += drops.queue_drops.eq(full.any())
        with m.If(~port.found):
            desk.go("losing")
        with m.Elif(full.any()):
            desk.go("discarding")
        with m.Else():
            m.d.comb += head.start.eq(1)
            desk.go("heading")
    _lose_route(m, desk)
    with desk.during("heading"):
        m.d.comb += [head.header.kind.eq(Kind.DUMB), head.header.position.eq(1)]
        m.d.comb += head.header.hops.eq(1 + desk.slots.word.hops)
        with m.If(head.valid & head.word.last):
            desk.go("carrying")
    for state in ("carrying", "discarding"):
        with desk.during(state):
            m.d.comb += payloads.ready.eq(1)
            with m.If(payloads.valid & beat.tlast):
                desk.go("idle")


def _lose_route(m: Module, desk: Desk) -> None:
    """Forget the route that was chosen, so that the payload's next try takes another."""
    with desk.during("losing"):
        desk.flow.lose_route()
        desk.go("recovering", 1)
    with desk.during("recovering"), m.If(desk.ready):
        with m.If(~desk.flow.routed):
            desk.flow.start(restarted=True)
        desk.go("saving")
    with desk.during("saving"):
        desk.save_flow()
        desk.go("idle")
