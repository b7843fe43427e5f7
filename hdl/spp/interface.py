"""The smart-packet interface: from a lookup and its entry's ranking to an output port."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import one_hot
from ..counters import occupancy
from ..pipeline import delay, delay_flag, named, register, stage
from ..prng import random_word
from ..streams import Stream, send_results, stream_of
from .formats import EXPLORATION_BITS, EXPLORE_BITS
from .parameters import SppParameters
from .pick import UniformPick


class SmartPacketInterface(wiring.Component):
    """Answers each lookup with an allowed port: the best, else the second best, else any.

    It gives `key` to the route table, and takes `hit` and `ranking` from it `schedule.search`
    cycles later. A lookup never stops on its way, so it sees the table and the links as they were
    when it was accepted. `hits` and `misses` pulse a cycle before the route can leave, and
    `strays` as a lookup is accepted. With registers, `exploration` replaces the rule's own rate.
    """

    link_up: Signal
    lookup: Stream
    route: Stream
    key: Signal
    hit: Signal
    ranking: data.View
    hits: Signal
    misses: Signal
    strays: Signal
    exploration: Signal

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "link_up": In(parameters.ports),
                "lookup": In(stream_of(formats.lookup)),
                "route": Out(stream_of(formats.route)),
                "key": Out(parameters.key_bits),
                "hit": In(1),
                "ranking": In(formats.ranking),
                "hits": Out(1),
                "misses": Out(1),
                "strays": Out(1),
            }
            | ({"exploration": In(EXPLORATION_BITS + 1)} if parameters.registers else {})
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        formats, schedule = parameters.formats, parameters.schedule

        accepted = named(m, self.lookup.valid & self.lookup.ready, "accepted")
        answered = self.route.valid & self.route.ready
        unanswered = occupancy(m, schedule.lookup_room, accepted, answered, "unanswered")
        asked = stage(m, "asked", lookup=self.lookup.payload, link_up=self.link_up)
        valid = delay_flag(m, accepted, 1, "asked_valid")
        m.d.comb += [
            self.lookup.ready.eq(~unanswered[-1]),
            self.key.eq(asked.lookup.key),
            self.strays.eq(accepted & (self.lookup.payload.in_port > parameters.ports)),
        ]

        random = random_word(m, parameters.prng_seed, valid, "random")
        allowed = self._allowed(m, asked.lookup, asked.link_up)
        m.submodules.pick = pick = UniformPick(parameters)
        m.d.comb += [
            pick.allowed.eq(allowed),
            pick.draw.eq(delay(m, random[-formats.draw_bits :], schedule.allow, "draw")),
        ]
        explore = random[:EXPLORE_BITS] == 0 if parameters.adaptive else Const(0)
        if parameters.registers:
            # In this order, the adaptive rule's rate explores on the same lookups as it does above.
            chance = Cat(random[EXPLORE_BITS:EXPLORATION_BITS], random[:EXPLORE_BITS])
            explore = chance < register(m, self.exploration, "rate")
        learned, learned_port = self._learned_port(m, allowed, explore)

        random_port = delay(m, pick.port, schedule.choose - schedule.allow - schedule.pick, "pick")
        route: Any = Signal(formats.route)
        valid = delay_flag(m, valid, schedule.choose, "valid")
        m.d.comb += [
            route.port.eq(Mux(learned, learned_port, random_port)),
            route.hit.eq(delay(m, self.hit, schedule.choose - schedule.search, "hit")),
            route.none.eq(delay(m, asked.link_up == 0, schedule.choose, "none")),
            self.hits.eq(valid & route.hit),
            self.misses.eq(valid & ~route.hit),
        ]
        send_results(m, self.route, valid, route, schedule.lookup_room)
        return m

    def _allowed(self, m: Module, lookup: data.View, up: Value) -> Value:
        """The first of these that is not empty: onward and not avoided, onward, any link up."""
        onward = up & ~one_hot(lookup.in_port, len(up))
        tiers = Cat(onward & ~lookup.avoid, onward, up)
        tiers = delay(m, named(m, tiers, "tiers"), self.parameters.schedule.allow - 1, "tiers")
        unvisited, onward, up = (tiers.word_select(tier, len(up)) for tier in range(3))
        allowed = Mux(unvisited.any(), unvisited, Mux(onward.any(), onward, up))
        return delay(m, allowed, 1, "allowed")

    def _learned_port(self, m: Module, allowed: Value, explore: Value) -> tuple[Value, Value]:
        """Whether the ranking settles the choice, and on which port, at `schedule.choose`."""
        schedule = self.parameters.schedule
        now = schedule.choose - int(schedule.wide)
        allowed = delay(m, allowed, now - schedule.allow, "late_allowed")
        ranking = delay(m, self.ranking, now - schedule.search, "ranking")
        follow = delay(m, self.hit, now - schedule.search, "follow") & ~delay(
            m, explore, now, "explore"
        )
        best_allowed = named(m, allowed.bit_select(ranking.best, 1), "best_allowed")
        learned = follow & (best_allowed | allowed.bit_select(ranking.second, 1))
        port = Mux(best_allowed, ranking.best, ranking.second)
        late = schedule.choose - now
        return delay(m, learned, late, "learned"), delay(m, port, late, "learned_port")
