"""Gives the balancer its reports, and takes its summaries."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import at_least, saturate
from ...balancer.rules import COST_BITS
from ...pipeline import delay, delay_flag, latch, register, stage
from ...streams import Stream, stream_of
from ..parameters import RouterParameters
from .hysteresis import HYSTERESIS_LATENCY, has_moved
from .packet import SURCHARGE_BITS
from .rules import CALM, CHANGE_SHIFT, CHANGE_TICKS, ROUND_TICKS
from .scanner import VISIT


class Reporter(wiring.Component):
    """The kernels `needs_report` and `take_summary`, and the rounds in which reports are made.

    In each `visit` it takes a `slot`, whether any link is `allowed`, the results of `Pricing`, the
    slot's `split` and its `old` state. The `new` state comes the schedule's `report` cycles later.
    A destination that needs a report gets one if no other is under way, and at most one a round.

    `report` and `summary` go to the balancer. Each summary becomes the slot's new split, which is
    offered on `learned`, to be stored in `learned_slot`.
    """

    visit: Any
    slot: Signal
    allowed: Signal
    costs: Any
    checksum: Signal
    shortest: Signal
    split: Any
    old: Any
    new: Any
    report: Stream
    summary: Stream
    learned: Stream
    learned_slot: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats = parameters, parameters.formats
        super().__init__(
            {
                "visit": In(VISIT),
                "slot": In(formats.slot_bits),
                "allowed": In(1),
                "costs": In(formats.costs),
                "checksum": In(COST_BITS),
                "shortest": In(parameters.ports),
                "split": In(formats.split),
                "old": In(formats.reporting),
                "new": Out(formats.reporting),
                "report": Out(stream_of(parameters.balancer.formats.report)),
                "summary": In(stream_of(parameters.balancer.formats.summary)),
                "learned": Out(stream_of(formats.split)),
                "learned_slot": Out(formats.slot_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        old, split, report = self.old, self.split, self.report
        busy, due = Signal(), Signal()
        reported = old.reported & ~self._starts_round(m, busy | due)
        restart = old.restart | (self.shortest != old.shortest) & ~at_least(split.surcharge, CALM)
        now = stage(
            m,
            "judged",
            slot=self.slot,
            costs=self.costs,
            checksum=self.checksum,
            split=split,
            shortest=self.shortest,
            restart=restart,
            reported=reported,
            moved=self.checksum != split.checksum,
        )
        eligible = self.visit.valid & self.allowed & ~reported
        stale = now.restart | ~now.split.balanced | now.split.unsettled | now.moved
        m.d.comb += due.eq(delay_flag(m, eligible, 1, "eligible") & stale)

        taken = due & ~busy
        new = stage(
            m,
            "new",
            shortest=now.shortest,
            restart=now.restart & ~taken,
            reported=now.reported | taken,
        )
        m.d.comb += [self.new[name].eq(value) for name, value in vars(new).items()]
        m.d.sync += [
            report.valid.eq(taken | report.valid & ~report.ready),
            busy.eq(Mux(busy, ~self.summary.ready, due)),
        ]
        m.d.comb += [
            self.learned_slot.eq(latch(m, now.slot, ~busy, "slot")),
            report.payload.destination.eq(self.learned_slot),
            report.payload.cost.eq(latch(m, now.costs, ~busy, "costs")),
            report.payload.restart.eq(
                latch(m, now.restart | ~now.split.balanced, ~busy, "restart")
            ),
        ]
        before, checksum = (
            latch(m, now.split, ~busy, "before"),
            latch(m, now.checksum, ~busy, "sum"),
        )
        self._take_summary(m, before, checksum)
        return m

    def _starts_round(self, m: Module, working: Value) -> Value:
        """Return whether the present pass is the first of a round.

        A round ends once its time is up and a whole pass has gone by with no report due or under
        way. So the next round's visits see every summary of this one.
        """
        cycles = ROUND_TICKS << self.parameters.tick_shift
        bits = (cycles - 1).bit_length()
        clock = Signal(bits + 1, init=2**bits)
        starts, worked = Signal(), Signal()
        m.d.sync += [clock.eq(clock + ~clock[-1]), worked.eq(worked | working)]
        with m.If(self.visit.ends):
            over = clock[-1] & ~worked
            m.d.sync += [starts.eq(over), worked.eq(0)]
            with m.If(over):
                m.d.sync += clock.eq(2**bits - cycles)
        return starts

    def _take_summary(self, m: Module, before: Any, checksum: Value) -> None:
        """The summary holds still until it is taken, so this needs no pipeline of its own."""
        summary, learned = self.summary, self.learned
        cost = register(m, saturate(summary.payload.cost, SURCHARGE_BITS), "cost")
        moved = has_moved(m, before.surcharge, cost, CHANGE_TICKS, CHANGE_SHIFT, "surcharge")
        arrives = summary.valid & ~register(m, summary.valid, "had_summary", reset=True)
        settled = delay_flag(m, arrives, 1 + HYSTERESIS_LATENCY, "settled")
        m.d.sync += learned.valid.eq(settled | learned.valid & ~learned.ready)
        m.d.comb += [
            summary.ready.eq(delay_flag(m, learned.valid & learned.ready, 1, "stored")),
            learned.payload.balanced.eq(1),
            learned.payload.used.eq(delay(m, summary.payload.used, 1, "used")),
            learned.payload.unsettled.eq(delay(m, summary.payload.unsettled, 1, "unsettled")),
            learned.payload.surcharge.eq(Mux(moved, cost, before.surcharge)),
            learned.payload.edition.eq(before.edition ^ moved),
            learned.payload.checksum.eq(checksum),
        ]
