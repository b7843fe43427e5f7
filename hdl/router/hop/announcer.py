"""Keeps track of the entries that each neighbour is owed, and sends them when there is room."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...pipeline import delay_flag, named, register, stage
from ..parameters import RouterParameters
from .packet import SEQUENCE_BITS
from .scanner import VISIT, for_a_pass


class Announcer(wiring.Component):
    """The end of the sweep, which marks a destination's entry as pending on links, and sends it.

    In each `visit` it takes the destination's `address`, `route` and `split`, whether the route has
    `changed`, and the `old` marks. The schedule's `announce` cycles later come the `new` marks and
    the `entry`. `sends` has the links that are to send it, and `via_you` has that field for each.

    An urgent entry goes to a link that `has_room`, and a routine one to a link that `has_budget`.
    A pulse of `resend` or `resend_urgently` marks every destination in the next pass.

    The visit that ends a pass sends the router's own entry, from `own_address` and `own_sequence`,
    which is urgent after a pulse of `renewed`. `pass_ended` pulses with that visit's `sends`.
    """

    visit: Any
    address: Signal
    route: Any
    split: Any
    changed: Signal
    old: Any
    new: Any
    own_address: Signal
    own_sequence: Signal
    renewed: Signal
    up: Signal
    has_room: Signal
    has_budget: Signal
    resend: Signal
    resend_urgently: Signal
    entry: Any
    via_you: Signal
    sends: Signal
    pass_ended: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        formats, links = parameters.formats, parameters.ports
        super().__init__(
            {
                "visit": In(VISIT),
                "address": In(parameters.address_bits),
                "route": In(formats.route),
                "split": In(formats.split),
                "changed": In(1),
                "old": In(formats.pending),
                "new": Out(formats.pending),
                "own_address": In(parameters.address_bits),
                "own_sequence": In(SEQUENCE_BITS),
                "renewed": In(1),
                "up": In(links),
                "has_room": In(links),
                "has_budget": In(links),
                "resend": In(links),
                "resend_urgently": In(links),
                "entry": Out(formats.entry),
                "via_you": Out(links),
                "sends": Out(links),
                "pass_ended": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        old, split, visit, up = self.old, self.split, self.visit, self.up
        everyone = 2 ** len(up) - 1
        own_routine, own_urgent = Signal.like(up), Signal.like(up)
        # A neighbour that carries some of the traffic will not send it back, so needs no surcharge.
        outdated = old.used ^ split.used | Mux(old.edition ^ split.edition, ~split.used, 0)
        routine = Mux(visit.ends, own_routine, old.routine | outdated)
        urgent = Mux(visit.ends, own_urgent, old.urgent | Mux(self.changed, everyone, 0))
        routine |= for_a_pass(m, self.resend, visit, "resend")
        urgent |= for_a_pass(m, self.resend_urgently, visit, "resend_urgently")
        marked = Mux(visit.valid | visit.ends, up, 0)
        routine = register(m, routine & marked, "routine", reset=True)
        urgent = register(m, urgent & marked, "urgent", reset=True)
        ends = delay_flag(m, visit.ends, 1, "ends")
        now = stage(m, "marked", address=self.address, route=self.route, split=split)

        sends = named(m, urgent & self.has_room | routine & self.has_budget, "sending")
        m.d.sync += [
            self.sends.eq(sends),
            self.pass_ended.eq(ends),
            self.new.routine.eq(routine & ~sends),
            self.new.urgent.eq(urgent & ~sends),
            self.new.used.eq(now.split.used),
            self.new.edition.eq(now.split.edition),
        ]
        # A renewal is held over the end of a pass, where the old marks are written back.
        renewed = Signal()
        m.d.sync += renewed.eq(self.renewed | renewed & (visit.ends | ends))
        with m.If(self.pass_ended):
            m.d.sync += [own_routine.eq(self.new.routine), own_urgent.eq(self.new.urgent)]
        with m.If(renewed):
            m.d.sync += own_urgent.eq(everyone)

        entry = stage(
            m,
            "entry",
            address=Mux(ends, self.own_address, now.address),
            sequence=Mux(ends, self.own_sequence, now.route.sequence),
            request=Mux(ends, 0, now.route.request),
            distance=Mux(ends, 0, now.route.distance),
            surcharge=Mux(ends, 0, now.split.surcharge),
        )
        m.d.comb += [self.entry[name].eq(value) for name, value in vars(entry).items()]
        m.d.comb += self.via_you.eq(register(m, Mux(ends, 0, now.split.used), "used"))
        return m
