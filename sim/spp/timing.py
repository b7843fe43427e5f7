"""The cycles on which things happen."""

import numpy as np

from ...hdl.spp import SppParameters
from ..kernels import Integers, kernel
from .table import same_key


@kernel
def schedule_rewards(
    tags: Integers,
    accepted: Integers,
    latency: int,
    interval: int,
    same_key_interval: int,
    visible: Integers,
) -> None:
    """Fill `visible` with the first cycle in which an accepted lookup sees each reward.

    A row of `tags` is the reward's key in a CAM, and its set in a hashed table.
    """
    for this in range(len(accepted)):
        cycle = accepted[this] + latency
        if this > 0:
            cycle = max(cycle, visible[this - 1] + interval)
        earlier = this - 1
        while earlier >= 0 and visible[earlier] + same_key_interval > cycle:
            if same_key(tags[this], tags[earlier]):
                cycle = visible[earlier] + same_key_interval
            earlier -= 1
        visible[this] = cycle


def route_offers(parameters: SppParameters, accepted: Integers, taken: Integers) -> Integers:
    """The cycle in which each route is first offered, for as many as follow a route in `taken`."""
    offers = accepted[: len(taken) + 1] + parameters.schedule.lookup_latency
    offers[1:] = np.maximum(offers[1:], taken[: max(0, len(offers) - 1)] + 1)
    return offers
