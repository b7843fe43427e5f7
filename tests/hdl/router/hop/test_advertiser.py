"""How often a link's advertisements go, when the sweep always has more to say."""

from itertools import pairwise

import pytest

from neuroswitch.hdl.router.hop.advertiser import Advertiser
from neuroswitch.hdl.router.hop.packet import ENTRY, MAX_ENTRIES, PACE_CYCLES
from neuroswitch.hdl.router.hop.rules import BUDGET_SHIFT
from tests.hdl.router.hop.cycles import hop, simulate

PASS_CYCLES = 53


def advertise(gate, cycles, cycles_a_word=1, pace=5):
    """Send an entry whenever the port `gate` allows. Return the headers' cycles and the words'."""
    advertiser, headers, words = Advertiser(hop()), [], []

    async def bench(context):
        allowed, on_link, sent, taken, inside = False, 0, 0, 0, False
        context.set(advertiser.up, 1)
        context.set(advertiser.reported, 1)
        context.set(advertiser.report.pace, pace)
        for cycle in range(cycles):
            context.set(advertiser.sends, allowed)
            context.set(advertiser.entry.address, sent)
            context.set(advertiser.pass_ended, cycle % PASS_CYCLES == 0)
            context.set(advertiser.credit, cycle % 2**BUDGET_SHIFT == 0)
            context.set(advertiser.on_link, on_link > 0)
            context.set(advertiser.words.ready, on_link <= 1)
            sent, on_link = sent + allowed, max(0, on_link - 1)
            allowed, word = (
                context.get(getattr(advertiser, gate)),
                context.get(advertiser.words.payload),
            )
            assert context.get(advertiser.words.valid) or not inside
            if context.get(advertiser.words.valid) and not on_link:
                if inside:
                    assert ENTRY.from_bits(word.bits).address == taken
                    taken += 1
                else:
                    headers.append(cycle)
                words.append(cycle)
                on_link, inside = cycles_a_word, not word.last
            await context.tick()

    simulate(advertiser, bench)
    return headers, words


@pytest.mark.parametrize("pace", [2, 5, 32])
def test_urgent_entries_go_in_order_at_the_neighbours_pace(pace):
    headers, words = advertise("has_room", 1200, pace=pace)
    assert {later - earlier for earlier, later in pairwise(headers)} == {PACE_CYCLES * pace}
    assert len(words) > (len(headers) - 2) * (1 + MAX_ENTRIES)


@pytest.mark.parametrize("cycles_a_word", [1, pytest.param(3, marks=pytest.mark.long)])
def test_routine_entries_keep_to_their_share_of_the_links_time(cycles_a_word):
    cycles = 16000 * cycles_a_word
    _, words = advertise("has_budget", cycles, cycles_a_word)
    assert len(words) * cycles_a_word / cycles == pytest.approx(2**-BUDGET_SHIFT, rel=0.12)
