"""The report machine: one round of learning for each report of costs."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import delay_flag, latch, named, register
from ..prng import random_word
from ..registers import RegisterFile
from ..spp import SmartPacketProcessor
from ..streams import Stream, stream_of
from .commands import SplitCommands
from .counting import count_after_reset
from .parameters import BalancerParameters
from .rating import CostRating
from .rules import NO_ROUTE
from .sequencer import RoundSequencer
from .sweep import BucketSweep


class Learner(wiring.Component):
    """Turns each `report` into rewards for the processor, moves of buckets, and a `summary`.

    The summary is offered `summary_latency` cycles after the report is accepted, unless the round
    waits for an earlier one with the same destination. `write` keeps the lookups' tables up to
    date. `moved` pulses for each bucket that changes its port, and `learned` for each report.
    With a register `file`, its commands take their turn between reports.
    """

    report: Stream
    summary: Stream
    write: data.View
    moved: Signal
    learned: Signal

    def __init__(self, parameters: BalancerParameters, file: RegisterFile | None = None) -> None:
        self.parameters, self._file = parameters, file
        formats = parameters.formats
        super().__init__(
            {
                "report": In(stream_of(formats.report)),
                "summary": Out(stream_of(formats.summary)),
                "write": Out(formats.table_write),
                "moved": Out(1),
                "learned": Out(1),
            }
        )
        self.sequencer = RoundSequencer(parameters)
        self.rating = CostRating(parameters)
        self.processor = SmartPacketProcessor(parameters.processor)
        self.sweep = BucketSweep(parameters)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name in ("sequencer", "rating", "processor", "sweep"):
            m.submodules[name] = getattr(self, name)
        clearing, cleared = count_after_reset(m, self.parameters.schedule.clearing, "cleared")
        free = named(m, self.sequencer.idle & ~clearing, "free")

        commands = None
        if self._file is not None:
            commands = SplitCommands(self.parameters, self._file, self.sequencer, self.sweep)
            m.submodules.commands = commands
            m.d.comb += [commands.free.eq(free), commands.write.eq(self.write)]

        is_report, restart = self._take(m, free, commands)
        learning = named(m, is_report & self.sweep.plan.usable.any(), "learning")
        self._teach(m, is_report, learning)
        self._plan(m, restart, learning, commands)
        self._publish(m, clearing, cleared, is_report, commands)
        self._summarise(m, is_report)
        return m

    def _take(self, m: Module, free: Value, commands: SplitCommands | None) -> tuple[Value, Value]:
        """Take the next report or command. Return whether it is a report, and its `restart`."""
        sequencer, plan, report = self.sequencer, self.sweep.plan, self.report
        command: Value = Const(0)
        destination = report.payload.destination
        if commands is not None:
            command = commands.pending
            destination = Mux(command, commands.destination, destination)
        # Holding one copy whenever the learner is idle keeps `valid` off a large clock enable.
        held = latch(m, report.payload, sequencer.idle, "held")
        usable = Cat(held.cost[port] != NO_ROUTE for port in range(self.parameters.ports))
        m.d.comb += [
            report.ready.eq(free & ~self.summary.valid & ~command),
            sequencer.take.eq(report.valid & report.ready | free & command),
            sequencer.repeats.eq(destination == plan.destination),
            plan.destination.eq(latch(m, destination, sequencer.take, "destination")),
            plan.costs.eq(held.cost),
            plan.usable.eq(register(m, usable, "usable")),
        ]
        is_report = ~latch(m, command, sequencer.take, "is_command") if commands else Const(1)
        return is_report, held.restart

    def _teach(self, m: Module, is_report: Value, learning: Value) -> None:
        """Ask the processor for its best usable port, and then reward every usable port."""
        rating, processor, plan = self.rating, self.processor, self.sweep.plan
        lookup, reward = processor.lookup, processor.reward
        asking = delay_flag(m, self.sequencer.start, self.parameters.schedule.ask, "asking")
        # The schedule leaves the processor always ready, so neither stream needs to wait.
        m.d.comb += [
            rating.start.eq(self.sequencer.start & is_report),
            rating.costs.eq(plan.costs),
            rating.usable.eq(plan.usable),
            processor.link_up.eq(plan.usable),
            processor.route.ready.eq(1),
            lookup.valid.eq(asking & learning),
            lookup.payload.key.eq(plan.destination),
            lookup.payload.in_port.eq(self.parameters.ports),
            reward.valid.eq(rating.rewarding),
            reward.payload.key.eq(plan.destination),
            reward.payload.port.eq(rating.port),
            reward.payload.value.eq(rating.reward),
        ]

    def _plan(
        self, m: Module, restart: Value, learning: Value, commands: SplitCommands | None
    ) -> None:
        """Tell the sweep what the rating and the processor have found."""
        plan, route = self.sweep.plan, self.processor.route
        # The processor never evicts a destination, so it knows those whose buckets have been set.
        filled = route.payload.hit if commands is None else commands.filled
        loading = Const(0) if commands is None else commands.loading
        m.d.comb += [
            self.sweep.start.eq(self.sequencer.sweep),
            self.moved.eq(self.sweep.moved),
            plan.least.eq(self.rating.least),
            plan.tied.eq(self.rating.tied),
            plan.best.eq(latch(m, route.payload.port, route.valid, "best")),
            plan.respread.eq(latch(m, restart | ~filled, route.valid, "respread")),
            plan.draw.eq(random_word(m, self.parameters.prng_seed, self.learned, "draw")),
            plan.loading.eq(loading),
            plan.writing.eq(register(m, learning | loading, "writing")),
        ]
        if self._file is not None:
            frozen = latch(m, self._file["frozen"], self.sequencer.start, "frozen")
            m.d.comb += plan.frozen.eq(frozen)

    def _publish(
        self,
        m: Module,
        clearing: Value,
        cleared: Value,
        is_report: Value,
        commands: SplitCommands | None,
    ) -> None:
        """Pass each bucket on to the lookups, and then the group.

        The group comes last, so that no lookup trusts a bucket before it has first been written.
        """
        write, sweep, plan = self.write, self.sweep, self.sweep.plan
        usable = plan.usable if commands is None else Mux(is_report, plan.usable, commands.usable)
        m.d.comb += [
            write.clearing.eq(clearing),
            write.destination.eq(Mux(clearing, cleared, plan.destination)),
            write.buckets.eq(sweep.write),
            write.group_enable.eq(clearing | self.sequencer.finish & (is_report | plan.loading)),
            write.group.reported.eq(~clearing),
            write.group.usable.eq(usable),
        ]
        if self.parameters.flowlets:
            m.d.comb += write.group.used.eq(sweep.used)

    def _summarise(self, m: Module, is_report: Value) -> None:
        summary, sweep, plan = self.summary, self.sweep, self.sweep.plan
        m.d.comb += self.learned.eq(self.sequencer.finish & is_report)
        m.d.sync += summary.valid.eq(self.learned | summary.valid & ~summary.ready)
        with m.If(self.learned):
            m.d.sync += [
                summary.payload.destination.eq(plan.destination),
                summary.payload.cost.eq(Mux(plan.writing, sweep.cost, NO_ROUTE)),
                summary.payload.used.eq(sweep.used),
                summary.payload.unsettled.eq(sweep.unsettled),
            ]
