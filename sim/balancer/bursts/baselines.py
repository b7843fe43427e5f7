"""The usual ways to choose a link, against which the balancer is measured."""

from collections.abc import Callable

import numpy as np

from ...kernels import Integers, kernel, runner
from .links import SLOT, Links, Outcome, empty_links, end_slot, enqueue, known_depth, outcome_of
from .traffic import Bursts, Packets, offered_packets


def by_static_hash(bursts: Bursts) -> Outcome:
    """Keep each stream on one link for ever, with the same number of streams on each."""
    return _by_least_depth(bursts, lambda packets, _: packets.stream[:, None] % len(bursts.periods))


def by_random_links(bursts: Bursts, choices: int) -> Outcome:
    """Start each burst on the shallowest of so many different random links.

    This is told where each burst starts, which the balancer has to infer from the gap.
    """

    def draw(packets: Packets, rng: np.random.Generator) -> Integers:
        order = rng.random((len(packets.slot), len(bursts.periods)), np.float32).argsort(axis=1)
        return order[:, :choices]

    return _by_least_depth(bursts, draw)


def _by_least_depth(
    bursts: Bursts, candidates: Callable[[Packets, np.random.Generator], Integers]
) -> Outcome:
    rng = np.random.default_rng(bursts.seed)
    packets, links = offered_packets(bursts, rng), empty_links(bursts)
    offered = np.ascontiguousarray(candidates(packets, rng))
    runner(_run_least_depth, True)(packets, offered, links, np.zeros_like(links.departure))
    return outcome_of(packets, links)


@kernel
def _run_least_depth(packets: Packets, offered: Integers, links: Links, taken: Integers) -> None:
    """Start each burst on the shallowest of the links in its first packet's row of `offered`."""
    for packet in range(len(packets.slot)):
        while links.totals[SLOT] < packets.slot[packet]:
            end_slot(links)
        stream = packets.stream[packet]
        if packets.first[packet]:
            taken[stream] = offered[packet, 0]
            for link in offered[packet]:
                if known_depth(links, link) < known_depth(links, taken[stream]):
                    taken[stream] = link
        enqueue(links, taken[stream], stream)
