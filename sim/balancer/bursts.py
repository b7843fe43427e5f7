"""Bursty streams over parallel links: the balancer's model against the usual ways to choose.

Time is in slots, and the fastest link sends one packet a slot. Each stream is silent for a while,
and then sends a burst in which it has a packet in every second slot on average.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.formats import STREAM_BITS
from ...hdl.balancer.rules import NO_ROUTE
from ...hdl.prng import first_state
from ..kernels import Integers, kernel, runner
from ..prng import next_random
from ..spp.rule import Rule, rule_of
from ..spp.table import Table, empty_table
from .choice import Flowlets, choose_by_flowlet, choose_by_hash, empty_flowlets
from .learning import learn_round
from .splits import SplitTables, even_tables

CYCLES_PER_SLOT = 16
"""A packet takes this many clock cycles on the fastest link."""
REPORT_SLOTS = 64
"""The balancer is told each link's cost this often."""
_COST_PER_SLOT = 8
_STREAMS_PER_LINK = 16


@dataclass(frozen=True)
class Bursts:
    """The links and the traffic that is offered to them."""

    periods: tuple[int, ...] = (1, 1, 1, 1)
    """The slots that each link takes to send one packet."""
    load: float = 0.8
    """The mean offered load, as a share of what all the links can send."""
    burst: int = 16
    """The mean number of packets in a burst, which is geometric."""
    queue: int = 64
    """The packets that each link's queue holds."""
    staleness: int = 8
    """The depths of the queues are known this many slots late."""
    slots: int = 200_000
    seed: int = 1


class Outcome(NamedTuple):
    """The shares of the offered packets that were lost, and that overtook one of their stream."""

    loss: float
    reordered: float


class _Packets(NamedTuple):
    """The offered packets, in order of time."""

    slot: Integers
    stream: Integers
    first: Integers
    """1 if the packet starts a burst."""


class _Links(NamedTuple):
    """The queues, what is known of them, and what has become of the packets."""

    period: Integers
    room: int
    depth: Integers
    history: Integers
    """A ring of the depths at the start of each of the latest slots."""
    waited: Integers
    """The slots that a packet would have waited at each link, summed since the last report."""
    departure: Integers
    """By stream, the latest slot in which a packet of it leaves."""
    totals: Integers


_SLOT, _LOST, _REORDERED = range(3)
"""The places in `_Links.totals`."""


def by_static_hash(bursts: Bursts) -> Outcome:
    """Keep each stream on one link for ever, with the same number of streams on each."""
    return _by_least_depth(bursts, lambda packets, _: packets.stream[:, None] % len(bursts.periods))


def by_random_links(bursts: Bursts, choices: int) -> Outcome:
    """Start each burst on the shallowest of so many different random links.

    This is told where each burst starts, which the balancer has to infer from the gap.
    """

    def draw(packets: _Packets, rng: np.random.Generator) -> Integers:
        order = rng.random((len(packets.slot), len(bursts.periods)), np.float32).argsort(axis=1)
        return order[:, :choices]

    return _by_least_depth(bursts, draw)


def by_balancer(bursts: Bursts, parameters: BalancerParameters, *, reports: bool = True) -> Outcome:
    """Ask the balancer's golden model for each packet, and report the links' mean waits to it."""
    packets, links, rng = _prepare(bursts)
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
    return _outcome(packets, links)


def _by_least_depth(
    bursts: Bursts, candidates: Callable[[_Packets, np.random.Generator], Integers]
) -> Outcome:
    packets, links, rng = _prepare(bursts)
    offered = np.ascontiguousarray(candidates(packets, rng))
    runner(_run_least_depth, True)(packets, offered, links, np.zeros_like(links.departure))
    return _outcome(packets, links)


def _prepare(bursts: Bursts) -> tuple[_Packets, _Links, np.random.Generator]:
    """Return the packets, which depend only on `bursts`, and the empty links."""
    rng, count = np.random.default_rng(bursts.seed), len(bursts.periods)
    streams = _STREAMS_PER_LINK * count
    rate = bursts.load * sum(1 / period for period in bursts.periods) / streams
    shape = streams, int(1.5 * rate * bursts.slots) + 20 * bursts.burst
    first = rng.random(shape) < 1 / bursts.burst
    first[:, 0] = True
    silence = bursts.burst * (1 / rate - 2)
    slot = (rng.geometric(1 / 2, shape) + first * rng.geometric(1 / silence, shape)).cumsum(axis=1)
    stream = np.broadcast_to(np.arange(streams)[:, None], shape)
    inside = slot < bursts.slots
    order = np.argsort(slot[inside], kind="stable")
    packets = _Packets(*(each[inside][order].astype(np.int64) for each in (slot, stream, first)))
    links = _Links(
        period=np.array(bursts.periods, np.int64),
        room=bursts.queue,
        depth=np.zeros(count, np.int64),
        history=np.zeros((bursts.staleness + 1, count), np.int64),
        waited=np.zeros(count, np.int64),
        departure=np.zeros(streams, np.int64),
        totals=np.zeros(3, np.int64),
    )
    return packets, links, rng


def _outcome(packets: _Packets, links: _Links) -> Outcome:
    return Outcome(*(int(links.totals[kind]) / len(packets.slot) for kind in (_LOST, _REORDERED)))


@kernel
def _end_slot(links: _Links) -> None:
    """Let each link send if its turn has come, and begin the next slot."""
    slot = links.totals[_SLOT]
    for link in range(len(links.depth)):
        if links.depth[link] and slot % links.period[link] == 0:
            links.depth[link] -= 1
        links.history[(slot + 1) % len(links.history), link] = links.depth[link]
        links.waited[link] += links.depth[link] * links.period[link]
    links.totals[_SLOT] += 1


@kernel
def _known_depth(links: _Links, link: int) -> int:
    return links.history[(links.totals[_SLOT] + 1) % len(links.history), link]


@kernel
def _enqueue(links: _Links, link: int, stream: int) -> None:
    if links.depth[link] == links.room:
        links.totals[_LOST] += 1
        return
    slot, period = links.totals[_SLOT], links.period[link]
    departure = (slot + period - 1) // period * period + links.depth[link] * period
    links.totals[_REORDERED] += departure < links.departure[stream]
    links.departure[stream] = max(departure, links.departure[stream])
    links.depth[link] += 1


@kernel
def _run_least_depth(packets: _Packets, offered: Integers, links: _Links, taken: Integers) -> None:
    """Start each burst on the shallowest of the links in its first packet's row of `offered`."""
    for packet in range(len(packets.slot)):
        while links.totals[_SLOT] < packets.slot[packet]:
            _end_slot(links)
        stream = packets.stream[packet]
        if packets.first[packet]:
            taken[stream] = offered[packet, 0]
            for link in offered[packet]:
                if _known_depth(links, link) < _known_depth(links, taken[stream]):
                    taken[stream] = link
        _enqueue(links, taken[stream], stream)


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
    balancer: _Balancer, packets: _Packets, hashes: Integers, links: _Links, scratch: Integers
) -> None:
    """Send every packet to destination 0, with one lookup a cycle from the start of its slot."""
    tables, count = balancer.tables, len(links.depth)
    up, depths, costs, key = scratch[0], scratch[1], scratch[2], scratch[3, :1]
    for link in range(count):
        up[link] = 1
    draw, cycle = balancer.seed, -1
    for packet in range(len(packets.slot)):
        while links.totals[_SLOT] < packets.slot[packet]:
            if links.totals[_SLOT] % balancer.report_slots == 0:
                _report(balancer, links, costs, key, draw)
                draw = next_random(draw)
            _end_slot(links)
        stream = packets.stream[packet]
        if balancer.gap_cycles:
            cycle = max(cycle + 1, packets.slot[packet] * CYCLES_PER_SLOT)
            for link in range(count):
                depths[link] = min(_known_depth(links, link), balancer.max_depth)
            link, _ = choose_by_flowlet(
                tables, balancer.flowlets, 0, hashes[stream], up, depths, cycle, balancer.gap_cycles
            )
        else:
            link, _ = choose_by_hash(tables, 0, hashes[stream], up, balancer.rule.draw_bits)
        _enqueue(links, link, stream)


@kernel
def _report(balancer: _Balancer, links: _Links, costs: Integers, key: Integers, draw: int) -> None:
    """Report each link's mean wait. The first report has no waits, so the split starts even."""
    for link in range(len(costs)):
        cost = _COST_PER_SLOT * links.waited[link] // balancer.report_slots
        costs[link], links.waited[link] = min(cost, NO_ROUTE - 1), 0
    buckets, first = balancer.tables.buckets[0], links.totals[_SLOT] == 0
    _, used, _ = learn_round(balancer.rule, balancer.weights, key, buckets, costs, first, draw)
    for link in range(len(costs)):
        balancer.tables.used[0, link] = used >> link & 1
