"""One memory of cells, with a linked list in it for every output of the whole switch."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...pipeline import delay, delay_flag, named, register, stage
from ...ram import Ram, SmallRam
from ...wta.arbiter_parameters import Level
from ..page_pool import PagePool
from .parameters import HybridParameters


class SharedMemory(wiring.Component):
    """Does one `store` or one `fetch` a cycle, on `queue`. It shows in `levels` two cycles later.

    The caller stores only while there is room, and fetches only from a queue that has cells. A run
    of fetches has an idle cycle before it and two after, and one queue's fetches are at least four
    cycles apart. No store comes in the first two cycles after reset.
    """

    store: Signal
    fetch: Signal
    queue: Signal
    stored: Any
    fetched: Any
    freed: Signal
    probed: Signal
    length: Signal
    levels: Any
    backlogs: Any

    def __init__(self, parameters: HybridParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "store": In(1),
                "fetch": In(1),
                "queue": In(parameters.port_bits),
                "stored": In(parameters.cell_layout),
                "fetched": Out(parameters.cell_layout),
                "freed": Out(1),
                "probed": In(parameters.port_bits),
                "length": Out(parameters.address_bits),
                "levels": Out(data.ArrayLayout(2, parameters.ports)),
                "backlogs": Out(data.ArrayLayout(parameters.address_bits, parameters.banyans)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        bits, places = parameters.address_bits, parameters.buffer_cells
        storing, fetching = (
            delay_flag(m, op, 1, f"{op.name}_due") for op in (self.store, self.fetch)
        )
        queue = register(m, self.queue, "working_on")
        was_empty = self._count(m, queue, storing, fetching)

        cells, links = (
            Ram(m, parameters.cell_layout.size, places, "cells"),
            Ram(m, bits, places, "links"),
        )
        heads, tails = (SmallRam(m, bits, parameters.ports, name) for name in ("heads", "tails"))
        m.submodules.pool = pool = PagePool(bits, first_free=0)
        m.d.comb += [pool.take.eq(storing), pool.commit.eq(storing)]
        cells.write(pool.page, self.stored, storing)
        links.write(tails.read(queue), pool.page, storing & ~was_empty)
        tails.write(queue, pool.page, storing)

        head = register(m, heads.read(self.queue), "head")
        m.d.comb += [
            self.fetched.eq(register(m, cells.read(head), "read_cell")),
            pool.give.eq(fetching),
            pool.given.eq(head),
            self.freed.eq(fetching),
        ]
        # A queue's last cell has no link, but its head then matters only once a store has set it.
        advancing = delay_flag(m, fetching, 2, "advancing")
        heads.write(
            Mux(advancing, delay(m, queue, 2, "advanced"), queue),
            Mux(advancing, register(m, links.read(head), "next_head"), pool.page),
            advancing | storing & was_empty,
        )
        return m

    def _count(self, m: Module, queue: Value, up: Value, down: Value) -> Value:
        """Keep the lengths, levels and backlogs. Returns whether `queue` was empty."""
        parameters = self.parameters
        lengths = SmallRam(m, parameters.address_bits, parameters.ports, "lengths")

        def length_of(queue: Value) -> Value:
            # Reset clears the levels, and so the table needs no clearing.
            return Mux(self.levels.as_value().word_select(queue, 2).any(), lengths.read(queue), 0)

        m.d.sync += self.length.eq(length_of(self.probed))
        step, after = Mux(down, -1, 1), Signal(parameters.address_bits)
        read = stage(
            m, "read", length=length_of(self.queue), stale=up & (self.queue == queue), written=after
        )
        before = named(m, Mux(read.stale, read.written, read.length), "before")
        m.d.comb += after.eq(before + step)
        lengths.write(queue, after, up | down)

        # Not from `after`, which spares this path the adder.
        was_empty = named(m, ~read.stale & (read.length == 0), "was_empty")
        raised = Mux(was_empty, Level.ONE.value, Level.SEVERAL.value)
        lowered = Mux(read.length > Level.SEVERAL.value, Level.SEVERAL.value, Cat(read.length[1]))
        with m.If(up | down):
            m.d.sync += self.levels.as_value().word_select(queue, 2).eq(Mux(up, raised, lowered))
            for banyan, backlog in enumerate(self.backlogs):
                with m.If(queue[: parameters.banyan_bits] == banyan):
                    m.d.sync += backlog.eq(backlog + step)
        return was_empty
