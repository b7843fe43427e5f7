"""Hop routers, sized to a network. On most networks they have the defaults that `gen` gives."""

import numpy as np
from amaranth.utils import ceil_log2

from ....hdl.router.hop.packet import UNREACHABLE
from ....hdl.router.hop.rules import CROSSING_CYCLES, MAX_DELAY
from ....hdl.router.parameters import RouterParameters
from ...topology.network import Indices, Network, Reals
from ..parameters import NetParameters

_USUAL = RouterParameters(forwarding="hop")
_LOCAL_LOAD = 0.6
"""A local port is planned to be at most this busy, since streams do not hash evenly."""
_LEAST_HELLO_BEATS = 2048
"""The slowest link can carry so many beats in a hello period, so hellos take little of it."""
_DETOUR = 4
"""A path may become so many times longer when links fail, and its distance must still fit."""


def local_ports_for(network: Network, rates: Reals) -> Indices:
    """Return, by node, enough local ports for the traffic that starts or ends there."""
    size = len(network.ids)
    sent, received = (np.bincount(ends, rates, size) for ends in network.demands[:2])
    # More than its links can carry would be of no use.
    busiest = np.minimum(np.maximum(sent, received), network.degrees)
    return np.maximum(1, np.ceil(busiest / _LOCAL_LOAD)).astype(np.int64)


def starting_slots(network: Network) -> float:
    """Return more slots than it takes to measure the links and to advertise the farthest route."""
    from scipy.sparse.csgraph import dijkstra

    distances = dijkstra(network.matrix(network.delay))
    return 8 * distances[np.isfinite(distances)].max()


def hop_routers(network: Network, parameters: NetParameters, slowest: float) -> RouterParameters:
    """Return what all the routers share. `slowest` is the longest delay that a link will have."""
    from scipy.sparse.csgraph import dijkstra

    cycles = parameters.slot_cycles
    distances = dijkstra(network.matrix(network.delay * cycles + CROSSING_CYCLES))
    farthest = _DETOUR * max(distances[np.isfinite(distances)].max(), slowest * cycles)
    tick = max(farthest / UNREACHABLE, (slowest * cycles + CROSSING_CYCLES) / MAX_DELAY)
    tick_shift = max(_USUAL.tick_shift, ceil_log2(int(tick) + 1))
    # Start-up and recovery are timed in hello periods, so one must cover a link's round trip.
    hello = max(2 * network.delay.max() * cycles, _LEAST_HELLO_BEATS / network.capacity.min())
    hello_cycles = max(_USUAL.hello_cycles, 1 << ceil_log2(int(hello)))
    everyone = max(_USUAL.destinations, 1 << ceil_log2(len(network.ids)))
    return RouterParameters(
        forwarding="hop",
        destinations=parameters.destinations or everyone,
        hop_limit=parameters.hop_limit or _USUAL.hop_limit,
        queue_beats=parameters.buffer * cycles,
        hello_cycles=min(hello_cycles, RouterParameters.most("hello_cycles")),
        tick_shift=min(tick_shift, RouterParameters.most("tick_shift")),
    )
