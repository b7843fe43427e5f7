"""The cycles that real routers add to a packet's journey, for the model to add too."""

from typing import NamedTuple

import numpy as np

from ...hdl.router import RouterParameters
from ...hdl.router.packet import MAP_START
from ..topology.network import Network

LEAST_CROSSING = 38
"""From a data packet's last beat in to its first beat out, if no decision is waited for."""
AGENT_CYCLES = 15
"""For which the local input stalls with each payload, besides the packet's head."""
PROBE_CYCLES = 25
"""For which it stalls to send a smart packet and take in the answer, besides the answer's beats."""
INPUT_CYCLES = 7
"""The part of a crossing that a packet from the local port is spared."""
_SHORTEST_WIRE = 16


class Timing(NamedTuple):
    """In cycles. They are all 0 for ideal routers."""

    crossing: int = 0
    agent: int = 0
    probe: int = 0
    entry: int = 0
    """From the agent's last beat to the first beat out."""
    payload: int = 0
    """A packet also has a beat for each word of its head, which shrinks at every hop."""
    shortest_wire: int = 0


def router_timing(network: Network, slot_cycles: int) -> Timing:
    """A payload is as long as lets the average packet take a slot on a link."""
    crossing = LEAST_CROSSING + RouterParameters().switch.decision_period // 2
    hops, rates = _hops(network), network.demands.rate
    # On a route of h links the map has h + 1 words, then h, and so down to 2.
    head = MAP_START + round(np.average((hops + 3) / 2, weights=rates * hops))
    payload = max(1, slot_cycles - head)
    probe = PROBE_CYCLES + control_beats(network)
    return Timing(crossing, AGENT_CYCLES, probe, crossing - INPUT_CYCLES, payload, _SHORTEST_WIRE)


def control_beats(network: Network) -> int:
    """Of the average flow's acknowledgment."""
    return MAP_START + 1 + round(np.average(_hops(network), weights=network.demands.rate))


def _hops(network: Network) -> np.ndarray:
    hops = network.hop_counts()[network.demands.source, network.demands.target]
    return np.where(np.isfinite(hops), hops, 1)
