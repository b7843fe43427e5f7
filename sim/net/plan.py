"""From a network and the user's choices to a scenario, with routers sized to the network."""

import numpy as np

from ...hdl.parameters import ParameterError
from ...hdl.router.parameters import RouterParameters
from ...hdl.router.rules import ROUTE_SLOTS
from ...hdl.spp import SppParameters
from ..router.hop.routes import ENTRY
from ..spp.learning import STRIDE
from ..topology.bounds import shortest_path_loads
from ..topology.network import Network
from .events import read_events, read_flow
from .hop.setup import ROUTE_BYTES
from .hop.sizes import hop_routers, local_ports_for, starting_slots
from .parameters import USUAL_LOAD, NetParameters
from .routings import ROUTINGS
from .scenario import Scenario
from .source.sizes import settling_slots, source_routers
from .state import SPARE_ROWS
from .tables import processor_of
from .timing import Timing, can_be_built, control_beats, hop_timing, source_timing

_USUAL_SLOTS, _USUAL_RECOMPUTE = 60_000, 1000
_USUAL_SMART_BEATS = 6
"""With a map of four hops. It is fixed, so that other demands need no new build of the RTL."""
_WIDEST_CAPACITY = 1000
_MOST_TABLE_BYTES = 2**31


def plan(network: Network, parameters: NetParameters, load: float | None = None) -> Scenario:
    """Return the scenario of one run. A `load` replaces that of the parameters."""
    _check_capacities(network)
    routing, cycles = ROUTINGS[parameters.routing], parameters.slot_cycles
    loads = shortest_path_loads(network).max(axis=1)
    rates = network.demands.rate * ((load or parameters.load or USUAL_LOAD) / loads.max())
    # A slow bottleneck leaves little traffic everywhere, so everything takes that much longer.
    pace = min(1, float(network.capacity[loads.argmax()]))
    settling = settling_slots if routing.from_source else starting_slots
    slots = parameters.slots or round(max(_USUAL_SLOTS / pace, 2 * settling(network)))
    events = read_events(network, parameters, slots)
    slowest = network.delay.max() * max([1, *(e.amount for e in events if e.kind == "slow")])

    real, timing = parameters.router_timing == "real", Timing()
    control_cycles = smart_cycles = max(1, round((parameters.control_share or 1) * cycles))
    if routing.from_source:
        local_ports = np.ones(len(network.ids), np.int64)
        if real:
            timing = source_timing(network, cycles, can_be_built(network, local_ports))
            control_cycles, smart_cycles = control_beats(network), _USUAL_SMART_BEATS
        routers = source_routers(network, parameters, slowest, smart_cycles, pace)
    else:
        local_ports = local_ports_for(network, rates)
        if real:
            timing = hop_timing(cycles, can_be_built(network, local_ports))
        routers = hop_routers(network, parameters, slowest)
    scenario = Scenario(
        network=network,
        routing=parameters.routing,
        rates=rates,
        slots=slots,
        streams=parameters.streams,
        seed=parameters.seed,
        events=events,
        routers=routers,
        local_ports=local_ports,
        slot_cycles=cycles,
        control_cycles=control_cycles,
        source_packets=parameters.source_buffer,
        limit_local=parameters.local_port == "line-rate" or (real and routing.from_source),
        recompute_slots=_USUAL_RECOMPUTE if parameters.recompute is None else parameters.recompute,
        watched=read_flow(network, parameters.flow),
        timing=timing,
    )
    if routing.learns:
        _check_routers(network, routers)
    _check_memory(scenario)
    return scenario


def _check_capacities(network: Network) -> None:
    if max(network.capacity.max(), 1 / network.capacity.min()) > _WIDEST_CAPACITY:
        raise ParameterError(
            f"A link of {network.name} has over {_WIDEST_CAPACITY:,} times the median capacity, or "
            f"under 1/{_WIDEST_CAPACITY:,} of it; give capacities within that range."
        )


def _check_routers(network: Network, routers: RouterParameters) -> None:
    widest = int(network.degrees.argmax())
    if network.degrees[widest] > SppParameters.most("ports"):
        raise ParameterError(
            f"Node {network.describe(widest)} has {network.degrees[widest]} links, and a "
            f"processor has at most {SppParameters.most('ports')} ports; split the node, "
            "or give --routing shortest, ecmp or q-routing."
        )
    farthest = int(network.hop_counts()[network.demands.source, network.demands.target].max())
    if farthest > routers.hop_limit:
        most = RouterParameters.most("hop_limit", routers.forwarding)
        raise ParameterError(
            f"A demand of {network.name} needs {farthest} hops, and the limit is "
            f"{routers.hop_limit}; give a --hop-limit of up to {most}, nearer demands, "
            "or --routing shortest."
        )


def _check_memory(scenario: Scenario) -> None:
    network, routers = scenario.network, scenario.routers
    size, arcs = len(network.ids), len(network.arcs)
    table_bytes, fewer = 16 * size * arcs, "fewer links"
    if scenario.kind.learns:
        words = STRIDE * int((network.degrees + SPARE_ROWS).sum())
        table_bytes = 4 * words * processor_of(scenario).entries
    if scenario.kind.from_source:
        flows = np.minimum(np.bincount(network.demands.source), routers.destinations).sum()
        table_bytes += flows * ROUTE_SLOTS * (routers.hop_limit + 16)
        fewer = "fewer --entries or --destinations"
    elif scenario.kind.learns:
        table_bytes += size * (size * ROUTE_BYTES + arcs * ENTRY.itemsize)
    stream_bytes = 8 * len(scenario.rates) * scenario.streams
    for what, needed, cure in (
        ("routers' tables", table_bytes, fewer),
        ("streams", stream_bytes, "fewer --streams"),
    ):
        if needed > _MOST_TABLE_BYTES:
            raise ParameterError(
                f"The {what} of {network.name} would need {needed / 2**30:.1f} GB, "
                f"and the limit is {_MOST_TABLE_BYTES // 2**30} GB; give {cure}."
            )
