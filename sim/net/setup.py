"""The model's state at the start of a scenario."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...hdl.prng import first_state
from ...hdl.router import rules
from ...hdl.router.control_queue import room_for
from ...hdl.router.hop.packet import MAX_ENTRIES
from ...hdl.router.parameters import RouterParameters
from ...hdl.spp import SppParameters
from ...hdl.switch.parameters import PAGE_BEATS, SPARE_PAGES, SwitchParameters
from ..router.hop.routes import ENTRY
from ..router.records import MAP_ENTRY, NONE, Records
from ..router.source.agent import FLOW, LONG_AGO
from . import delays
from . import state as s
from .hop.advertisements import QUEUED_ADVERTISEMENTS
from .hop.setup import hop_routers
from .pool import with_more_packets
from .scenario import Scenario
from .state import new_records
from .tables import empty_tables, processor_of
from .timing import lookup_cycles

_LONGEST_WAIT = 8
"""In the longest packets' time: between being given to a real router's link and being sent."""


def first_state_of(scenario: Scenario) -> s.State:
    from_source, balanced = scenario.kind.from_source, scenario.kind.method == s.BALANCED
    nodes, links = _nodes(scenario), _links(scenario)
    flows, hop_limit = int(nodes["flows"].sum()), scenario.routers.hop_limit
    asked = scenario.network.demands
    slowest = max((event.amount for event in scenario.events if event.kind == "slow"), default=1)
    sending = links["data_time"] + links["control_time"] >> s.FINE_BITS
    farthest = ((links["delay"] + scenario.slot_cycles) * slowest + sending).max()
    farthest += (
        sum(scenario.timing)
        + SwitchParameters.most("ports")
        + _LONGEST_WAIT * scenario.routers.frame_beats
    )
    if not from_source:
        # A packet that waits for its local port is kept in the wheel too.
        farthest += (scenario.source_packets + 1) * scenario.slot_cycles
    state = s.State(
        settings=_settings(scenario),
        run=new_records(s.RUN, 1, random=first_state(scenario.prng_seed(len(nodes)))),
        nodes=nodes,
        links=links,
        heads=links["head"].astype(np.int16),
        demands=new_records(
            s.DEMAND,
            len(asked.rate),
            source=asked.source,
            destination=asked.target,
            flow=NONE,
            lost_at=NONE,
        ),
        newest=np.zeros((len(asked.rate), scenario.streams), np.int64),
        packets=new_records(s.PACKET, 0),
        following=np.zeros(0, np.int32),
        maps=new_records(MAP_ENTRY, (0, hop_limit + 1 if from_source else 1)),
        paths=np.zeros((0, hop_limit if from_source else 1), np.uint8),
        visited=np.zeros((0, len(nodes) // 64 * from_source + 1), np.int64),
        entries=new_records(ENTRY, (0, MAX_ENTRIES if balanced else 1)),
        wheel=new_records(s.LIST, 1 << (int(farthest) // scenario.slot_cycles + 3).bit_length()),
        queues=new_records(s.LIST, (len(links), 2)),
        local_queues=new_records(s.WAITING, (len(nodes), scenario.source_packets)),
        **_contention(scenario, nodes if scenario.timing.contended else nodes[:0]),
        busy_links=np.zeros(len(links), np.int64),
        busy_nodes=np.zeros(len(nodes), np.int64),
        flows=new_records(FLOW, flows),
        flow_demands=np.full(flows, NONE),
        costs=np.zeros((flows, rules.ROUTE_SLOTS), np.int64),
        routes=np.zeros((flows, rules.ROUTE_SLOTS, hop_limit), np.uint8),
        route_hops=np.zeros((flows, rules.ROUTE_SLOTS), np.uint8),
        tables=empty_tables(scenario, nodes if scenario.kind.learns else nodes[:0]),
        hop=hop_routers(nodes, len(links)) if balanced else hop_routers(nodes[:0], 0),
        estimates=np.zeros((0 if scenario.kind.learns else len(nodes), len(links)), np.float32),
        drops=np.zeros(len(s.CAUSES), np.int64),
        delay_counts=np.zeros(delays.BINS, np.int64),
    )
    return with_more_packets(state)


def _settings(scenario: Scenario) -> Records:
    routers, network = scenario.routers, scenario.network
    shared = "hello_cycles timeout_cycles smart_interval tick_shift reward_shift address_bits"
    ack_room, smart_room = room_for(routers.control_beats)
    return new_records(
        s.SETTINGS,
        1,
        **{name: getattr(routers, name) or 0 for name in shared.split()},
        **scenario.timing._asdict(),
        method=scenario.kind.method,
        ranks_by_cost=scenario.kind.ranks_by_cost,
        slot_cycles=scenario.slot_cycles,
        queue_packets=scenario.queue_packets,
        local_cycles=scenario.slot_cycles * scenario.limit_local,
        hop_limit=max(routers.hop_limit, 0 if scenario.kind.learns else len(network.ids)),
        destinations=routers.destinations,
        spare_packets=len(network.arcs) * (QUEUED_ADVERTISEMENTS + 1),
        delay_weight=rules.DEFAULT_DELAY_WEIGHT,
        loss_weight=rules.DEFAULT_LOSS_WEIGHT,
        queue_beats=routers.queue_beats,
        ack_room=ack_room,
        smart_room=smart_room,
        adaptive=routers.rule == "adaptive",
        pair_key=routers.key == "pair",
    )


def _starts(sizes: Any) -> Any:
    return np.cumsum(sizes) - sizes


def _nodes(scenario: Scenario) -> Records:
    network, routers = scenario.network, scenario.routers
    ports = network.degrees
    asked = np.bincount(network.demands.source, minlength=len(ports))
    flows = np.minimum(asked, routers.destinations) * scenario.kind.from_source
    return new_records(
        s.NODE,
        len(ports),
        first_link=_starts(ports),
        ports=ports,
        local_ports=scenario.local_ports,
        link_up=-1,
        first_flow=_starts(flows),
        flows=flows,
        first_row=_starts((ports + s.SPARE_ROWS) * processor_of(scenario).entries),
        held_since=NONE,
        gave_up_at=LONG_AGO,
    )


def _links(scenario: Scenario) -> Records:
    arcs = scenario.port_arcs
    tail, head = scenario.network.arcs[arcs].T
    capacity = scenario.network.capacity[arcs // 2]
    return new_records(
        s.LINK,
        len(arcs),
        tail=tail,
        head=head,
        reverse=np.argsort(arcs)[arcs ^ 1],
        up=1,
        delay=scenario.delay_cycles[arcs // 2],
        width=np.maximum(1, np.rint(capacity)),
        data_time=np.rint((scenario.slot_cycles << s.FINE_BITS) / capacity),
        control_time=np.rint((scenario.control_cycles << s.FINE_BITS) / capacity),
    )


def _contention(scenario: Scenario, nodes: Records) -> dict[str, Records]:
    links, ports = nodes["ports"], nodes["ports"] + nodes["local_ports"]
    lookups = [_processor_latency(processor_of(scenario), count) for count in links.tolist()]
    switches = [_switch(scenario.routers, count) for count in ports.tolist()]
    sizes = np.column_stack([links, nodes["local_ports"]]).tolist()
    return {
        "switches": new_records(
            s.SWITCH,
            len(nodes),
            first_link=nodes["first_link"],
            links=links,
            ports=ports,
            room=[_input_room(switch) for switch in switches],
            long_beats=[switch.long_beats for switch in switches],
            lookup=0 if scenario.kind.from_source else [lookup_cycles(*size) for size in sizes],
            first_port=_starts(ports),
            first_queue=_starts(ports**2),
        ),
        "controllers": new_records(
            s.CONTROLLER, len(nodes), first_port=_starts(ports), lookup_cycles=lookups
        ),
        "ports": new_records(s.PORT, ports.sum(), source=NONE),
        "control_queues": new_records(s.LIST, ports.sum()),
        "switch_queues": new_records(s.LIST, (ports**2).sum()),
        "busy_switches": np.zeros(len(nodes), np.int64),
        "busy_controllers": np.zeros(len(nodes), np.int64),
    }


@cache
def _switch(routers: RouterParameters, ports: int) -> SwitchParameters:
    resized: dict[str, Any] = {"ports": max(1, ports - 1), "buffer_beats": None}
    return replace(routers, **resized).switch


def _input_room(switch: SwitchParameters) -> int:
    """Return the beats of an input's buffer that are left beside the longest packet."""
    kept = switch.queues + SPARE_PAGES + -(-switch.max_frame_beats // PAGE_BEATS)
    return (switch.pages - kept) * PAGE_BEATS


@cache
def _processor_latency(spp: SppParameters, ports: int) -> int:
    return replace(spp, ports=max(1, ports), lanes=1).timing["lookup_latency"]
