"""Source routers, sized to a network."""

import numpy as np
from amaranth.utils import ceil_log2

from ....hdl.router.packet import HOP
from ....hdl.router.parameters import RouterParameters
from ....hdl.router.rules import ALERT_ACKS
from ...topology.network import Network
from ..links import CONTROL_PACKETS
from ..parameters import NetParameters
from ..routings import ROUTINGS

_USUAL = RouterParameters(forwarding="source")
_MOST_SETTLING_SLOTS = 3_000_000
_HELLO_SLOTS, _TIMEOUT_SLOTS = 128, 2048
_LARGEST_CAM = 32


def shifts(longest_hop: float, usual_hop: float) -> tuple[int, int]:
    """The tick at which a hop's cycles fit in a map, and a scale that keeps rewards distinct."""
    tick_shift = max(0, int(longest_hop).bit_length() - HOP["delay"].width)
    tick_shift = min(tick_shift, RouterParameters.most("tick_shift"))
    return tick_shift, max(_USUAL.reward_shift, 12 + (int(usual_hop) >> tick_shift).bit_length())


def settling_slots(network: Network) -> float:
    """Return the slots that a source needs to seek its flows' first routes, one by one."""
    from scipy.sparse.csgraph import dijkstra

    source, target, _ = network.demands
    round_trip = 2 * dijkstra(network.matrix(network.delay))[source, target].max()
    return min(_MOST_SETTLING_SLOTS, round_trip * (np.bincount(source).max() + ALERT_ACKS))


def source_routers(
    network: Network,
    parameters: NetParameters,
    slowest: float,
    control_cycles: int,
    pace: float,
) -> RouterParameters:
    """`slowest` is the longest delay that any link will have, and `pace` the bottleneck's speed."""
    rule = ROUTINGS[parameters.routing].rule
    demands, cycles = network.demands, parameters.slot_cycles
    hops = network.hop_counts()
    # A first route is found by a random walk, which needs room to wander.
    roomy = max(_USUAL.hop_limit, 4 * int(hops[np.isfinite(hops)].max()))
    hop_limit = parameters.hop_limit or min(roomy, RouterParameters.most("hop_limit", "source"))

    key = parameters.key or ("pair" if rule == "paper" else "destination")
    keys = len(demands.rate) if key == "pair" else len(np.unique(demands.target))
    # The hash spreads consecutive addresses evenly, but pairs only roughly.
    spread = 2 * keys if key == "pair" else len(network.ids) + 1
    entries = keys if keys <= _LARGEST_CAM else 1 << ceil_log2(spread)
    flows = int(np.bincount(demands.source).max())

    walk = min(hop_limit, len(network.ids)) * network.delay.mean()
    round_trip = 2 * (walk + slowest + CONTROL_PACKETS / network.capacity.min())
    timeout = parameters.timeout or round(max(_TIMEOUT_SLOTS / pace, 2 * round_trip))
    longest_hop = slowest + parameters.buffer / network.capacity.min()
    tick_shift, reward_shift = shifts(longest_hop * cycles, np.median(network.delay) * cycles)
    most_flows = RouterParameters.most("destinations", "source")
    return RouterParameters(
        forwarding="source",
        destinations=parameters.destinations or min(flows, most_flows),
        entries=parameters.entries or min(entries, RouterParameters.most("entries")),
        hop_limit=hop_limit,
        qos_classes=1,
        rule=rule,
        key=key,
        payload_beats=cycles,
        queue_beats=parameters.buffer * cycles,
        hello_cycles=min(
            round(_HELLO_SLOTS / pace) * cycles, RouterParameters.most("hello_cycles")
        ),
        timeout_cycles=min(timeout * cycles, RouterParameters.most("timeout_cycles")),
        # At most half of a link, or the search for a node that is cut off would starve the data.
        smart_interval=2 * control_cycles,
        tick_shift=tick_shift,
        reward_shift=reward_shift,
    )
