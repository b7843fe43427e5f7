"""The policies in which each input asks for one route, and the strongest gets it."""

from itertools import combinations
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

from ..arithmetic import look_up, one_hot
from ..pipeline import named, register
from .arbiter_parameters import GUARD_PERIOD, ArbiterParameters
from .choosing import after, choose_from_either
from .links import blocked_outputs, links_in_use
from .policy import Policy
from .precedence import Precedence

_SHORTLIST, _ASK, _RESOLVE = 0, 1, 3
"""Cycles of a round. Comparing, in cycle 2, needs no enable."""


class Contest(Policy):
    """`evicting` and `proposing`. A round has four steps: shortlist, ask, compare and resolve.

    In round 0, inputs ask only for what the guard forces or, when evicting, for what they held.
    On a crossbar every output asked for goes to someone, so the next shortlist need not wait for
    the result. Elsewhere it waits for that, and a cycle more to mark the links taken.
    """

    def __init__(self, parameters: ArbiterParameters) -> None:
        super().__init__(parameters)
        self._evicting = parameters.policy == "evicting"
        ports = parameters.ports
        self._active, self._asked, self._forced = (
            Signal(ports, name=name) for name in ("active", "asked", "forced")
        )
        self._targets = [Signal(range(ports), name=f"target_{i}", init=i) for i in range(ports)]
        self._held = [Signal(2, name=f"held_{i}", reset_less=True) for i in range(ports)]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, ports = self.parameters, self.parameters.ports
        rounds = range(parameters.rounds + 1)
        guard_turn, rota_turn, low_lap = self._count_decisions(m)
        taken = self._taken_links(m)
        asking = self._in_each_round(m, _ASK, rounds, "asking")
        first_half = range(1, (parameters.rounds + 1) // 2 + 1)
        urgent_only = self._in_each_round(m, _SHORTLIST - 1, first_half, "urgent_only")
        # Before a decision begins, its first shortlist is made over and over.
        opening = ~self._in_each_round(m, _SHORTLIST, rounds[1:], "not_opening")

        for source in range(ports):
            levels, target = self._levels(source), self._targets[source]
            waiting = named(m, Cat(level.any() for level in levels), f"waiting_{source}")
            keepable = wanted = waiting
            if parameters.classes > 1:
                urgent = named(m, Cat(level.all() for level in levels), f"urgent_{source}")
                keepable = Mux(urgent.any(), urgent, waiting)
                wanted = Mux(urgent_only, keepable, waiting)
            wanted = register(m, wanted, f"wanted_{source}")

            free = wanted & ~blocked_outputs(parameters.switch, source, taken)
            pool = named(m, free, f"free_{source}")
            kept: Value = Const(0)
            if self._evicting:
                pool = named(m, Mux(pool.any(), pool, wanted), f"pool_{source}")
                kept = Mux(self._active[source], keepable & one_hot(target, ports), 0)
            due = [0 if (t := turn[source]) is None else 1 << t for turn in parameters.switch.rota]
            forced = Mux(guard_turn, waiting & look_up(due, rota_turn), 0)
            first = register(
                m, Mux(opening, forced, pool & after(target, ports)), f"first_{source}"
            )
            second = register(m, Mux(opening, kept, pool), f"second_{source}")
            self._ask(m, source, first, second, asking)

        survivors = self._survivors(m)
        with m.If(self._in_each_round(m, _RESOLVE, rounds, "resolving")):
            m.d.sync += self._active.eq(survivors)
        m.d.comb += [
            self.grant.send.eq(survivors),
            self.grant.port.eq(Cat(self._targets)),
            self.grant.low.eq(Mux(low_lap, self._forced, 0)),
        ]
        return m

    def _ask(self, m: Module, source: int, first: Value, second: Value, asking: Value) -> None:
        choice, of_second = choose_from_either(
            m, first, second, f"ask_{source}", self._levels(source)
        )
        opening, active = self.phase[_ASK], self._active[source]
        with m.If(asking):
            m.d.sync += self._asked[source].eq(~active)
        with m.If(opening | asking & ~active):
            m.d.sync += [active.eq(choice.found), self._held[source].eq(choice.payload)]
            with m.If(choice.found):
                m.d.sync += self._targets[source].eq(choice.number)
        with m.If(opening):
            m.d.sync += self._forced[source].eq(choice.found & ~of_second)

    def _survivors(self, m: Module) -> Value:
        """The inputs that no rival for a link beats, a cycle after they have asked."""
        parameters, ports = self.parameters, self.parameters.ports
        # Two rivals that evicted each other an even number of times would never take turns.
        evicts: Value = Const(self._evicting)
        if self._evicting and parameters.rounds % 2 == 0:
            evicts = ~self.phase[-2] & ~self._finishing(m)
        weights = [
            Cat(self._asked[i] & evicts, held[1], self._rank(i), held.all(), self._forced[i])
            for i, held in enumerate(self._held)
        ]
        links = [self._link_numbers(m, source) for source in range(ports)]

        survivors, pairs = Signal(ports), list(combinations(range(ports), 2))
        precedence = Precedence(m, pairs, Mux(self.commit, survivors, 0))
        beaten: list[list[Value]] = [[] for _ in range(ports)]
        for i, j in pairs:
            shared = Cat(a == b for a, b in zip(links[i], links[j], strict=True)).any()
            clash = register(m, shared & self._active[i] & self._active[j], f"clash_{i}_{j}")
            stronger = Cat(precedence.ahead(i, j), weights[i]) > Cat(0, weights[j])
            i_wins = register(m, stronger, f"wins_{i}_{j}")
            beaten[j].append(clash & i_wins)
            beaten[i].append(clash & ~i_wins)
        m.d.comb += survivors.eq(self._active & ~Cat(Cat(by).any() for by in beaten))
        return survivors

    def _finishing(self, m: Module) -> Value:
        """High after the last compare, until the decision is committed."""
        finishing = Signal()
        m.d.sync += finishing.eq(self.phase[-2] | finishing & ~self.commit)
        return finishing

    def _link_numbers(self, m: Module, source: int) -> list[Value]:
        """Which link of each layer the input's route uses; a number of its own if none."""
        fabric, numbers = self.parameters.switch, []
        for depth, layer in enumerate(fabric.layers):
            place = {link: number for number, link in enumerate(layer)}
            table = [
                next((place[link] for link in route if link in place), len(layer) + source)
                for route in fabric.routes[source]
            ]
            number = look_up(table, self._targets[source]) if any(table) else Const(0)
            numbers.append(named(m, number, f"link_{source}_{depth}"))
        return numbers

    def _taken_links(self, m: Module) -> dict[int, Value]:
        fabric, ports = self.parameters.switch, self.parameters.ports
        holds = [
            named(m, Mux(self._active[i], one_hot(target, ports), 0), f"holds_{i}")
            for i, target in enumerate(self._targets)
        ]
        return links_in_use(m, fabric, holds, "taken")

    def _count_decisions(self, m: Module) -> tuple[Value, Value, Value]:
        """Whether it is the guard's turn, its place on the rota, and if the lap is a low one."""
        turns = len(self.parameters.switch.rota)
        tick, turn, low_lap = (
            Signal(exact_log2(GUARD_PERIOD)),
            Signal(range(turns)),
            Signal(),
        )
        guard_turn = Signal(init=1)
        with m.If(self.commit):
            m.d.sync += [tick.eq(tick + 1), guard_turn.eq(tick.all())]
            with m.If(guard_turn):
                m.d.sync += turn.eq(Mux(turn == turns - 1, 0, turn + 1))
                with m.If((turn == turns - 1) & (self.parameters.classes > 1)):
                    m.d.sync += low_lap.eq(~low_lap)
        return guard_turn, turn, low_lap
