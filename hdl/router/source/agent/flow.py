"""The source agent's rules for one flow, as steps on its record."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.data import StructLayout
from amaranth.utils import exact_log2

from ....arithmetic import one_hot
from ....pipeline import register, stage
from ....wta.choosing import after, choose, choose_from_either
from ...rules import (
    ALERT_ACKS,
    ALERT_PERIOD,
    BRIEF_SHIFT,
    CHECK_SHIFT,
    MARGIN_SHIFT,
    QUIET_PERIOD,
    ROUTE_SLOTS,
    SIMILAR_SHIFT,
)
from ..mailbox import COST_BITS
from .route_store import SLOT_BITS

FLOW = StructLayout(
    {
        "filled": ROUTE_SLOTS,
        "turn": SLOT_BITS,
        "guided_turn": SLOT_BITS,
        "guided_out": 1,  # On the route of `guided_turn`.
        "guided_at": 32,  # With no route: when it started or, having given up, last asked.
        "alert": ALERT_ACKS.bit_length(),
        "exploring": 1,
        "since_probe": exact_log2(QUIET_PERIOD),
        "restarted": 1,
        "given_up": 1,
    }
)


class Flow:
    """The record of the flow in hand. Each method but `survey` is a cycle's work in a state.

    `overdue`, `stale`, `routed` and the next slots follow the record by a cycle.
    """

    def __init__(self, m: Module, now: Value, timeout: int) -> None:
        self._m, self._now = m, now
        self.record: Any = Signal(FLOW, name="flow")
        flow: Any = self.record
        self._age = age = Signal.like(now, name="age", reset_less=True)
        self.overdue = register(m, flow.guided_out & (age >= timeout), "overdue")
        self.stale = register(m, age >= timeout >> BRIEF_SHIFT, "stale")
        self.routed = register(m, flow.filled.any(), "routed")
        self._unchecked = register(m, age >= timeout << CHECK_SHIFT, "unchecked")
        self._next_slot = self._next_filled(flow.turn, "next_slot")
        self._next_guided = self._next_filled(flow.guided_turn, "next_guided")

        self._worst = Signal(COST_BITS, name="worst")
        self._dearest = Signal(SLOT_BITS, name="dearest")
        self._beaten = Signal(ROUTE_SLOTS, name="beaten")
        self._known, self._similar = Signal(name="known"), Signal(name="similar")

    def _next_filled(self, turn: Value, name: str) -> Value:
        filled = self.record.filled
        choice, _ = choose_from_either(self._m, filled & after(turn, ROUTE_SLOTS), filled, name)
        return register(self._m, choice.number, name)

    def load(self, record: Any) -> None:
        m = self._m
        m.d.sync += [self.record.eq(record), self._age.eq(self._now - record.guided_at)]

    def start(self, *, restarted: bool = False) -> None:
        m, flow = self._m, self.record
        m.d.sync += [flow.eq(0), flow.guided_at.eq(self._now), flow.alert.eq(ALERT_ACKS)]
        m.d.sync += [flow.restarted.eq(restarted), self._age.eq(0)]

    def ask_again(self) -> None:
        """A flow that has given up sends a smart packet if it is `stale`."""
        with self._m.If(self.stale):
            self._m.d.sync += self.record.guided_at.eq(self._now)

    def take_route(self) -> tuple[Value, Value]:
        """Move `turn` on for a data packet. Returns whether a smart and a guided one go with it."""
        m, flow = self._m, self.record
        due = flow.since_probe.all()
        guided = ~flow.guided_out & (due | self._unchecked)
        m.d.sync += [flow.turn.eq(self._next_slot), flow.since_probe.eq(flow.since_probe + 1)]
        waits = flow.exploring & ~flow.since_probe[: exact_log2(ALERT_PERIOD)].all()
        smart = due | flow.alert.any() & ~waits
        m.d.sync += flow.exploring.eq(flow.exploring | smart)
        with m.If(guided):
            m.d.sync += [
                flow.guided_turn.eq(self._next_guided),
                flow.guided_out.eq(1),
                flow.guided_at.eq(self._now),
            ]
        return smart, guided

    def lose_route(self) -> None:
        """Forget the route of `turn`, with any guided packet on it, and explore for another."""
        flow = self.record
        self._m.d.sync += [
            flow.filled.eq(flow.filled & ~one_hot(flow.turn, ROUTE_SLOTS)),
            flow.guided_out.eq(flow.guided_out & (flow.guided_turn != flow.turn)),
            flow.alert.eq(ALERT_ACKS),
            flow.exploring.eq(0),
        ]

    def begin_survey(self) -> None:
        self._m.d.sync += Cat(self._worst, self._beaten, self._known, self._similar).eq(0)

    def survey(self, when: Value, slot: Value, its_cost: Value, cost: Value) -> None:
        """Compare an acknowledged route's `cost` with a slot's, in this cycle and the next."""
        m, slack = self._m, its_cost[SIMILAR_SHIFT:]
        filled = when & self.record.filled.bit_select(slot, 1)
        dearer = filled & (its_cost > self._worst)
        with m.If(dearer):
            m.d.sync += [self._worst.eq(its_cost), self._dearest.eq(slot)]
        its = stage(
            m,
            "surveyed",
            slot=Mux(filled, one_hot(slot, ROUTE_SLOTS), 0),
            dearest=dearer,
            same=filled & (its_cost == cost),
            bar=(its_cost - its_cost[MARGIN_SHIFT:])[:COST_BITS],
            least=(its_cost - slack)[:COST_BITS],
            most=its_cost + slack,
        )
        m.d.sync += self._beaten.eq(self._beaten | Mux(cost < its.bar, its.slot, 0))
        m.d.sync += self._known.eq(self._known | its.same)
        with m.If(its.dearest):
            m.d.sync += self._similar.eq((its.least <= cost) & (cost <= its.most))

    def offer_route(self) -> tuple[Value, Value]:
        """Returns whether to keep the surveyed route, and in which slot."""
        m, flow, known, similar = self._m, self.record, self._known, self._similar
        dearest = one_hot(self._dearest, ROUTE_SLOTS)
        replaces = (self._beaten & dearest).any()
        empty = choose(m, ~flow.filled, "empty", shuffle=Const(-1, SLOT_BITS))
        joins = empty.found & (~flow.filled.any() | similar & ~known)
        keeps = Mux(replaces, ~(known & similar), joins)
        slot = Mux(replaces, self._dearest, empty.number)
        emptied = self._beaten & (dearest | flow.alert.any().replicate(ROUTE_SLOTS))
        m.d.sync += [
            flow.filled.eq(flow.filled & ~emptied | Mux(keeps, one_hot(slot, ROUTE_SLOTS), 0)),
            flow.guided_out.eq(flow.guided_out & ~emptied.bit_select(flow.guided_turn, 1)),
            flow.alert.eq(flow.alert - flow.alert.any()),
            flow.exploring.eq(0),
            flow.given_up.eq(0),
        ]
        return keeps, Cat(slot)
