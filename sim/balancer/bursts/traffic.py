"""The traffic of the study: streams that send in bursts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...kernels import Integers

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

    @property
    def streams(self) -> int:
        return _STREAMS_PER_LINK * len(self.periods)


class Packets(NamedTuple):
    """The offered packets, in order of time."""

    slot: Integers
    stream: Integers
    first: Integers
    """1 if the packet starts a burst."""


def offered_packets(bursts: Bursts, rng: np.random.Generator) -> Packets:
    """Return the packets of every stream. More are drawn than fit, and those too late are cut."""
    streams = bursts.streams
    rate = bursts.load * sum(1 / period for period in bursts.periods) / streams
    shape = streams, int(1.5 * rate * bursts.slots) + 20 * bursts.burst
    first = rng.random(shape) < 1 / bursts.burst
    first[:, 0] = True
    silence = bursts.burst * (1 / rate - 2)
    slot = (rng.geometric(1 / 2, shape) + first * rng.geometric(1 / silence, shape)).cumsum(axis=1)
    stream = np.broadcast_to(np.arange(streams)[:, None], shape)
    inside = slot < bursts.slots
    order = np.argsort(slot[inside], kind="stable")
    return Packets(*(each[inside][order].astype(np.int64) for each in (slot, stream, first)))
