"""The guard of switch flipping, which forces one route a decision so that no queue starves."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic import count_ones, select_one
from ..pipeline import delay, register
from .arbiter_parameters import GUARD_PERIOD, PATIENCE, ArbiterParameters
from .choosing import Choice, after, choose, choose_from_either, one_hot

_STEPS = 7


class FlippingGuard(wiring.Component):
    """Chooses an input, and the next of its queues that holds cells. All is numbered by line.

    Every 32nd decision it is the next input's turn, which bounds every wait. In the others it
    aids an input that has been left out, or any input if the switch is nearly idle: one flip
    reaches few outputs, so a lone cell would otherwise wait for hundreds of slots.

    The outputs settle within `latency` cycles of the inputs, and of the last `commit`.
    """

    waiting: Any
    backlogged: Signal
    shuffle: Signal
    sends: Signal
    commit: Signal
    frozen: Any
    crossed: Signal
    low: Signal

    def __init__(self, parameters: ArbiterParameters, latency: int) -> None:
        self.parameters, self._latency = parameters, min(latency, _STEPS)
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
        guarding, line = self._choose_input(m)
        chosen = self._step(m, 2, Mux(guarding, one_hot(line, ports), 0), "chosen")
        line = self._step(m, 2, line, "line")

        # Above the output last forced for each input is the pass, which says the class.
        served = [Signal(stages + classes - 1, name=f"served_{i}") for i in range(ports)]
        # The rows lie all over the chip, so they are gathered in two steps.
        rows = list(self.waiting)
        gathered: Value = Const(0)
        for first in range(0, ports, 4):
            nearby = select_one(chosen[first : first + 4], rows[first : first + 4])
            gathered |= self._step(m, 3, nearby, f"nearby_{first}")
        last = self._step(m, 3, select_one(chosen, served), "last")

        waiting = self._step(m, 4, gathered, "waiting")
        later = self._step(m, 4, gathered & after(last[:stages], ports), "later")
        choice, wrapped = choose_from_either(m, later, waiting, "queue")
        forcing = self._step(m, 5, choice.found, "forcing")
        place = self._step(m, 5, Cat(choice.number, last[stages:] ^ wrapped), "place")
        for source in range(ports):
            with m.If(self.commit & forcing & chosen[source]):
                m.d.sync += served[source].eq(place)
        if classes > 1:
            m.d.comb += self.low.eq(Mux(forcing & place[stages], chosen, 0))

        m.d.comb += self.crossed.eq(self._step(m, 6, line ^ place[:stages], "crossed"))
        for stage in range(stages):
            element = one_hot(Cat(place[:stage], line[stage + 1 :]), ports // 2)
            frozen = self._step(m, 6, Mux(forcing, element, 0), f"frozen_{stage}")
            m.d.comb += self.frozen[stage].eq(frozen)
        return m

    def _choose_input(self, m: Module) -> tuple[Value, Value]:
        ports, stages = self.parameters.ports, len(self.crossed)
        period_bits = exact_log2(GUARD_PERIOD)
        decisions = Signal(period_bits + 2 * stages)
        sent, aided, quiet = Signal(ports), Signal(ports), Signal(init=1)

        needy = self.backlogged & (quiet.replicate(ports) | self._out_of_patience(m, sent))
        # Each has one turn a lap. A fixed order would give a link's rivals unequal shares.
        fresh, anyone = (
            self._choose(m, mask, name)
            for name, mask in {"fresh": needy & ~aided, "anyone": needy}.items()
        )
        line = Mux(fresh.found, fresh.number, anyone.number)

        # Counting takes time, so it is done during the next decision and used in the one after.
        halves = (register(m, count_ones(half), "half") for half in (sent[::2], sent[1::2]))
        few_sent = sum(halves) < -(-ports // 4)
        turn, visit = decisions[:period_bits] == 0, decisions[period_bits:]
        with m.If(self.commit):
            m.d.sync += [decisions.eq(decisions + 1), sent.eq(self.sends), quiet.eq(few_sent)]
            with m.If(~turn & anyone.found):
                m.d.sync += aided.eq(Mux(fresh.found, aided, 0) | one_hot(line, ports))
        return turn | anyone.found, Mux(turn, visit[:stages] ^ visit[stages:], line)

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

    def _choose(self, m: Module, mask: Value, name: str) -> Choice:
        choice = choose(m, self._step(m, 0, mask, name), name, shuffle=self.shuffle)
        return choice._replace(
            found=self._step(m, 1, choice.found, f"{name}_found"),
            number=self._step(m, 1, choice.number, f"{name}_line"),
        )

    def _step(self, m: Module, step: int, value: Value, name: str) -> Value:
        """The end of a step. The registers that there is time for are spread over the steps."""
        cycles = (step + 1) * self._latency // _STEPS - step * self._latency // _STEPS
        wire = Signal(len(value), name=f"{name}_next")
        m.d.comb += wire.eq(value)
        return delay(m, wire, cycles, name)
