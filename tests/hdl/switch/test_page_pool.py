"""The free list neither leaks nor hands out a page twice, in any reachable state."""

from types import SimpleNamespace

import pytest
from amaranth.hdl import Assert, Assume, Cat, Mux, Signal

from neuroswitch.hdl.pipeline import delay_flag, named, register
from neuroswitch.hdl.switch.page_pool import FETCHED_AHEAD, PagePool
from tests.formal import is_inductive


def opened(pool):
    """The pool's registers by name, and its RAM."""
    m = pool.elaborate(None)
    pool.elaborate = lambda platform: m
    registers = {each.name: each for step in m._statements["sync"] for each in step._lhs_signals()}
    return SimpleNamespace(**registers, ring=m.submodules.ring)


def user_of(m, pool, first_free, page, honest):
    """Assume what the pool asks, and assert what it promises of `page` and of its count."""
    pages, refilling = 1 << len(pool.page), Signal(FETCHED_AHEAD, init=-1)
    kept, pending = Signal(range(pages + 1), init=first_free), Signal(range(pages + 1))
    is_kept, is_pending = Signal(init=page < first_free), Signal()
    taken, given = pool.take & (pool.page == page), pool.give & (pool.given == page)
    m.d.sync += [
        refilling.eq(Mux(pool.rollback, -1, refilling[1:])),
        kept.eq(kept - pool.give + Mux(pool.commit, pending, 0)),
        pending.eq(Mux(pool.rollback, 0, Mux(pool.commit, 0, pending) + pool.take)),
        is_kept.eq(is_kept & ~given | pool.commit & is_pending),
        is_pending.eq(~pool.rollback & (is_pending & ~pool.commit | taken)),
    ]
    free, settled = pages - FETCHED_AHEAD - kept - pending, ~refilling.any()
    m.d.comb += [
        Assume(~(pool.take | pool.commit) | settled),
        Assume(~(pool.commit & pool.rollback)),
        Assume(~pool.take | (free > 0)),
        Assume(~pool.give | kept.any()),
        Assume(~given | is_kept | (not honest)),
        Assert(~(taken & (is_kept | is_pending))),
        Assert(~delay_flag(m, settled, 1, "settled") | (pool.free == register(m, free, "free"))),
    ]
    return SimpleNamespace(
        refilling=refilling, kept=kept, pending=pending, is_kept=is_kept, is_pending=is_pending
    )


def why_it_works(m, inner, user, page):
    """Unless it is kept, the page is in the ring once, between the last commit and the end."""
    pages, bits = inner.ring.depth, len(inner.kept)
    fetched = named(m, (inner.fetched - inner.kept)[:bits], "places_fetched")
    held = named(m, (inner.returned - inner.kept)[:bits], "places_held")
    first_lap = ~inner.lapped & ~inner.kept[-1]
    steps, has_page = [], []
    for place in range(pages):
        port = inner.ring.read_port(domain="comb")
        m.d.comb += port.addr.eq(place)
        steps.append(named(m, (place - inner.kept)[: bits - 1], f"step_{place}"))
        content = Mux(first_lap & (place >= inner.kept), place, port.data)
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
        inner.lapped | (inner.kept + held >= pages) & (inner.kept + held <= 2 * pages),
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


def is_sound(page, folder, *, honest=True):
    """Of a pool of eight pages, two of which start as kept."""
    pool = PagePool(3, first_free=2)
    inner = opened(pool)

    def properties(m):
        why_it_works(m, inner, user_of(m, pool, 2, page, honest), page)

    return is_inductive(pool, properties, folder)


@pytest.mark.parametrize(
    "page", [5, *(pytest.param(page, marks=pytest.mark.long) for page in (0, 1, 2, 3, 4, 6, 7))]
)
def test_a_page_is_neither_lost_nor_handed_out_twice(page, tmp_path):
    assert is_sound(page, tmp_path)


def test_that_proof_fails_for_a_user_who_gives_back_what_it_does_not_have(tmp_path):
    assert not is_sound(5, tmp_path, honest=False)
