"""The winner-take-all core."""

from collections.abc import Iterable
from typing import Any, ClassVar

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..counters import occupancy
from ..pipeline import delay_flag, latch, named, register
from ..streams import Stream, send_results, stream_of
from .order import Order
from .tally import at_least
from .wta_parameters import ROUND_CYCLES, WtaParameters


class WinnerTakeAll(wiring.Component):
    """Picks winners among the inputs that request, so that no constraint set has too many.

    The winners are those that a walk through the requesting inputs would pick, taking each whose
    sets all have room. The walk goes by priority, and among equals by who won longest ago. So no
    loser could be added, and an input that no rival outranks loses at most `most_losses` times
    in a row.

    Each request gets one answer, in order. If no sets overlap, it comes `decision` cycles after
    the request is accepted, and a request is accepted in every cycle. Otherwise `decision` and
    `interval` are for a request that takes one round, and each further round adds two cycles.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = {
        "request_valid": "A request is offered.",
        "request_ready": "Low while answers pile up, and while overlapping sets are being decided.",
        "request_mask": "Bit i is high if input i competes.",
        "request_priority": "Unsigned, input 0 in the lowest bits. The highest goes first.",
        "winners_valid": "An answer is offered, in the order of the requests.",
        "winners_ready": "The answer is taken.",
        "winners_mask": "Bit i is high if input i won.",
    }

    request: Stream
    winners: Stream

    def __init__(self, parameters: WtaParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "request": In(stream_of(parameters.request_layout)),
                "winners": Out(stream_of(parameters.winners_layout)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        accepted = named(m, self.request.valid & self.request.ready, "accepted")
        answered = self.winners.valid & self.winners.ready
        unanswered = occupancy(m, parameters.room, accepted, answered, "unanswered")

        # `won` is 0 except in a cycle with `decided` high.
        won = Signal(parameters.ports)
        decide = self._in_rounds if parameters.overlapping else self._at_once
        decided, free = decide(m, accepted, won)
        m.d.comb += self.request.ready.eq(free & ~unanswered[-1])
        send_results(m, self.winners, decided, won, parameters.room)
        return m

    def _at_once(self, m: Module, accepted: Value, won: Signal) -> tuple[Value, Value | int]:
        """Three stages: take the request, compare priorities, and pick."""
        asked = register(m, self.request.payload, "asked")
        order = self._order(m, asked, won)
        valid = delay_flag(m, accepted, 1, "asked_valid")
        competing = register(m, Mux(valid, asked.mask, 0), "competing", reset=True)
        m.d.comb += won.eq(self._safe(m, order, competing))
        return delay_flag(m, valid, 1, "decided"), 1

    def _in_rounds(self, m: Module, accepted: Value, won: Signal) -> tuple[Value, Value | int]:
        """Rounds in which losers drop out, until all who are left are safe."""
        busy, decided = Signal(), Signal()
        free = named(m, ~busy | decided, "free")
        asked = latch(m, self.request.payload, free, "asked")
        order = self._order(m, asked, won)
        starting = delay_flag(m, accepted, 1, "starting")

        alive = Signal(self.parameters.ports, reset_less=True)
        safe = register(m, self._safe(m, order, alive), "safe")
        undecided = named(m, alive & ~safe & ~self._in_a_full_set(m, safe), "undecided")
        round_follows = Signal()
        dropping = delay_flag(m, round_follows, ROUND_CYCLES, "dropping")
        open_still = undecided.any()
        m.d.comb += [
            round_follows.eq(starting | dropping & open_still),
            won.eq(Mux(decided, alive, 0)),
        ]
        m.d.sync += [decided.eq(dropping & ~open_still), busy.eq(accepted | ~free)]
        with m.If(starting):
            m.d.sync += alive.eq(asked.mask)
        with m.Elif(dropping):
            m.d.sync += alive.eq(safe | undecided)
        return decided, free

    def _order(self, m: Module, asked: Any, won: Value) -> Order:
        parameters = self.parameters
        priorities = list(asked.priority) if parameters.priority_bits else []
        return Order(m, parameters.binding_sets, priorities, won, early=parameters.overlapping)

    def _safe(self, m: Module, order: Order, alive: Value) -> Value:
        """Those who win even if all who are alive ahead of them do."""
        crowded_out = []
        for place, (members, winners) in enumerate(self.parameters.binding_sets):
            behind = [
                named(m, Mux(alive[i], order.leads(i, members), 0), f"set_{place}_behind_{i}")
                for i in members
            ]
            crowded_out.append(at_least(m, winners, behind, f"set_{place}_crowded"))
        return alive & ~self._in_any_set(crowded_out)

    def _in_a_full_set(self, m: Module, safe: Value) -> Value:
        return self._in_any_set(
            at_least(m, winners, [safe[i] for i in members], f"set_{place}_full").replicate(
                len(members)
            )
            for place, (members, winners) in enumerate(self.parameters.binding_sets)
        )

    def _in_any_set(self, masks: Iterable[Value]) -> Value:
        """From a mask over the members of each set, the inputs that are marked in any."""
        marks: list[list[Value]] = [[] for _ in range(self.parameters.ports)]
        for (members, _), mask in zip(self.parameters.binding_sets, masks, strict=True):
            for place, member in enumerate(members):
                marks[member].append(mask[place])
        return Cat(Cat(bits).any() for bits in marks)
