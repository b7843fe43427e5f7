"""The directory, which gives each destination's address a slot in the router's tables."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import fit, select_one
from ...pipeline import delay, delay_flag, named, register, stage
from ...prng import STATE_BITS, first_state
from ...ram import Ram
from ...wta.choosing import lowest
from ..parameters import RouterParameters
from .slots import SlotPool

_TABLES = 4
"""Of 256 random addresses, about 55 overflow the first table, 3 the second and 0.01 the third.

An address that finds its row taken in every table is refused, as if there were no slot left.
"""
_UNSEEN = 4
"""A query reads the tables before the writes of so many earlier queries have reached them."""


def row_of(address: Value, table: int, row_bits: int) -> Value:
    """Return the row of `address` in one table: its low bits, XOR a hash of its other bits.

    The row and those other bits identify the address, so a table stores only the latter.
    """
    row = fit(address, row_bits)
    for bit in range(row_bits, len(address)):
        # The middle bits of a cube are as good as random here, and are the same on every run.
        key = first_state(_TABLES * bit + table) ** 3 >> STATE_BITS
        row ^= Mux(address[bit], key % 2**row_bits, 0)
    return row


class Directory(wiring.Component):
    """Hash tables from addresses to slots, which take one `query` a clock.

    The `answer` comes `DIRECTORY_LATENCY` cycles later, and allows for all earlier queries. If
    `creates` is high two cycles after a query, an unknown address goes into the first table whose
    row is empty (d-left hashing). A query that `removes` frees the address's slot, and is allowed
    only while `can_remove` is high. The router's `own_address` is never stored.

    After reset, queries find nothing for the schedule's `clearing` cycles. `used` counts the slots
    that have ever been given out, which are the lowest ones.
    """

    own_address: Signal
    query: Any
    creates: Signal
    answer: Any
    used: Signal
    can_remove: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats = parameters, parameters.formats
        super().__init__(
            {
                "own_address": In(parameters.address_bits),
                "query": In(formats.query),
                "creates": In(1),
                "answer": Out(formats.answer),
                "used": Out(range(parameters.destinations + 1)),
                "can_remove": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, row_bits = self.parameters.formats, self.parameters.formats.row_bits
        m.submodules.pool = pool = SlotPool(self.parameters)
        m.d.comb += [self.used.eq(pool.used), self.can_remove.eq(pool.has_room)]

        # Cycle 1: hash. An address with no bits above its row has the same row in every table.
        query = register(m, self.query, "query", reset=True)
        cleared = Signal(row_bits + 1)
        m.d.sync += cleared.eq(cleared + ~cleared[-1])
        address = named(m, Mux(cleared[-1], query.address, cleared[:-1]), "address")
        tables = range(_TABLES if len(address) > row_bits else 1)
        rows = [register(m, row_of(address, t, row_bits), f"row_{t}") for t in tables]
        tag = register(m, address[row_bits:], "tag")
        ready = delay_flag(m, cleared[-1], 1, "ready")
        clearing = ~delay_flag(m, ready, 3, "ready_to_write")
        own = register(m, query.address == self.own_address, "own")
        asked = delay_flag(m, Cat(query.valid, query.removes), 1, "asked")
        wishes = Mux(own | ~ready, 0, Cat(asked, self.creates))
        valid, removes, creates = delay_flag(m, wishes, 3, "deciding")

        # Cycles 2 and 3: read the rows, and compare them with those of the queries just ahead.
        ahead = range(1, _UNSEEN + 1)
        same_rows = {k: _repeats(m, rows, k, f"same_rows_{k}") for k in ahead}
        same_tag = {k: _repeats(m, [tag], k, f"same_tag_{k}") for k in ahead}
        layout = data.StructLayout({"taken": 1, "tag": len(tag), "slot": formats.slot_bits})
        rams = [Ram(m, layout.size, 1 << row_bits, f"table_{t}") for t in tables]
        words = [layout(register(m, rams[t].read(rows[t]), f"word_{t}")) for t in tables]

        # Cycle 4: match. A row that has been written since is taken, but not by what was read.
        writes, created, removed = Signal(len(tables)), Signal(), Signal()
        rewritten: Value = Const(0, len(tables))
        for k in ahead[1:]:
            rewritten |= same_rows[k] & delay_flag(m, writes, k - 2, f"wrote_{k}")
        wanted = delay(m, tag, 2, "wanted")
        matched = stage(
            m,
            "matched",
            hits=Cat(word.taken & (word.tag == wanted) for word in words) & ~rewritten,
            taken=Cat(word.taken for word in words) | rewritten,
            slots=Cat(word.slot for word in words),
            same_rows=same_rows[1],
            same=Cat(same_rows[k][0] & same_tag[k] for k in ahead),
        )

        # Cycle 5: decide, allowing also for the query that is just one cycle ahead.
        rewritten = matched.same_rows & writes
        hits = named(m, Mux(valid, matched.hits & ~rewritten, 0), "hits")
        empty = named(m, ~matched.taken & ~rewritten, "empty")
        made = Cat(delay_flag(m, created, k - 1, f"made_{k}") for k in ahead)
        twins = named(m, Mux(valid, matched.same & made, 0), "twins")
        new = named(m, creates & ~hits.any() & ~twins.any(), "new")
        placed = new & pool.has_slot & empty.any()
        m.d.sync += [
            writes.eq(
                Mux(clearing, -1, Mux(new & pool.has_slot, lowest(empty), Mux(removes, hits, 0)))
            ),
            created.eq(placed),
            removed.eq(removes & hits.any()),
        ]
        sources = register(m, Cat(hits, twins), "sources", reset=True)
        was_new = register(m, new, "was_new", reset=True)
        slots = register(m, matched.slots, "slots")

        # Cycle 6: write, and find the slot.
        word = Cat(created, delay(m, wanted, 2, "written_tag"), pool.slot)
        for t in tables:
            rams[t].write(delay(m, rows[t], _UNSEEN, f"written_row_{t}"), word, writes[t])
        answer = self.answer
        found_in = [slots.word_select(t, formats.slot_bits) for t in tables]
        found_in += [delay(m, answer.slot, k - 1, f"twin_slot_{k}") for k in ahead]
        m.d.sync += [
            answer.slot.eq(select_one(Cat(sources, created), [*found_in, pool.slot])),
            answer.found.eq(sources.any() | created),
            answer.created.eq(created),
            answer.removed.eq(removed),
            answer.refused.eq(was_new & ~created),
        ]
        m.d.comb += [
            answer.own.eq(delay_flag(m, own & asked[0], 5, "is_own")),
            pool.take.eq(created),
            pool.give.eq(answer.removed),
            pool.given.eq(answer.slot),
        ]
        return m


def _repeats(m: Module, values: list[Value], cycles: int, name: str) -> Value:
    """Return, two cycles later, a bit for each value: whether it was the same `cycles` before."""
    same = (value == delay(m, value, cycles, f"{name}_{i}") for i, value in enumerate(values))
    return delay(m, Cat(same), 2, name)
