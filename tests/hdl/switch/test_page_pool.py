"""The free list neither leaks nor hands out a page twice, in any reachable state."""

from types import SimpleNamespace

import pytest
from amaranth.hdl import Assert, Assume, Cat, Const, Mux, Signal

from neuroswitch.hdl.pipeline import delay_flag, named, register
from neuroswitch.hdl.switch import page_pool
from neuroswitch.hdl.switch.page_pool import FETCHED_AHEAD, PagePool
from tests.formal import holds, is_inductive
from tests.hdl.switch.inside import opened, with_fault
from tests.marks import slow

EACH_PAGE = pytest.mark.parametrize("page", [5, *map(slow, (0, 1, 2, 3, 4, 6, 7))])


def user_of(m, pool, first_free, page, honest, instant):
    """Assume what the pool asks, and assert what it promises of `page` and of its count."""
    pages, refilling = 1 << len(pool.page), Signal(FETCHED_AHEAD, init=-1)
    kept, pending = Signal(range(pages + 1), init=first_free), Signal(range(pages + 1))
    is_kept, is_pending = Signal(init=page < first_free), Signal()
    taken, given = pool.take & (pool.page == page), pool.give & (pool.given == page)
    m.d.sync += [
        refilling.eq(Mux(pool.rollback & (not instant), -1, refilling[1:])),
        kept.eq(kept - pool.give + Mux(pool.commit, pending, 0)),
        pending.eq(Mux(pool.rollback, 0, Mux(pool.commit, 0, pending) + pool.take)),
        is_kept.eq(is_kept & ~given | pool.commit & is_pending),
        is_pending.eq(~pool.rollback & (is_pending & ~pool.commit | taken)),
    ]
    free, settled = pages - FETCHED_AHEAD - kept - pending, ~refilling.any()
    m.d.comb += [
        Assume(~(pool.take | pool.commit) | settled),
        Assume(~(pool.commit & pool.rollback)),
        Assume(~(pool.rollback & instant) | settled & ~pool.take),
        Assume(~pool.take | (free > 0)),
        Assume(~pool.give | kept.any()),
        Assume(~given | is_kept | (not honest)),
        Assert(~(taken & (is_kept | is_pending))),
        Assert(~delay_flag(m, settled, 1, "settled") | (pool.free == register(m, free, "free"))),
    ]
    return SimpleNamespace(
        refilling=refilling, kept=kept, pending=pending, is_kept=is_kept, is_pending=is_pending
    )


def in_the_ring(m, inner, start, user, page):
    """Unless it is kept, the page is in the ring once, between `start` and the end."""
    pages, bits = inner.ring.depth, len(start)
    fetched = named(m, (inner.fetched - start)[:bits], "places_fetched")
    held = named(m, (inner.returned - start)[:bits], "places_held")
    first_lap = ~inner.lapped & ~start[-1]
    steps, has_page = [], []
    for place in range(pages):
        port = inner.ring.read_port(domain="comb")
        m.d.comb += port.addr.eq(place)
        steps.append(named(m, (place - start)[: bits - 1], f"step_{place}"))
        content = Mux(first_lap & (place >= start), place, port.data)
        has_page.append(named(m, (content == page) & (steps[-1] < held), f"has_page_{place}"))
    copies, refilling = named(m, Cat(has_page), "copies"), user.refilling
    on_the_way = [
        Mux(inner.first_lap, inner.place, inner.ring.read_ports[0].data),
        Mux(inner.from_place, inner.place_page, inner.stored_page),
        inner.next_page,
    ]
    facts = [
        (copies.any() != user.is_kept) & ((copies - 1) & copies == 0),
        user.is_pending == (copies & Cat(step < user.pending for step in steps)).any(),
        (fetched <= held) & (held >= FETCHED_AHEAD) & (held + user.kept == pages),
        ~first_lap | (user.kept <= start),
        (inner.refilling == refilling) & ((refilling + 1) & refilling == 0),
        fetched + sum(refilling) == user.pending + FETCHED_AHEAD,
        ~(refilling.any() & user.pending.any()),
        *(
            (fetched < ago)
            | ((word == page) == copies.bit_select((inner.fetched - ago)[: bits - 1], 1))
            for ago, word in enumerate(on_the_way, 1)
        ),
    ]
    m.d.comb += [Assert(fact) for fact in facts]
    return copies


def is_sound(page, folder, *, honest=True, instant=False):
    """Of a pool of eight pages, two of which start as kept."""
    pool = PagePool(3, first_free=2, instant=instant)
    inner = opened(pool)

    def properties(m):
        user = user_of(m, pool, 2, page, honest, instant)
        places = in_the_ring(m, inner, inner.kept, user, page)
        for step in range(FETCHED_AHEAD * instant):
            is_there = places.bit_select((inner.kept + step)[:3], 1)
            m.d.comb += Assert((getattr(inner, f"copy_{step}") == page) == is_there)
        m.d.comb += Assert(inner.lapped | (user.kept <= inner.kept) & (inner.kept <= 8 + user.kept))

    return is_inductive(pool, properties, folder)


@EACH_PAGE
def test_a_page_is_neither_lost_nor_handed_out_twice(page, tmp_path):
    assert is_sound(page, tmp_path)


@EACH_PAGE
def test_nor_is_it_by_a_pool_that_rolls_back_in_one_cycle(page, tmp_path):
    assert is_sound(page, tmp_path, instant=True)


def test_that_proof_fails_for_a_user_who_gives_back_what_it_does_not_have(tmp_path):
    assert not is_sound(5, tmp_path, honest=False)


def user_without_rollback(m, pool, page):
    """As the hybrid's memory, which commits as it takes, and may give a page back uncommitted."""
    refilling, kept, is_kept = Signal(FETCHED_AHEAD, init=-1), Signal(4), Signal()
    taken, given = pool.take & (pool.page == page), pool.give & (pool.given == page)
    m.d.sync += [
        refilling.eq(refilling[1:]),
        kept.eq(kept + pool.take - pool.give),
        is_kept.eq(is_kept & ~given | taken),
    ]
    m.d.comb += [
        Assume((pool.commit == pool.take) & ~pool.rollback),
        Assume(~pool.take | ~refilling.any() & (kept < 8 - FETCHED_AHEAD)),
        Assume((~pool.give | kept.any()) & (~given | is_kept)),
        Assert(~(taken & is_kept)),
    ]
    return SimpleNamespace(
        refilling=refilling, kept=kept, is_kept=is_kept, pending=Const(0), is_pending=Const(0)
    )


@EACH_PAGE
def test_nor_is_it_for_a_user_who_never_rolls_back(page, tmp_path):
    pool = PagePool(3, first_free=0)
    inner = opened(pool)

    def properties(m):
        user = user_without_rollback(m, pool, page)
        taken = named(m, (inner.fetched - FETCHED_AHEAD + sum(user.refilling))[:4], "taken")
        in_the_ring(m, inner, taken, user, page)
        m.d.comb += [
            Assert(inner.lapped | (taken <= 9) & (inner.kept == taken - taken.any())),
            Assert(~user.refilling.any() | ~inner.lapped & (taken == 0)),
        ]

    assert is_inductive(pool, properties, tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [("~lapped & ~fetched[-1]", "~lapped"), slow("returned.eq(returned + 1)", "returned.eq(0)")],
)
def test_with_a_planted_fault_that_user_gets_a_page_twice(old, new, tmp_path):
    pool = with_fault(page_pool, old, new).PagePool(3, first_free=0)

    def properties(m):
        user_without_rollback(m, pool, 0)

    assert not holds(pool, properties, tmp_path)
