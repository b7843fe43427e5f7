"""The free list of an input's buffer, or of a shared memory."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import latch
from ..ram import Ram

FETCHED_AHEAD = 3
"""In the RAM's output, in a register that can sit beside it, and in one beside the user."""


class PagePool(wiring.Component):
    """A ring of free page numbers, from which a frame's pages can be taken back all at once.

    After reset it holds the pages from `first_free` up. `page` may be taken in any cycle from the
    fourth after reset or `rollback`, while `free`, which lags by two cycles, really is above 0.
    `commit` keeps the pages taken in earlier cycles; `rollback` returns those taken since.
    Only a kept page may be given back, unless every `take` comes with a `commit` and there is never
    a `rollback`.

    An `instant` pool keeps a copy of the pages that it had fetched ahead at the last `commit`, so
    `page` may be taken in the cycle after a `rollback`. No `take` or `commit` may come with it.
    """

    page: Signal
    take: Signal
    commit: Signal
    rollback: Signal
    give: Signal
    given: Signal
    free: Signal

    def __init__(self, page_bits: int, first_free: int, *, instant: bool = False) -> None:
        self._first_free, self._instant = first_free, instant
        super().__init__(
            {
                "page": Out(page_bits),
                "take": In(1),
                "commit": In(1),
                "rollback": In(1),
                "give": In(1),
                "given": In(page_bits),
                "free": Out(page_bits + 1, init=2**page_bits - first_free - FETCHED_AHEAD),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = len(self.page)
        ring = Ram(m, bits, 1 << bits, "ring")
        fetched = Signal(bits + 1, init=self._first_free)
        kept = Signal(bits + 1, init=self._first_free)
        returned = Signal(bits + 1, init=1 << bits)
        ring.write(returned[:bits], self.given, self.give)
        with m.If(self.give):
            m.d.sync += returned.eq(returned + 1)

        refilling = Signal(FETCHED_AHEAD, init=-1)
        advance = self.take | refilling[0]
        m.d.sync += refilling.eq(refilling[1:])
        with m.If(self.rollback):
            if self._instant:
                m.d.sync += fetched.eq(kept + FETCHED_AHEAD)
            else:
                m.d.sync += [fetched.eq(kept), refilling.eq(-1)]
        with m.Elif(advance):
            m.d.sync += fetched.eq(fetched + 1)
        with m.If(self.commit):
            m.d.sync += kept.eq(fetched - FETCHED_AHEAD)
        m.d.sync += self.free.eq(returned - fetched)

        # On its first lap the ring would hold each place's own number, so it needs no filling.
        lapped = Signal()
        m.d.sync += lapped.eq(lapped | kept[-1])
        first_lap = latch(m, ~lapped & ~fetched[-1], advance, "first_lap")
        place = latch(m, fetched[:bits], advance, "place")
        stored = ring.read(fetched[:bits], advance)
        from_place = latch(m, first_lap, advance, "from_place")
        place_page = latch(m, place, advance, "place_page")
        page = Mux(from_place, place_page, latch(m, stored, advance, "stored_page"))
        next_page = latch(m, page, advance, "next_page")
        m.d.comb += self.page.eq(next_page)
        if self._instant:
            # The RAM's output cannot be loaded, so the copies go back by the first lap's path.
            ahead = next_page, page, Mux(first_lap, place, stored)
            copies = [
                Signal(bits, init=self._first_free + i, name=f"copy_{i}")
                for i in range(FETCHED_AHEAD)
            ]
            with m.If(self.commit):
                m.d.sync += Cat(copies).eq(Cat(ahead))
            with m.If(self.rollback):
                m.d.sync += Cat(next_page, place_page, place).eq(Cat(copies))
                m.d.sync += [from_place.eq(1), first_lap.eq(1)]
        return m
