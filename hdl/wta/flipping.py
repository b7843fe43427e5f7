"""Switch flipping: each 2×2 element of a Banyan is a neuron with two states.

Every state of the network is a legal permutation, so cells cannot collide. A sweep visits the
stages in order, and each element takes the state that sends more. Lines are numbered as in a
butterfly, where stage k joins the two lines that differ in bit k.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ..pipeline import latch, named, register
from ..prng import STATE_BITS, random_word
from .flipping_guard import FlippingGuard
from .policy import Policy


class _Cargo(NamedTuple):
    """What a line carries forward about its input."""

    rank: Value
    levels: list[Value]
    """For each stage still to come, the levels for all that the line can reach after it."""


class Flipping(Policy):
    """A sweep first looks back from the outputs, to find each input's level for what lies behind
    each line that it can reach. Those levels then go forward with the input, half of them being
    left behind at each stage. So only one multiplexer stands between a flip and the next.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        ports, stages, group = parameters.ports, parameters.port_bits, parameters.stages_per_clock
        input_at, output_at = (
            sorted(range(ports), key=labels.__getitem__)
            for labels in parameters.switch.butterfly_labels()
        )
        rows = [[self._levels(source)[target] for target in output_at] for source in input_at]
        crossed = [Signal(ports // 2, name=f"crossed_{stage}") for stage in range(stages)]
        random = random_word(m, parameters.prng_seed, self.commit, "random")

        guard = FlippingGuard(parameters, latency=parameters.round_cycles + 1 // group)
        m.submodules.guard = guard
        m.d.comb += [
            guard.waiting.eq(Cat(level.any() for row in rows for level in row)),
            guard.backlogged.eq(Cat(self.request.backlog[source].any() for source in input_at)),
            guard.shuffle.eq(random),
            guard.commit.eq(self.commit),
        ]

        lines = [
            _Cargo(self._rank(source), _look_back(m, crossed, line, rows[line]))
            for line, source in enumerate(input_at)
        ]
        # Looking back is step 0 of a sweep, and stage k is step k + 1.
        if group == 1:
            lines = _registered(m, lines, "looked")
        for stage in range(stages):
            choice = self._decide(m, stage, lines, crossed[stage], guard, random)
            sweeps = range(parameters.rounds)
            visit = self._in_each_round(m, (stage + 1) // group, sweeps, f"visit_{stage}")
            with m.If(visit):
                m.d.sync += crossed[stage].eq(choice)
            if stage == stages - 1:
                break
            if (stage + 2) % group == 0:
                lines, choice = _registered(m, lines, f"before_{stage}"), crossed[stage]
            lines = _pass_through(m, stage, lines, choice)

        # Whether each line into the last stage has a cell for the upper output, and for the lower.
        cells = [
            latch(m, Cat(levels[:2].any(), levels[2:].any()), visit, f"cells_{line}")
            for line, (_, [levels]) in enumerate(lines)
        ]
        for line, outcome in enumerate(_outcomes(m, crossed, cells, output_at)):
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
        lines: list[_Cargo],
        crossed: Value,
        guard: FlippingGuard,
        random: Value,
    ) -> Value:
        parameters = self.parameters
        cycle, sweeps = (stage + 1) // parameters.stages_per_clock, parameters.rounds
        guarded = self._in_each_round(m, cycle, range(1, sweeps), f"guarded_{stage}")
        # A tie flips, which searches more widely than staying. Always flipping would go in circles.
        on_tie = ~crossed
        if stage >= parameters.port_bits - 2:
            last_sweep = self.phase[(sweeps - 1) * parameters.round_cycles + cycle]
            coins = random if stage % 2 else random.rotate_right(STATE_BITS // 2)
            on_tie = Mux(last_sweep, crossed ^ coins[: len(crossed)], on_tie)
        choices = (
            Mux(
                guarded & guard.frozen[stage][element],
                guard.crossed[stage],
                _should_cross(lines[upper], lines[lower], on_tie[element]),
            )
            for element, upper, lower in _elements(stage, len(lines))
        )
        return named(m, Cat(choices), f"choice_{stage}")


def _should_cross(a: _Cargo, b: _Cargo, on_tie: Value) -> Value:
    """More cells come first, then more urgent ones, then the fuller input, then longer queues."""
    ax, ay, bx, by = a.levels[0][:2], a.levels[0][2:], b.levels[0][:2], b.levels[0][2:]
    # This counts only if both states send as many cells, so what a gains, b loses.
    a_gains, a_loses = ay.any() & ~ax.any(), ax.any() & ~ay.any()
    a_fuller, b_fuller = _exceeds(a.rank, b.rank), _exceeds(b.rank, a.rank)
    tests = [
        _more(ay.any(), bx.any(), ax.any(), by.any()),
        _more(ay.all(), bx.all(), ax.all(), by.all()),
        (a_gains & a_fuller | a_loses & b_fuller, a_gains & b_fuller | a_loses & a_fuller),
        _more(ay[1], bx[1], ax[1], by[1]),
    ]
    cross = on_tie
    for better, worse in reversed(tests):
        cross = better | cross & ~worse
    return cross


def _more(a: Value, b: Value, c: Value, d: Value) -> tuple[Value, Value]:
    """Whether a + b > c + d, and whether a + b < c + d."""
    return a & b & ~(c & d) | (a | b) & ~(c | d), c & d & ~(a & b) | (c | d) & ~(a | b)


def _exceeds(a: Value, b: Value) -> Value:
    """a > b in plain logic: for so few bits, a carry chain is slower."""
    result: Value = Const(0)
    for bit in range(len(a)):
        result = a[bit] & ~b[bit] | result & ~(a[bit] ^ b[bit])
    return result


def _elements(stage: int, ports: int) -> Iterator[tuple[int, int, int]]:
    """Each element of a stage, with its upper and its lower line."""
    uppers = (line for line in range(ports) if not line >> stage & 1)
    return ((element, upper, upper | 1 << stage) for element, upper in enumerate(uppers))


def _look_back(m: Module, crossed: list[Signal], line: int, row: list[Value]) -> list[Value]:
    """Item k is an input's level for what lies behind each line it can reach after stage k."""
    reached = [named(m, Cat(row), f"reached_{line}")]
    for stage in reversed(range(1, len(crossed))):
        count, behind = 1 << stage, reached[0]
        swaps = crossed[stage].word_select(line >> stage + 1, count)
        straight, swapped = (
            [behind.word_select(side * count + i, 2) for i in range(count)]
            for side in (line >> stage & 1, ~line >> stage & 1)
        )
        levels = Cat(Mux(swaps[i], swapped[i], straight[i]) for i in range(count))
        reached.insert(0, named(m, levels, f"reached_{line}_{stage}"))
    return reached


def _outcomes(
    m: Module, crossed: list[Signal], cells: list[Value], output_at: list[int]
) -> list[Value]:
    """For each input, whether it sends and then where, traced back from the last stage."""
    last, outcomes = len(crossed) - 1, list(cells)
    for element, upper, lower in _elements(last, len(cells)):
        for side, line in enumerate((upper, lower)):
            x, y = (
                Cat(cells[line][outlet], Const(output_at[leaves], len(crossed)))
                for outlet, leaves in enumerate((upper, lower))
            )
            outcomes[line] = named(m, Mux(crossed[last][element] ^ side, y, x), f"outcome_{line}")
    for stage in reversed(range(last)):
        for element, upper, lower in _elements(stage, len(cells)):
            x, y, swap = outcomes[upper], outcomes[lower], crossed[stage][element]
            outcomes[upper] = named(m, Mux(swap, y, x), f"outcome_{stage}_{upper}")
            outcomes[lower] = named(m, Mux(swap, x, y), f"outcome_{stage}_{lower}")
    return outcomes


def _pass_through(m: Module, stage: int, lines: list[_Cargo], crossed: Value) -> list[_Cargo]:
    passed = list(lines)
    for element, upper, lower in _elements(stage, len(lines)):
        for side, (line, other) in enumerate([(upper, lower), (lower, upper)]):
            straight, swapped = (_onward(lines[each], side) for each in (line, other))
            rank, *levels = (
                named(m, Mux(crossed[element], b, a), f"line_{stage}_{line}_{part}")
                for part, (a, b) in enumerate(zip(straight, swapped, strict=True))
            )
            passed[line] = _Cargo(rank, levels)
    return passed


def _onward(cargo: _Cargo, side: int) -> list[Value]:
    """The rank, and the half of the levels that leaving an element on this side can reach."""
    halves = (
        Cat(levels.word_select(i, 2) for i in range(side, len(levels) // 2, 2))
        for levels in cargo.levels[1:]
    )
    return [cargo.rank, *halves]


def _registered(m: Module, lines: list[_Cargo], name: str) -> list[_Cargo]:
    return [
        _Cargo(
            register(m, rank, f"{name}_{line}_rank"),
            [register(m, part, f"{name}_{line}_{i}") for i, part in enumerate(levels)],
        )
        for line, (rank, levels) in enumerate(lines)
    ]
