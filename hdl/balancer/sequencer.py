"""The timer of the learner, which runs one round at a time on a fixed schedule."""

from typing import Any

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import delay_flag
from .parameters import BalancerParameters


class RoundSequencer(wiring.Component):
    """Pulses `start`, `sweep` and `finish` at the cycles of a round that `Schedule` gives.

    While `idle` is high, a pulse of `take` begins a round, which starts in the next cycle. If
    `repeats` says that it is for the same destination as the round before, it first waits until the
    processor has learned from that one. So what is learned never depends on when reports come.
    """

    idle: Signal
    take: Signal
    repeats: Signal
    start: Signal
    sweep: Signal
    finish: Signal

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "idle": Out(1, init=1),
                "take": In(1),
                "repeats": In(1),
                "start": Out(1),
                "sweep": Out(1),
                "finish": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        schedule = self.parameters.schedule
        elapsed = Signal(range(schedule.same_destination_interval + 1))
        recent, waiting = Signal(), Signal()

        def at(cycle: int) -> Value:
            """Return a flag that is high this many cycles after `start`."""
            return delay_flag(m, recent & (elapsed == cycle - 1), 1, f"at_{cycle}")

        m.d.comb += [self.sweep.eq(at(schedule.sweep - 1)), self.finish.eq(at(schedule.finish))]
        with m.If(at(schedule.report_interval - 2)):
            m.d.sync += self.idle.eq(1)
        with m.If(self.take):
            m.d.sync += self.idle.eq(0)

        wanted = self.take | waiting
        held = recent & (waiting | self.repeats)
        m.d.sync += [self.start.eq(wanted & ~held), waiting.eq(wanted & held)]
        with m.If(elapsed == schedule.same_destination_interval - 2):
            m.d.sync += recent.eq(0)
        with m.If(recent):
            m.d.sync += elapsed.eq(elapsed + 1)
        with m.If(self.start):
            m.d.sync += [recent.eq(1), elapsed.eq(1)]
        return m
