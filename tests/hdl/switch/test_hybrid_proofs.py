"""Formal proofs, for every reachable state of a small hybrid and of its parts, resets included.

Each proof is also run on RTL with a fault planted in it, where it must find a counterexample.
"""

from types import SimpleNamespace

import pytest
from amaranth.hdl import Array, Assert, Assume, Cat, Module, Mux, Signal
from amaranth.lib.data import StructLayout

from neuroswitch.hdl.pipeline import delay, delay_flag, latch, register
from neuroswitch.hdl.switch.hybrid import HybridParameters, banyan, hybrid, intake, shared_memory
from neuroswitch.hdl.switch.hybrid.parameters import FETCH_LATENCY
from neuroswitch.hdl.switch.page_pool import FETCHED_AHEAD, PagePool
from tests.formal import held_while_stalled, holds, is_inductive
from tests.hdl.switch.inside import Flat, opened, with_fault
from tests.marks import slow

SMALLEST = {"ports": 4, "data_bits": 8, "buffer_cells": 8, "dest_bits": 3}
TINY_MEMORY = SimpleNamespace(
    ports=2,
    port_bits=1,
    banyans=2,
    banyan_bits=1,
    buffer_cells=4,
    address_bits=2,
    cell_layout=StructLayout({"tdata": 1}),
)


def duties_to(m, memory):
    """What a shared memory asks of its caller, room apart."""
    store, fetch, queue = memory.store, memory.fetch, memory.queue
    fetched = [delay_flag(m, fetch, ago, "fetched") for ago in (1, 2, 3)]
    same = [delay(m, queue, ago, "queue") == queue for ago in (1, 2, 3)]
    starting = Signal(FETCHED_AHEAD - 1, init=-1)
    m.d.sync += starting.eq(starting[1:])
    return [
        ~store | ~Cat(fetch, fetched[:2], starting).any(),
        ~fetch | ~delay_flag(m, store, 1, "stored") & ~(Cat(fetched) & Cat(same)).any(),
        ~fetch | memory.levels[queue].any(),
    ]


class AnyFreePlace(PagePool):
    """Hands out any place that is not `in_use`. test_page_pool.py proves that the real one does."""

    def __init__(self, page_bits, first_free):
        super().__init__(page_bits, first_free)
        self.in_use = Signal(1 << page_bits)

    def elaborate(self, platform):
        m, in_use = Module(), self.in_use
        taken, given = self.take << self.page, self.give << self.given
        m.d.sync += in_use.eq(in_use & ~given | taken)
        m.d.comb += [
            Assume(~(in_use & taken).any() | in_use.all()),
            Assert(~(given & ~in_use).any()),
            Assert(~self.take | delay_flag(m, self.take | 1, FETCHED_AHEAD, "filled")),
            Assert((self.commit == self.take) & ~self.rollback),
        ]
        return m


def memory_is_sound(module, usable, folder, monkeypatch):
    """Of two queues, which together hold up to `usable` cells."""
    monkeypatch.setattr(module, "PagePool", AnyFreePlace)
    memory = module.SharedMemory(TINY_MEMORY)
    pool = opened(memory).pool

    def properties(m):
        storing, fetching = (delay_flag(m, op, 1, "due") for op in (memory.store, memory.fetch))
        queue = register(m, memory.queue, "working_on")
        # Each queue's cells, the newest first, as a plain shift register.
        cells = Array(Signal(usable) for _ in range(2))
        lengths = Array(Signal(range(usable + 1)) for _ in range(2))
        m.d.sync += lengths[queue].eq(lengths[queue] + storing - fetching)
        with m.If(storing):
            m.d.sync += cells[queue].eq(Cat(memory.stored, cells[queue]))
        oldest = Cat(0, cells[queue]).bit_select(lengths[queue], 1)
        m.d.comb += [
            *map(Assume, duties_to(m, memory)),
            Assume(~memory.store | (sum(lengths) + storing < usable)),
            Assert(sum(pool.in_use) == sum(lengths)),
            Assert(memory.freed == fetching),
            Assert(memory.length == register(m, lengths[memory.probed], "probed", reset=True)),
        ]
        leaving = delay_flag(m, fetching, FETCH_LATENCY - 1, "leaving")
        due = delay(m, oldest, FETCH_LATENCY - 1, "oldest")
        m.d.comb += Assert(~leaving | (memory.fetched.tdata == due))
        for level, backlog, length in zip(memory.levels, memory.backlogs, lengths, strict=True):
            m.d.comb += Assert((level == Mux(length > 2, 2, length)) & (backlog == length))
        return [pool.page]

    return holds(memory, properties, folder, seconds=600)


@pytest.mark.parametrize("usable", [2, slow(3)])
def test_a_memory_leaks_nothing_and_gives_each_cell_once_in_order(usable, tmp_path, monkeypatch):
    assert memory_is_sound(shared_memory, usable, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("pool.give.eq(fetching)", "pool.give.eq(fetching & queue)", id="leak"),
        slow("advancing | storing & was_empty", "storing & was_empty", id="given twice"),
        slow("storing & ~was_empty", "storing", id="another queue's link"),
        slow("stale=up & (self.queue == queue)", "stale=up & 0", id="no bypass"),
    ],
)
def test_a_fault_in_the_memory_is_found(old, new, tmp_path, monkeypatch):
    assert not memory_is_sound(with_fault(shared_memory, old, new), 3, tmp_path, monkeypatch)


def intake_is_sound(module, when_full, folder):
    """Whatever lengths the memory reports."""
    parameters = HybridParameters(**SMALLEST, when_full=when_full)
    core, inputs = module.Intake(parameters), parameters.banyans

    def properties(m):
        cycle = Signal(parameters.slot_cycles, init=1 << parameters.intake_cycle - 1)
        m.d.sync += cycle.eq(cycle.rotate_left(1))
        stored, inside = Signal(4), Signal(4)
        taken = Cat(stream.valid & stream.ready for stream in core.inputs)
        settled = Cat(core.store, core.refused, core.overrun, core.misaddressed)
        m.d.sync += [
            stored.eq(stored + core.store - core.freed),
            inside.eq(inside + sum(taken) - sum(settled)),
        ]
        m.d.comb += [
            Assume(core.prepare == cycle[parameters.intake_cycle - 1]),
            Assume(~core.freed | cycle[-inputs:].any() & stored.any()),
            Assert(stored <= parameters.usable_cells),
            # Cells that vanished would add up beyond this, and one settled twice would wrap it.
            Assert(inside <= inputs * (3 if parameters.drops else 1)),
        ]
        if parameters.drops:
            return
        m.d.comb += Assert(~core.refused & ~core.overrun.any())
        cells = Array(latch(m, s.payload, s.valid & s.ready, "cell") for s in core.inputs)
        sent, queue = cells[core.cell.inlet], register(m, core.queue, "queue")
        with m.If(delay_flag(m, core.store, 1, "storing")):
            m.d.comb += Assert((core.cell.tdata[0] == sent.tdata[0]) & (queue == sent.tdest))

    return holds(Flat(core), properties, folder)


@pytest.mark.parametrize("when_full", ["stall", slow("drop")])
def test_a_cell_taken_is_stored_once_or_counted_and_only_with_room(when_full, tmp_path):
    assert intake_is_sound(intake, when_full, tmp_path)


@pytest.mark.parametrize(
    ("when_full", "old", "new"),
    [
        ("drop", "eq(offered & ~is_free)", "eq(0)"),
        slow("stall", "self.prepare & ~held", "self.prepare"),
        slow("stall", "init=parameters.usable_cells", "init=parameters.usable_cells + 1"),
        slow("stall", "for cell in cells)[judged]", "for cell in cells)[inlet]"),
    ],
)
def test_a_fault_in_the_intake_is_found(when_full, old, new, tmp_path):
    assert not intake_is_sound(with_fault(intake, old, new), when_full, tmp_path)


def outputs_keep_the_stream_rules(module, prove, folder):
    """Whatever the memories ask for and send."""
    core = module.Banyan(HybridParameters(**SMALLEST), 1)
    parts = opened(core)

    def properties(m):
        for stream, fifo in zip(core.outputs, [parts.output_0, parts.output_1], strict=True):
            overdue = delay_flag(m, fifo.level.any() & ~stream.valid, 1, "overdue")
            m.d.comb += Assert(held_while_stalled(m, stream, "output") & (stream.valid | ~overdue))

    return prove(Flat(core), properties, folder)


def test_an_output_holds_still_while_stalled_and_never_waits_for_ready(tmp_path):
    assert outputs_keep_the_stream_rules(banyan, is_inductive, tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("fifo.r_en.eq(output.ready)", "fifo.r_en.eq(1)"),
        slow("output.valid.eq(fifo.r_rdy)", "output.valid.eq(fifo.r_rdy & output.ready)"),
    ],
)
def test_a_fault_in_an_output_is_found(old, new, tmp_path):
    assert not outputs_keep_the_stream_rules(with_fault(banyan, old, new), holds, tmp_path)


def parts_fit_together(folder):
    """The whole switch, with its real arbiters and free lists."""
    core = hybrid.Hybrid(HybridParameters(**SMALLEST))
    parts = opened(core)
    banyans = map(opened, (parts.banyan_0, parts.banyan_1))
    fifos = [fifo for each in banyans for fifo in (each.output_0, each.output_1)]

    def properties(m):
        m.d.comb += [Assert(~fifo.w_en | fifo.w_rdy) for fifo in fifos]
        for memory in (parts.memory_0, parts.memory_1):
            m.d.comb += map(Assert, duties_to(m, memory))

    return holds(core, properties, folder, seconds=600)


@pytest.mark.long
def test_no_output_overflows_and_each_memory_is_used_as_it_asks(tmp_path):
    assert parts_fit_together(tmp_path)


@pytest.mark.long
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("valid = self.cross & self.grant.send[memory]", "valid = ~self.grant.send[memory]"),
        ("self.levels.as_value() & room.replicate(size)", "room.replicate(size)"),
    ],
)
def test_a_fault_between_the_parts_is_found(old, new, tmp_path, monkeypatch):
    monkeypatch.setattr(hybrid, "Banyan", with_fault(banyan, old, new).Banyan)
    assert not parts_fit_together(tmp_path)
