"""The model's state at the start of a scenario, and the growth of its pool of packets."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...hdl.parameters import ParameterError
from ...hdl.prng import first_state
from ...hdl.router import rules
from ...hdl.spp import SppParameters
from ..router.agent import FLOW, LONG_AGO
from ..router.records import MAP_ENTRY, NONE, Records, record_type
from ..spp.learning import STRIDE, entry_size
from ..spp.rule import Rule, rule_of
from ..spp.table import empty_table
from . import delays
from . import state as s
from .scenario import Scenario

_METHODS = {"shortest": s.FIXED, "ecmp": s.SPRAYED, "q-routing": s.Q_ROUTING}
_FIRST_PACKETS = 1024
_MOST_POOL_BYTES = 2**30


def first_state_of(scenario: Scenario) -> s.State:
    learning = scenario.learning
    nodes, links = _nodes(scenario, learning), _links(scenario)
    flows, hop_limit = int(nodes["flows"].sum()), scenario.routers.hop_limit
    asked = scenario.network.demands
    slowest = max((event.amount for event in scenario.events if event.kind == "slow"), default=1)
    sending = links["data_time"] + links["control_time"] >> s.FINE_BITS
    farthest = ((links["delay"] + scenario.slot_cycles) * slowest + sending).max()
    farthest += sum(scenario.timing) + scenario.routers.control_beats
    state = s.State(
        settings=_settings(scenario, learning),
        run=_records(s.RUN, 1, random=first_state(scenario.prng_seed(len(nodes)))),
        nodes=nodes,
        links=links,
        demands=_records(
            s.DEMAND,
            len(asked.rate),
            source=asked.source,
            destination=asked.target,
            flow=NONE,
            lost_at=NONE,
        ),
        packets=_records(s.PACKET, 0),
        maps=_records(MAP_ENTRY, (0, hop_limit + 1 if learning else 1)),
        visited=np.zeros((0, len(nodes) // 64 + 1), np.int64),
        wheel=_records(s.LIST, 1 << (int(farthest) // scenario.slot_cycles + 3).bit_length()),
        queues=_records(s.LIST, (len(links), 2)),
        local_queues=_records(s.WAITING, (len(nodes), scenario.source_packets)),
        busy_links=np.zeros(len(links), np.int64),
        busy_nodes=np.zeros(len(nodes), np.int64),
        flows=_records(FLOW, flows),
        flow_demands=np.full(flows, NONE),
        costs=np.zeros((flows, rules.ROUTE_SLOTS), np.int64),
        routes=np.zeros((flows, rules.ROUTE_SLOTS, hop_limit), np.uint8),
        tables=_tables(scenario, nodes if learning else nodes[:0]),
        estimates=np.zeros((0 if learning else len(nodes), len(links)), np.float32),
        drops=np.zeros(len(s.CAUSES), np.int64),
        delay_counts=np.zeros(delays.BINS, np.int64),
    )
    return with_more_packets(state)


def with_more_packets(state: s.State) -> s.State:
    """The queues' limits bound the pool, but far above what most runs need."""
    old = len(state.packets)
    size = max(_FIRST_PACKETS, old + old // 2)
    if size * (s.PACKET.itemsize + MAP_ENTRY.itemsize * state.maps.shape[1]) > _MOST_POOL_BYTES:
        raise ParameterError(
            f"Over {old:,} packets are in the network at once, which is more than the model holds; "
            "give a lower --load, a smaller --buffer or --hop-limit, or shorter delays."
        )
    packets = _records(s.PACKET, size, next=np.arange(1, size + 1))
    maps = _records(MAP_ENTRY, (size, state.maps.shape[1]))
    packets[:old], maps[:old] = state.packets, state.maps
    run = state.run[0]
    packets[-1].next, run.free_packet = run.free_packet, old
    run.free_packets += size - old
    visited = np.pad(state.visited, ((0, size - old), (0, 0)))
    return state._replace(packets=packets, maps=maps, visited=visited)


def _records(kind: np.dtype[Any], shape: int | tuple[int, int], **values: Any) -> Records:
    records = np.zeros(shape, kind)
    for name, value in values.items():
        records[name] = value
    return records


def _settings(scenario: Scenario, learning: bool) -> Records:
    routers = scenario.routers
    shared = "hello_cycles timeout_cycles smart_interval tick_shift reward_shift address_bits"
    return _records(
        s.SETTINGS,
        1,
        **{name: getattr(routers, name) for name in shared.split()},
        **scenario.timing._asdict(),
        method=_METHODS.get(scenario.routing, s.LEARNED),
        slot_cycles=scenario.slot_cycles,
        queue_packets=scenario.queue_packets,
        local_cycles=scenario.slot_cycles * scenario.limit_local,
        hop_limit=routers.hop_limit
        if learning
        else max(routers.hop_limit, len(scenario.network.ids)),
        delay_weight=rules.DEFAULT_DELAY_WEIGHT,
        loss_weight=rules.DEFAULT_LOSS_WEIGHT,
        adaptive=routers.rule == "adaptive",
        pair_key=routers.key == "pair",
    )


def _starts(sizes: Any) -> Any:
    return np.cumsum(sizes) - sizes


def _nodes(scenario: Scenario, learning: bool) -> Records:
    network, routers = scenario.network, scenario.routers
    ports = network.degrees
    asked = np.bincount(network.demands.source, minlength=len(ports))
    flows = np.minimum(asked, routers.destinations) * learning
    return _records(
        s.NODE,
        len(ports),
        first_link=_starts(ports),
        ports=ports,
        link_up=-1,
        first_flow=_starts(flows),
        flows=flows,
        first_row=_starts((ports + 1) * routers.entries),
        held_since=NONE,
        gave_up_at=LONG_AGO,
    )


def _links(scenario: Scenario) -> Records:
    arcs = scenario.port_arcs
    tail, head = scenario.network.arcs[arcs].T
    capacity = scenario.network.capacity[arcs // 2]
    return _records(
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


def _tables(scenario: Scenario, nodes: Records) -> s.Tables:
    spp, count = scenario.routers.spp, len(nodes)
    one = empty_table(spp)
    ports = np.maximum(1, nodes["ports"])
    width = entry_size(int(ports.max(initial=1)))
    rows = int((ports + 1).sum()) * spp.entries
    words = np.zeros(STRIDE * (rows + 1) + width, np.int64)
    seeds = [first_state(scenario.prng_seed(node)) for node in range(count)]
    return s.Tables(
        rules=np.array([_rule(spp, int(n)) for n in ports], record_type(" ".join(Rule._fields))),
        keys=np.zeros((count, *one.keys.shape), np.int64),
        rewarded_at=np.zeros((count, spp.entries), np.int64),
        rows=sliding_window_view(words, width, writeable=True)[::STRIDE],
        byte_hashes=one.byte_hashes,
        updates=np.zeros((count, 1), np.int64),
        random=np.array(seeds, np.int64).reshape(-1, 1),
        key=np.zeros(one.keys.shape[1], np.int64),
    )


@cache
def _rule(spp: SppParameters, ports: int) -> tuple[int, ...]:
    """The processor has up to 64 ports, so the model has too, though the whole router has fewer."""
    return tuple(rule_of(replace(spp, ports=ports, lanes=1)))
