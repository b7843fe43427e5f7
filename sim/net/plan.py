"""From a network and the user's choices to a scenario, with routers sized to the network."""

import numpy as np
from amaranth.utils import ceil_log2

from ...hdl.parameters import ParameterError
from ...hdl.router.packet import HOP
from ...hdl.router.parameters import RouterParameters
from ...hdl.router.rules import ALERT_ACKS, ROUTE_SLOTS
from ...hdl.spp import SppParameters
from ..spp.learning import STRIDE
from ..topology.bounds import shortest_path_loads
from ..topology.network import Network
from .events import read_events, read_flow
from .links import CONTROL_PACKETS
from .parameters import USUAL_LOAD, NetParameters
from .scenario import LEARNING, Event, Scenario
from .state import SPARE_ROWS
from .timing import Timing, control_beats, router_timing

_USUAL = RouterParameters()
_USUAL_SLOTS, _USUAL_RECOMPUTE = 60_000, 1000
_MOST_SETTLING_SLOTS = 3_000_000
_HELLO_SLOTS, _TIMEOUT_SLOTS = 128, 2048
_USUAL_SMART_BEATS = 6
"""With a map of four hops. It is fixed, so that other demands need no new build of the RTL."""
_LARGEST_CAM = 32
_WIDEST_CAPACITY = 1000
_MOST_TABLE_BYTES = 2**31


def plan(network: Network, parameters: NetParameters) -> Scenario:
    _check_capacities(network)
    loads = shortest_path_loads(network).max(axis=1)
    # A slow bottleneck leaves little traffic everywhere, so everything takes that much longer.
    pace = min(1, float(network.capacity[loads.argmax()]))
    slots = parameters.slots or round(max(_USUAL_SLOTS / pace, 2 * _settling_slots(network)))
    events, cycles = read_events(network, parameters, slots), parameters.slot_cycles
    control_cycles = max(1, round((parameters.control_share or 1) * cycles))
    timing, smart_cycles = Timing(), control_cycles
    if parameters.router_timing == "real":
        timing, control_cycles = router_timing(network, cycles), control_beats(network)
        smart_cycles = _USUAL_SMART_BEATS
    routers = _sized_routers(network, parameters, events, smart_cycles, pace)
    _check_tables(network, parameters.routing, routers)
    load = parameters.load or USUAL_LOAD
    return Scenario(
        network=network,
        routing=parameters.routing,
        rates=network.demands.rate * (load / loads.max()),
        slots=slots,
        seed=parameters.seed,
        events=events,
        routers=routers,
        slot_cycles=cycles,
        control_cycles=control_cycles,
        source_packets=parameters.source_buffer,
        limit_local=parameters.local_port == "line-rate",
        recompute_slots=_USUAL_RECOMPUTE if parameters.recompute is None else parameters.recompute,
        watched=read_flow(network, parameters.flow),
        timing=timing,
    )


def shifts(longest_hop: float, usual_hop: float) -> tuple[int, int]:
    """The tick at which a hop's cycles fit in a map, and a scale that keeps rewards distinct."""
    tick_shift = max(0, int(longest_hop).bit_length() - HOP["delay"].width)
    tick_shift = min(tick_shift, RouterParameters.most("tick_shift"))
    return tick_shift, max(_USUAL.reward_shift, 12 + (int(usual_hop) >> tick_shift).bit_length())


def _settling_slots(network: Network) -> float:
    """A source seeks its flows' first routes one by one, and each flow then waits for its answers.

    Every routing gets as long, so that all are offered the same packets.
    """
    from scipy.sparse.csgraph import dijkstra

    source, target, _ = network.demands
    round_trip = 2 * dijkstra(network.matrix(network.delay))[source, target].max()
    return min(_MOST_SETTLING_SLOTS, round_trip * (np.bincount(source).max() + ALERT_ACKS))


def _sized_routers(
    network: Network,
    parameters: NetParameters,
    events: tuple[Event, ...],
    control_cycles: int,
    pace: float,
) -> RouterParameters:
    demands, cycles = network.demands, parameters.slot_cycles
    hops = network.hop_counts()
    # A first route is found by a random walk, which needs room to wander.
    roomy = max(_USUAL.hop_limit, 4 * int(hops[np.isfinite(hops)].max()))
    hop_limit = parameters.hop_limit or min(roomy, RouterParameters.most("hop_limit"))
    farthest = int(hops[demands.source, demands.target].max())
    if parameters.routing in LEARNING and farthest > hop_limit:
        raise ParameterError(
            f"A demand of {network.name} needs {farthest} hops, and the limit is {hop_limit}; give "
            f"a --hop-limit of up to {RouterParameters.most('hop_limit')}, nearer demands, "
            "or --routing shortest."
        )

    key = parameters.key or ("pair" if parameters.routing == "paper" else "destination")
    keys = len(demands.rate) if key == "pair" else len(np.unique(demands.target))
    # The hash spreads consecutive addresses evenly, but pairs only roughly.
    spread = 2 * keys if key == "pair" else len(network.ids) + 1
    entries = keys if keys <= _LARGEST_CAM else 1 << ceil_log2(spread)
    flows = int(np.bincount(demands.source).max())

    slowest = network.delay.max() * max([1, *(e.amount for e in events if e.kind == "slow")])
    walk = min(hop_limit, len(network.ids)) * network.delay.mean()
    round_trip = 2 * (walk + slowest + CONTROL_PACKETS / network.capacity.min())
    timeout = parameters.timeout or round(max(_TIMEOUT_SLOTS / pace, 2 * round_trip))
    longest_hop = slowest + parameters.buffer / network.capacity.min()
    tick_shift, reward_shift = shifts(longest_hop * cycles, np.median(network.delay) * cycles)
    return RouterParameters(
        destinations=parameters.destinations or min(flows, RouterParameters.most("destinations")),
        entries=parameters.entries or min(entries, RouterParameters.most("entries")),
        hop_limit=hop_limit,
        qos_classes=1,
        rule="paper" if parameters.routing == "paper" else "adaptive",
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


def _check_capacities(network: Network) -> None:
    if max(network.capacity.max(), 1 / network.capacity.min()) > _WIDEST_CAPACITY:
        raise ParameterError(
            f"A link of {network.name} has over {_WIDEST_CAPACITY:,} times the median capacity, or "
            f"under 1/{_WIDEST_CAPACITY:,} of it; give capacities within that range."
        )


def _check_tables(network: Network, routing: str, routers: RouterParameters) -> None:
    size, widest = len(network.ids), int(network.degrees.argmax())
    table_bytes = 16 * size * len(network.arcs)
    if routing in LEARNING:
        if network.degrees[widest] > SppParameters.most("ports"):
            raise ParameterError(
                f"Node {network.describe(widest)} has {network.degrees[widest]} links, and a "
                f"processor has at most {SppParameters.most('ports')} ports; split the node, "
                "or give --routing shortest, ecmp or q-routing."
            )
        flows = np.minimum(np.bincount(network.demands.source), routers.destinations).sum()
        words = STRIDE * int((network.degrees + SPARE_ROWS).sum())
        table_bytes = 4 * words * routers.entries + flows * ROUTE_SLOTS * (routers.hop_limit + 16)
    if table_bytes > _MOST_TABLE_BYTES:
        fewer = "fewer --entries or --destinations" if routing in LEARNING else "fewer links"
        raise ParameterError(
            f"The routers of {network.name} would need {table_bytes / 2**30:.1f} GB for their "
            f"tables, and the limit is {_MOST_TABLE_BYTES // 2**30} GB; give {fewer}."
        )
