"""Cell mode: the arbiter decides each slot while the cells of the slot before cross."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from ..arithmetic import one_hot, saturate
from ..pipeline import latch, register
from ..wta.arbiter_parameters import Level
from .scheduler import Scheduler


def level_of(low: Value, high: Value) -> Value:
    """A queue's `Level`, from its counts of cells in each class."""
    usual = Mux(low[1:].any(), Level.SEVERAL.value, low[0])
    return Mux(high.any(), Level.URGENT.value, usual)


class CellScheduler(Scheduler):
    """The same requests and grants as in the slot-level study. A full output is not asked for."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, asking = self.parameters, self._ask_regularly(m)
        request, grant = self.arbiter.request.payload, self.arbiter.grant
        classes = parameters.classes
        for source, control in enumerate(self.inputs):
            counts = [
                Signal(parameters.position_bits, name=f"cells_{source}_{queue}")
                for queue in range(parameters.queues)
            ]
            total = Signal(parameters.position_bits, name=f"cells_{source}")
            levels = Cat(
                Mux(
                    self.room[port],
                    level_of(
                        counts[classes * port], Cat(counts[classes * port + 1 :][: classes - 1])
                    ),
                    0,
                )
                for port in range(parameters.ports)
            )
            backlog = saturate(total, parameters.arbiter.backlog_bits)
            m.d.comb += [
                request.level[source].eq(latch(m, levels, asking, f"levels_{source}")),
                request.backlog[source].eq(latch(m, backlog, asking, f"backlog_{source}")),
            ]

            port, high = grant.payload.port[source], Cat()
            if classes > 1:
                held = latch(m, Cat(count.any() for count in counts), asking, f"held_{source}")
                has_low, has_high = held.word_select(port, 2)
                high = has_high & ~(has_low & grant.payload.low[source])
            m.d.comb += [
                control.start.eq(grant.valid & grant.payload.send[source]),
                control.queue.eq(Cat(high, port)),
                control.stop.eq(1),
            ]
            leaving = Mux(control.start, one_hot(control.queue, parameters.queues), 0)
            leaving = register(m, leaving, f"leaving_{source}", reset=True)
            for count, arrived, left in [
                *zip(counts, control.arrived, leaving, strict=True),
                (total, control.arrived.any(), leaving.any()),
            ]:
                with m.If(arrived ^ left):
                    m.d.sync += count.eq(count + Mux(left, -1, 1))
        return m
