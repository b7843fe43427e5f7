"""The tables of the routings that ours is compared with."""

import numpy as np

from ..topology.bounds import next_hops
from ..topology.network import Network, Reals
from .scenario import Scenario


def estimates_for(scenario: Scenario, known: Network) -> Reals:
    """By destination and by the model's link, as worked out from `known`, which may lack links."""
    from scipy.sparse.csgraph import dijkstra

    tail, head = scenario.network.arcs[scenario.port_arcs].T
    if scenario.routing == "shortest":
        # The very paths by which --load is defined, however their ties were broken.
        return np.where(next_hops(known)[:, tail] == head, 0, np.inf)
    delays = known.matrix(known.delay)
    own = delays[tail, head]
    if scenario.routing == "ecmp":
        return np.where(own > 0, known.hop_counts()[:, head], np.inf)
    # Q-routing is spared its slow start: it begins with the true delays of an empty network.
    return (dijkstra(delays)[:, head] + own) * scenario.slot_cycles
