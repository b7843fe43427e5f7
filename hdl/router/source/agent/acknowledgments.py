"""The source agent's states for an acknowledgment, which brings a route or remeasures one."""

from amaranth.hdl import Module

from ....pipeline import delay
from ....streams import Stream
from ...packet import HOP
from ...rules import ROUTE_SLOTS
from .desk import READ_CYCLES, Desk


def take_acknowledgment(m: Module, desk: Desk, acks: Stream) -> None:
    """Its `delay` is the route's cost, and its map runs from the destination back to here."""
    flow, slots, ack, word = desk.flow, desk.slots, desk.ack, acks.payload
    address = HOP(word.bits).address
    surveyed = delay(m, desk.slot, READ_CYCLES, "surveyed")
    flow.survey(desk["surveying"] & desk.ready, surveyed, slots.word.cost, ack.delay)
    with m.If(desk["reading"]):
        flow.begin_survey()
    with desk.during("refreshing"), m.If(desk.ready):
        with m.If(flow.record.guided_out & (flow.record.guided_turn == ack.slot)):
            m.d.comb += [*slots.store(slots.word), slots.new.cost.eq(ack.delay)]
            m.d.sync += flow.record.guided_out.eq(0)
        desk.go("passing")
    with desk.during("surveying"):
        m.d.sync += desk.slot.eq(desk.slot + 1)
        with m.If(desk.ready & (surveyed == ROUTE_SLOTS - 1)):
            desk.go("weighing")
    with desk.during("weighing"):
        desk.go("choosing")
    with desk.during("choosing"):
        keeps, slot = flow.offer_route()
        m.d.sync += [desk.slot.eq(slot), desk.index.eq(ack.hops - 2)]
        desk.go("passing")
        with m.If(keeps):
            desk.go("keeping")
    with desk.during("keeping"), m.If(acks.valid):
        m.d.comb += [acks.ready.eq(1), *desk.hops.store(address)]
        m.d.sync += desk.index.eq(desk.index - 1)
        with m.If(desk.index == 0):
            m.d.comb += [slots.storing.eq(1), slots.new.cost.eq(ack.delay)]
            m.d.comb += [slots.new.hops.eq(ack.hops - 1), slots.new.first.eq(address)]
            desk.go("passing")
    with desk.during("passing"):
        desk.save_flow()
        desk.go("skipping")
    with desk.during("skipping"):
        m.d.comb += acks.ready.eq(1)
        with m.If(acks.valid & word.last):
            desk.go("idle")
