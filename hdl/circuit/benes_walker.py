"""Paull's algorithm for two centres, run on each level of a Beneš switch from the outside in."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ..pipeline import delay_flag, latch, named, register
from ..wta.choosing import choose
from .benes_half import Half, Neighbour, either, other_line
from .benes_parameters import BenesParameters
from .benes_tables import Tables
from .words import assign_bits, decoded


class Walker:
    """Gives each waiting call a side, at one call a cycle.

    Two calls that share an element take opposite sides, so calls form chains, which the walker
    follows. In one cycle it looks at the neighbours of the call `ahead`, and in the next it places
    that call while it looks at those of the next. Each level starts with the call last entered.
    """

    def __init__(self, m: Module, parameters: BenesParameters) -> None:
        self._m, self._parameters = m, parameters
        self.inlets, self.outlets = Half(m, parameters, "inlets"), Half(m, parameters, "outlets")
        self.tables = Tables(m, parameters)
        self.beginning = Signal()
        """Raise it after `Tables.enter`, and call `Half.begin` with it."""
        self.done = Signal()
        self.asked = Signal(parameters.port_bits)
        """While idle, `Tables.found` is the outlet of this inlet's call, a cycle later."""

        # At most one of these is high.
        self._looking = Signal(name="looking")  # at the first call of a walk
        self._walking = Signal(name="walking")
        self._parting = Signal(name="parting")  # from a stuck call, in both directions
        self._comparing = Signal(name="comparing")  # its two chains, until one ends
        self._picking = Signal(name="picking")  # a waiting call, by its inlet line
        self._descending = Signal(name="descending")  # to the next level

        self._next_page = Signal.like(self.tables.outermost, name="next_page", reset_less=True)
        self._innermost = named(m, self._next_page == parameters.levels, "innermost")
        self._outward = Signal(name="outward", reset_less=True)
        """The next step is by the outlet line."""
        self._call = register(m, self.tables.ahead, "call")
        self._side = Signal(name="side")
        """That `_call` takes."""
        self._middle = Signal(parameters.ports // 2, name="middle_plan")

        at_inlet, at_outlet = self._neighbours()
        # These two decide the next address, so they do without the direction of the walk.
        between = named(m, at_inlet.placed & at_outlet.placed, "between")
        clash = named(m, between & (at_inlet.side_left != at_outlet.side_left), "clash")
        compared = named(m, self._comparing & ~between, "compared")
        outward = register(m, self._outward, "call_outward")
        near, far = either(outward, at_inlet, at_outlet), either(outward, at_outlet, at_inlet)
        m.d.comb += self._side.eq(Mux(near.placed, near.side_left, far.placed & far.side_left))
        stuck, walked = self._walk(clash, far.waiting, compared)
        self._sequence(stuck, compared, walked)
        self._steer(stuck, compared, ~far.placed)

    @property
    def plan(self) -> Value:
        """The settings of all stages, once `done`."""
        return Cat(self.inlets.plan, self._middle, self.outlets.plan[::-1])

    def _neighbours(self) -> tuple[Neighbour, Neighbour]:
        """Of `_call`, at its inlet and at its outlet."""
        m, ahead, walking, outward = self._m, self.tables.ahead, self._walking, self._outward
        at_inlet = self.inlets.neighbour(ahead.inlet)
        at_outlet = self.outlets.neighbour(ahead.outlet)
        # A call is looked at before the last is marked as placed. In a ring of two, that last one
        # is also the next.
        last = Neighbour(Const(1), Const(0), ~self._side)
        closing = walking & (ahead.inlet[1:] == self._call.inlet[1:])
        at_inlet = at_inlet._replace(waiting=at_inlet.waiting & ~closing)
        return (
            either(walking & outward, last, at_inlet).registered(m, "at_inlet"),
            either(walking & ~outward, last, at_outlet).registered(m, "at_outlet"),
        )

    def _walk(self, clash: Value, next_waits: Value, compared: Value) -> tuple[Value, Value]:
        """Place `_call`. Returns whether it is stuck instead, and whether it ends the walk."""
        m, call, side = self._m, self._call, self._side
        pushing = Signal(reset_less=True)
        # Only a call that is known to be in the shorter chain may push its neighbour over.
        m.d.sync += pushing.eq(compared | self._looking & pushing | self._walking & clash)
        stuck = named(m, self._walking & clash & ~pushing, "stuck")
        placing = named(m, self._walking & ~stuck, "placing")
        onward = clash | next_waits
        m.d.sync += self._walking.eq(self._looking | placing & onward)

        self.inlets.place(call.inlet, side, placing)
        self.outlets.place(call.outlet, side, placing)
        with m.If(placing):
            lines = Cat(call.inlet[1:], side), Cat(call.outlet[1:], side)
            self.tables.enter(*lines, self._next_page, keep=~self._innermost)
        self._set_middle(delay_flag(m, placing & self._innermost, 1, "in_the_middle"))
        return stuck, placing & ~onward

    def _set_middle(self, when: Value) -> None:
        m, entry = self._m, self.tables.entry
        element = named(m, decoded(entry.inlet[1:], len(self._middle), when), "middle_element")
        crossed = entry.inlet[0] ^ entry.outlet[0]
        m.d.sync += self._middle.eq(assign_bits(self._middle, element, crossed))

    def _sequence(self, stuck: Value, compared: Value, walked: Value) -> None:
        m, descending, innermost = self._m, self._descending, self._innermost
        scanning, any_waiting = delay_flag(m, walked, 1, "scanning"), self.inlets.waiting.any()
        fetching = delay_flag(m, self._picking, 1, "fetching")
        m.d.sync += [
            self._looking.eq(self.beginning | descending & ~innermost | fetching | compared),
            self._parting.eq(stuck),
            self._comparing.eq(self._parting | self._comparing & ~compared),
            self._picking.eq(scanning & any_waiting),
            descending.eq(scanning & ~any_waiting),
            self.done.eq(descending & innermost),
        ]
        with m.If(descending):
            self.inlets.descend()
            self.outlets.descend()
            m.d.sync += self._next_page.eq(self._next_page + 1)
        with m.If(self.beginning):
            m.d.sync += self._next_page.eq(1)

    def _steer(self, stuck: Value, compared: Value, outward_is_shorter: Value) -> None:
        """Choose the call that is `ahead` in the next cycle, and the direction from there."""
        m, tables, outward = self._m, self.tables, self._outward
        active, page = Signal(), Signal.like(tables.outermost, name="page")
        m.d.sync += active.eq(self.beginning | active & ~self.done)
        last_page = Mux(active, register(m, page, "last_page"), tables.outermost)
        m.d.comb += page.eq(Mux(self._descending, self._next_page, last_page))

        new_level = named(m, self.beginning | self._descending, "new_level")
        stuck_call = latch(m, tables.ahead, self._parting, "stuck_call")
        jump: Any = Signal.like(tables.ahead, name="jump")
        back_to = Mux(self._comparing, stuck_call, self._call)
        m.d.comb += jump.eq(Mux(new_level, tables.entry, back_to))
        # A step inward from a line's neighbour leads to that line's call.
        lowest = self._lowest_waiting()
        with m.If(self._picking):
            m.d.comb += jump.inlet.eq(other_line(lowest))
        with m.If(~active & ~self.beginning):
            m.d.comb += jump.inlet.eq(other_line(self.asked))
        jumping = named(m, ~active | self._descending | self._picking | stuck | compared, "jumping")
        both = self._parting | self._comparing
        tables.step(page, jump, jumping, both | outward, both | ~outward)
        turned = ~self._picking & (new_level | stuck | ~outward)
        m.d.sync += outward.eq(Mux(compared, outward_is_shorter, turned))

    def _lowest_waiting(self) -> Value:
        """Of those that waited a cycle ago: winners within groups, then a winner among groups."""
        m, waiting = self._m, self.inlets.waiting
        size = 1 << (self._parameters.port_bits + 1) // 2
        starts = range(0, len(waiting), size)
        groups = [choose(m, waiting[i : i + size], f"group_{i}") for i in starts]
        found = register(m, Cat(group.found for group in groups), "group_found")
        lowest = [register(m, group.number, f"group_{i}_lowest") for i, group in enumerate(groups)]
        winner = choose(m, found, "group", payloads=lowest)
        return Cat(winner.payload, winner.number)
