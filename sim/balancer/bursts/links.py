"""The parallel links of the study, with their queues and a count of what they lose."""

from typing import NamedTuple

import numpy as np

from ...kernels import Integers, kernel
from .traffic import Bursts, Packets


class Outcome(NamedTuple):
    """The shares of the offered packets that were lost, and that overtook one of their stream."""

    loss: float
    reordered: float


class Links(NamedTuple):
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


SLOT, _LOST, _REORDERED = range(3)
"""The places in `Links.totals`."""


def empty_links(bursts: Bursts) -> Links:
    """Return the links as they are before the first slot."""
    count = len(bursts.periods)
    return Links(
        period=np.array(bursts.periods, np.int64),
        room=bursts.queue,
        depth=np.zeros(count, np.int64),
        history=np.zeros((bursts.staleness + 1, count), np.int64),
        waited=np.zeros(count, np.int64),
        departure=np.zeros(bursts.streams, np.int64),
        totals=np.zeros(3, np.int64),
    )


def outcome_of(packets: Packets, links: Links) -> Outcome:
    """Return what became of `packets`, once all have been offered to `links`."""
    return Outcome(*(int(links.totals[kind]) / len(packets.slot) for kind in (_LOST, _REORDERED)))


@kernel
def end_slot(links: Links) -> None:
    """Let each link send if its turn has come, and begin the next slot."""
    slot = links.totals[SLOT]
    for link in range(len(links.depth)):
        if links.depth[link] and slot % links.period[link] == 0:
            links.depth[link] -= 1
        links.history[(slot + 1) % len(links.history), link] = links.depth[link]
        links.waited[link] += links.depth[link] * links.period[link]
    links.totals[SLOT] += 1


@kernel
def known_depth(links: Links, link: int) -> int:
    """Return the depth of a queue as it is known now, which is some slots late."""
    return links.history[(links.totals[SLOT] + 1) % len(links.history), link]


@kernel
def enqueue(links: Links, link: int, stream: int) -> None:
    """Queue a packet of `stream` in the present slot, or count it as lost."""
    if links.depth[link] == links.room:
        links.totals[_LOST] += 1
        return
    slot, period = links.totals[SLOT], links.period[link]
    departure = (slot + period - 1) // period * period + links.depth[link] * period
    links.totals[_REORDERED] += departure < links.departure[stream]
    links.departure[stream] = max(departure, links.departure[stream])
    links.depth[link] += 1
