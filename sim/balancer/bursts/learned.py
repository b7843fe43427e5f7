"""The balancer's golden model, choosing a link for each packet of the study."""

from typing import NamedTuple

import numpy as np

from ....hdl.balancer import BalancerParameters
from ....hdl.balancer.formats import STREAM_BITS
from ....hdl.balancer.rules import NO_ROUTE
from ....hdl.prng import first_state
from ...kernels import Integers, kernel, runner
from ...prng import next_random
from ...spp.rule import Rule, rule_of
from ...spp.table import Table, empty_table
from ..choice import Flowlets, choose_by_flowlet, choose_by_hash, empty_flowlets
from ..learning import learn_round
from ..splits import SplitTables, even_tables
from .links import SLOT, Links, Outcome, empty_links, end_slot, enqueue, known_depth, outcome_of
from .traffic import Bursts, Packets, offered_packets

CYCLES_PER_SLOT = 16
"""A packet takes this many clock cycles on the fastest link."""
REPORT_SLOTS = 64
"""The balancer is told each link's cost this often."""
_COST_PER_SLOT = 8


def by_balancer(bursts: Bursts, parameters: BalancerParameters, *, reports: bool = True) -> Outcome:
    """Ask the balancer's golden model for each packet, and report the links' mean waits to it."""
    rng = np.random.default_rng(bursts.seed)
    packets, links = offered_packets(bursts, rng), empty_links(bursts)
    # A balancer without flowlets ignores this table, but the kernel's arguments keep their types.
    flowlets = empty_flowlets(parameters if parameters.flowlets else BalancerParameters())
    balancer = _Balancer(
        rule=rule_of(parameters.processor),
        weights=empty_table(parameters.processor),
        tables=even_tables(parameters),
        flowlets=flowlets,
        gap_cycles=parameters.gap_cycles or 0,
        max_depth=2 ** (parameters.depth_bits or 0) - 1,
        seed=first_state(parameters.prng_seed),
        report_slots=REPORT_SLOTS if reports else bursts.slots + 1,
    )
    hashes = rng.integers(0, 1 << STREAM_BITS, len(links.departure))
    scratch = np.zeros((4, len(bursts.periods)), np.int64)
    runner(_run_balancer, True)(balancer, packets, hashes, links, scratch)
    return outcome_of(packets, links)


class _Balancer(NamedTuple):
    """The state of the golden model, as kernels take it. `gap_cycles` is 0 without flowlets."""

    rule: Rule
    weights: Table
    tables: SplitTables
    flowlets: Flowlets
    gap_cycles: int
    max_depth: int
    seed: int
    report_slots: int


@kernel
def _run_balancer(
    balancer: _Balancer, packets: Packets, hashes: Integers, links: Links, scratch: Integers
) -> None:
    """Send every packet to destination 0, with one lookup a cycle from the start of its slot."""
    tables, count = balancer.tables, len(links.depth)
    up, depths, costs, key = scratch[0], scratch[1], scratch[2], scratch[3, :1]
    for link in range(count):
        up[link] = 1
    draw, cycle = balancer.seed, -1
    for packet in range(len(packets.slot)):
        while links.totals[SLOT] < packets.slot[packet]:
            if links.totals[SLOT] % balancer.report_slots == 0:
                _report(balancer, links, costs, key, draw)
                draw = next_random(draw)
            end_slot(links)
        stream = packets.stream[packet]
        if balancer.gap_cycles:
            cycle = max(cycle + 1, packets.slot[packet] * CYCLES_PER_SLOT)
            for link in range(count):
                depths[link] = min(known_depth(links, link), balancer.max_depth)
            link, _ = choose_by_flowlet(
                tables, balancer.flowlets, 0, hashes[stream], up, depths, cycle, balancer.gap_cycles
            )
        else:
            link, _ = choose_by_hash(tables, 0, hashes[stream], up, balancer.rule.draw_bits)
        enqueue(links, link, stream)


@kernel
def _report(balancer: _Balancer, links: Links, costs: Integers, key: Integers, draw: int) -> None:
    """Report each link's mean wait. The first report has no waits, so the split starts even."""
    for link in range(len(costs)):
        cost = _COST_PER_SLOT * links.waited[link] // balancer.report_slots
        costs[link], links.waited[link] = min(cost, NO_ROUTE - 1), 0
    buckets, first = balancer.tables.buckets[0], links.totals[SLOT] == 0
    _, used, _ = learn_round(balancer.rule, balancer.weights, key, buckets, costs, first, draw)
    for link in range(len(costs)):
        balancer.tables.used[0, link] = used >> link & 1
