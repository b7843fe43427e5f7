"""The guard of switch flipping, which forces one route a decision so that no queue starves."""

from functools import partial
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic import count_ones, one_hot, select_one
from ..pipeline import delay, register
from .arbiter_parameters import GUARD_PERIOD, PATIENCE, ArbiterParameters
from .choosing import after, choose_from_either

_STEPS = 7


class FlippingGuard(wiring.Component):
    """Chooses an input, and the next of its queues that holds cells. All is numbered by line.

    Every 32nd decision it is the next input's turn, which bounds every wait. In the others it
    aids an input that has been left out, or any input if the switch is nearly idle: one flip
    reaches few outputs, so a lone cell would otherwise wait for hundreds of slots.

    Each stage's outputs have settled by the time that it flips in the second round.
    """

    waiting: Any
    backlogged: Signal
    shuffle: Signal
    sends: Signal
    commit: Signal
    frozen: Any
    crossed: Signal
    low: Signal

    def __init__(self, parameters: ArbiterParameters) -> None:
        self.parameters = parameters
        ports, stages = parameters.ports, parameters.port_bits
        super().__init__(
            {
                "waiting": In(data.ArrayLayout(ports, ports)),
                "backlogged": In(ports),
                "shuffle": In(stages),
                "sends": In(ports),
                "commit": In(1),
                "frozen": Out(data.ArrayLayout(ports // 2, stages)),
                "crossed": Out(stages),
                "low": Out(ports),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ports, stages, classes = self.parameters.ports, len(self.crossed), self.parameters.classes
        chosen, line = self._choose_input(m)

        # Above the output last forced for each input is the pass, which says the class.
        served = [Signal(stages + classes - 1, name=f"served_{i}") for i in range(ports)]
        # The rows lie all over the chip, so they are gathered in two steps.
        rows = list(self.waiting)
        gathered: Value = Const(0)
        for first in range(0, ports, 4):
            nearby = select_one(chosen[first : first + 4], rows[first : first + 4])
            gathered |= self._step(m, 3, nearby, f"nearby_{first}")
        last = self._step(m, 3, select_one(chosen, served), "last")
        line = self._step(m, 3, line, "late_line")

        waiting = self._step(m, 4, gathered, "waiting")
        later = self._step(m, 4, gathered & after(last[:stages], ports), "later")
        choice, wrapped = choose_from_either(
            m, later, waiting, "queue", midway=partial(self._step, m, 5)
        )
        forcing = self._step(m, 6, choice.found, "forcing")
        place = self._step(m, 6, Cat(choice.number, last[stages:] ^ wrapped), "place")
        for source in range(ports):
            with m.If(self.commit & forcing & chosen[source]):
                m.d.sync += served[source].eq(place)
        if classes > 1:
            m.d.comb += self.low.eq(Mux(forcing & place[stages], chosen, 0))

        for stage, cycle in enumerate(self.parameters.stage_cycles):
            latency = self.parameters.round_cycles + cycle
            if self._registers_before(_STEPS) < latency:
                order = register(m, _order(stage, forcing, line, place), f"order_{stage}")
            else:
                order = _order(stage, choice.found, line, choice.number)
                order = self._step(m, 6, order, f"order_{stage}")
            m.d.comb += Cat(self.crossed[stage], self.frozen[stage]).eq(order)
        return m

    def _choose_input(self, m: Module) -> tuple[Value, Value]:
        """The guarded input as a bit of a mask, which may be empty, and as a number."""
        ports = self.parameters.ports
        turn, due = self._take_turns(m)
        sent, aided, quiet = Signal(ports), Signal(ports), Signal(init=1)

        needy = self.backlogged & (quiet.replicate(ports) | self._out_of_patience(m, sent))
        # Each has one turn a lap. A fixed order would give a link's rivals unequal shares.
        choice, new_lap = choose_from_either(
            m,
            self._step(m, 0, Mux(turn, due, needy & ~aided), "fresh"),
            self._step(m, 0, needy, "needy"),
            "input",
            [Const(1 << line, ports) for line in range(ports)],
            shuffle=self.shuffle,
            midway=partial(self._step, m, 1),
        )
        chosen = self._step(m, 2, Mux(choice.found, choice.payload, 0), "chosen")
        new_lap = self._step(m, 2, new_lap, "new_lap")

        # Counting takes time, so it is done during the next decision and used in the one after.
        fours = [register(m, count_ones(sent[i : i + 4]), "four") for i in range(0, ports, 4)]
        halves = [register(m, sum(fours[i::2], Const(0)), "half") for i in range(2)]
        few_sent = sum(halves) < -(-ports // 4)
        with m.If(self.commit):
            m.d.sync += [sent.eq(self.sends), quiet.eq(few_sent)]
            with m.If(~turn):
                m.d.sync += aided.eq(Mux(new_lap, 0, aided) | chosen)
        return chosen, self._step(m, 2, choice.number, "line")

    def _take_turns(self, m: Module) -> tuple[Value, Value]:
        """Whether this decision is some input's turn, and a mask of whose the next turn is."""
        ports, stages = self.parameters.ports, len(self.crossed)
        tick, visit = Signal(exact_log2(GUARD_PERIOD)), Signal(2 * stages)
        turn, due = Signal(init=1), Signal(ports, init=1)
        m.d.sync += due.eq(one_hot(visit[:stages] ^ visit[stages:], ports))
        with m.If(self.commit):
            m.d.sync += [tick.eq(tick + 1), turn.eq(tick.all()), visit.eq(visit + turn)]
        return turn, due

    def _out_of_patience(self, m: Module, sent: Value) -> Value:
        """The inputs that held cells and sent none, in each of the last `PATIENCE` decisions."""
        held = Signal.like(sent, name="held")
        left_out = held & ~sent
        # These run a decision behind, as `sends` comes too late in its cycle for a counter.
        runs = [Signal(range(PATIENCE), name=f"left_out_{line}") for line in range(len(sent))]
        long_run = Cat(run == PATIENCE - 1 for run in runs)
        with m.If(self.commit):
            m.d.sync += held.eq(self.backlogged)
            for line, run in enumerate(runs):
                m.d.sync += run.eq(Mux(left_out[line], Mux(long_run[line], run, run + 1), 0))
        return left_out & long_run

    def _step(self, m: Module, step: int, value: Value, name: str) -> Value:
        """The end of a step, with a register if one falls there."""
        cycles = self._registers_before(step + 1) - self._registers_before(step)
        wire = Signal(len(value), name=f"{name}_next")
        m.d.comb += wire.eq(value)
        return delay(m, wire, cycles, name)

    def _registers_before(self, step: int) -> int:
        """The steps are spread evenly over the first round and the second's look back."""
        group = self.parameters.stages_per_clock
        stage_times = self.parameters.round_cycles * group + 1
        return min(step, step * stage_times // (_STEPS * group))


def _order(stage: int, forcing: Value, line: Value, output: Value) -> Value:
    """The state that a route needs at this stage, and then the element that must take it."""
    element = one_hot(Cat(output[:stage], line[stage + 1 :]), 1 << len(line) - 1)
    return Cat(line[stage] ^ output[stage], Mux(forcing, element, 0))
