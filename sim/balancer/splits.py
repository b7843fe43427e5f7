"""How a destination's traffic is split among the ports."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...fpga.checks import checked_bits
from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.formats import even_buckets
from ...hdl.balancer.rules import BUCKETS
from ...hdl.errors import NeuroswitchError
from ..kernels import Integers


class Split(NamedTuple):
    """The port of each of a destination's buckets, and a mask of the ports that lead there."""

    buckets: tuple[int, ...]
    usable: int

    @classmethod
    def weighted(cls, weights: Sequence[float]) -> Self:
        """Return the split nearest to these proportions. A port of weight 0 is not usable."""
        if not (all(0 <= weight < float("inf") for weight in weights) and sum(weights) > 0):
            raise NeuroswitchError(
                f"The weights are {list(weights)}; give each port a finite weight of 0 or more, "
                "and at least one a weight above 0."
            )
        # Each bucket goes to the port that is furthest behind its share, which interleaves them.
        owed, buckets = np.zeros(len(weights)), []
        for _ in range(BUCKETS):
            owed += np.divide(weights, sum(weights))
            buckets.append(int(owed.argmax()))
            owed[buckets[-1]] -= 1
        return cls(tuple(buckets), mask_of([weight > 0 for weight in weights]))

    def share(self, port: int) -> float:
        """Return the fraction of the buckets that name `port`."""
        return self.buckets.count(port) / BUCKETS


def checked_split(parameters: BalancerParameters, split: Split) -> Split:
    """Return `split`, or raise an error if a balancer with these parameters cannot hold it."""
    if len(split.buckets) != BUCKETS:
        raise NeuroswitchError(
            f"The split has {len(split.buckets)} buckets; give a port for each of {BUCKETS}."
        )
    buckets = tuple(checked("a bucket's port", port, parameters.ports) for port in split.buckets)
    return Split(buckets, checked("usable", split.usable, 1 << parameters.ports))


def checked(name: str, value: int, limit: int) -> int:
    """Return `value`, or raise an error unless it is a whole number from 0 to below `limit`."""
    return checked_bits(name, value, 0, limit - 1, NeuroswitchError)


class SplitTables(NamedTuple):
    """Every destination's split, as kernels take it. The first index is the destination."""

    buckets: Integers
    usable: Integers
    """1 for each port that leads to the destination."""
    used: Integers
    """1 for each port that a bucket names."""


def even_tables(parameters: BalancerParameters) -> SplitTables:
    """Return the tables as they are after a reset."""
    destinations, ports = parameters.destinations, parameters.ports
    return SplitTables(
        np.tile(np.array(even_buckets(ports), np.int64), (destinations, 1)),
        np.ones((destinations, ports), np.int64),
        np.ones((destinations, ports), np.int64),
    )


def flags_of(mask: int, ports: int) -> Integers:
    """Return a 0 or a 1 for each port of `mask`."""
    return np.array([mask >> port & 1 for port in range(ports)], np.int64)


def mask_of(flags: Sequence[int] | Integers) -> int:
    """Return the mask that has a bit set for each true flag."""
    return sum(1 << port for port, flag in enumerate(flags) if flag)
