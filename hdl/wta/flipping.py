"""Switch flipping: each 2×2 element of a Banyan is a neuron with two states.

Every state of the network is a legal permutation, so cells cannot collide. A sweep visits the
stages in order, and each element takes the state that sends more.
"""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from ..pipeline import latch, named, register
from ..prng import STATE_BITS, random_word
from .flipping_element import should_cross
from .flipping_guard import FlippingGuard
from .flipping_lines import Cargo, bring, elements, look_back, offers_of, outcomes_of, pass_through
from .policy import Policy


class Flipping(Policy):
    """A sweep first looks back from the outputs, to find each input's level for what lies behind
    each line that it can reach. Those levels then go forward with the input, half of them being
    left behind at each stage. So only a multiplexer and a comparator lie between two flips.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        ports, stages = parameters.ports, parameters.port_bits
        input_at, output_at = (
            sorted(range(ports), key=labels.__getitem__)
            for labels in parameters.switch.butterfly_labels()
        )
        rows = [[self._levels(source)[target] for target in output_at] for source in input_at]
        crossed = [Signal(ports // 2, name=f"crossed_{stage}") for stage in range(stages)]
        random = random_word(m, parameters.prng_seed, self.commit, "random")

        guard = FlippingGuard(parameters)
        m.submodules.guard = guard
        m.d.comb += [
            guard.waiting.eq(Cat(level.any() for row in rows for level in row)),
            guard.backlogged.eq(Cat(self.request.backlog[source].any() for source in input_at)),
            guard.shuffle.eq(random),
            guard.commit.eq(self.commit),
        ]

        lines, cycles = [], parameters.stage_cycles
        for line, source in enumerate(input_at):
            levels = look_back(m, crossed, line, rows[line])
            if cycles[0] > 0:
                levels[:2] = [register(m, each, f"looked_{line}") for each in levels[:2]]
            lines.append(bring(m, self._rank(source), levels, f"line_{line}"))
        for stage, cycle in enumerate(cycles):
            choice = self._decide(m, stage, lines, crossed[stage], guard, random)
            visit = self._in_each_round(m, cycle, range(parameters.rounds), f"visit_{stage}")
            with m.If(visit):
                m.d.sync += crossed[stage].eq(choice)
            if stage == stages - 1:
                break
            ends_cycle = cycles[stage + 1] > cycle
            offers = offers_of(m, stage, lines, registered=ends_cycle)
            lines = pass_through(m, stage, offers, crossed[stage] if ends_cycle else choice)

        cells = [latch(m, each.cells, visit, f"cells_{line}") for line, each in enumerate(lines)]
        for line, outcome in enumerate(outcomes_of(m, crossed, cells, output_at)):
            source = input_at[line]
            m.d.comb += [
                guard.sends[line].eq(outcome[0]),
                Cat(self.grant.send[source], self.grant.port[source]).eq(outcome),
                self.grant.low[source].eq(guard.low[line]),
            ]
        return m

    def _decide(
        self,
        m: Module,
        stage: int,
        lines: list[Cargo],
        crossed: Value,
        guard: FlippingGuard,
        random: Value,
    ) -> Value:
        parameters = self.parameters
        cycle, sweeps = parameters.stage_cycles[stage], parameters.rounds
        guarded = self._in_each_round(m, cycle, range(1, sweeps), f"guarded_{stage}")
        # A tie flips, which searches more widely than staying. Always flipping would go in circles.
        on_tie = ~crossed
        if stage >= parameters.port_bits - 2:
            last_sweep = self.phase[(sweeps - 1) * parameters.round_cycles + cycle]
            coins = random if stage % 2 else random.rotate_right(STATE_BITS // 2)
            on_tie = Mux(last_sweep, crossed ^ coins[: len(crossed)], on_tie)
        forced = guard.frozen[stage] & guarded.replicate(len(crossed))
        choices = (
            should_cross(
                lines[upper].preference,
                lines[lower].preference,
                on_tie[element],
                cross=forced[element] & guard.crossed[stage],
                stay=forced[element] & ~guard.crossed[stage],
            )
            for element, upper, lower in elements(stage, len(lines))
        )
        return named(m, Cat(choices), f"choice_{stage}")
