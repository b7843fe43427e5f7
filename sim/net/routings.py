"""The one table of routings, which holds all that differs between them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..topology.bounds import next_hops
from ..topology.network import Indices, Network, Reals
from . import state

Estimator = Callable[[Network, Indices, Indices, float], Reals]
"""From a network, the tails and heads of some arcs, and the slots that a router takes to cross, to
the cost in slots of taking each arc to each destination. The network may lack some of the arcs."""


class Routing(NamedTuple):
    method: int
    """How the model's kernels forward a packet."""
    forwarding: str
    """Of the router whose timing it has."""
    rule: str = "adaptive"
    estimator: Estimator | None = None
    """A baseline's table. The routings that have none are those of our routers."""
    recomputes: bool = False
    """Whether the table is worked out again some time after a link event."""
    ranks_by_cost: bool = False
    """Whether the least costly port replaces the processor's choice, which the RTL cannot do."""

    @property
    def has_rtl(self) -> bool:
        return self.learns and not self.ranks_by_cost

    @property
    def learns(self) -> bool:
        """Whether its routers find their routes by exchanging control packets."""
        return self.estimator is None

    @property
    def from_source(self) -> bool:
        return self.method == state.FROM_SOURCE


def _least_delay(network: Network, tail: Indices, head: Indices, crossing: float) -> Reals:
    """These are the very paths by which --load is defined, however their ties were broken."""
    return np.where(next_hops(network)[:, tail] == head, 0, np.inf)


def _fewest_links(network: Network, tail: Indices, head: Indices, crossing: float) -> Reals:
    exists = network.matrix(network.delay)[tail, head] > 0
    return np.where(exists, network.hop_counts()[:, head], np.inf)


def _idle_delay(network: Network, tail: Indices, head: Indices, crossing: float) -> Reals:
    """Q-routing is spared its slow start: it begins with the true delays of an empty network."""
    from scipy.sparse.csgraph import dijkstra

    delays = network.matrix(network.delay + crossing)
    return dijkstra(delays)[:, head] + delays[tail, head]


ROUTINGS = {
    "learned": Routing(state.BALANCED, "hop"),
    "least-cost": Routing(state.BALANCED, "hop", ranks_by_cost=True),
    "source": Routing(state.FROM_SOURCE, "source"),
    "paper": Routing(state.FROM_SOURCE, "source", rule="paper"),
    "shortest": Routing(state.FIXED, "hop", estimator=_least_delay, recomputes=True),
    "ecmp": Routing(state.SPRAYED, "hop", estimator=_fewest_links, recomputes=True),
    "ecmp-hash": Routing(state.HASHED, "hop", estimator=_fewest_links, recomputes=True),
    "q-routing": Routing(state.Q_ROUTING, "hop", estimator=_idle_delay),
}
