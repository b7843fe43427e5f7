"""Smart packets and acknowledgments in the model: the router's rules, applied to its state."""

import numpy as np

from ..kernels import Integers, kernel
from ..router import hop
from ..router.agent import offer_route, refresh
from ..router.records import NONE, Record, Records
from ..spp.table import Table, apply_reward, look_up
from .links import ACK, DATA, release
from .state import FINE_BITS, State


@kernel
def _table_of(state: State, node: int) -> Table:
    tables, router = state.tables, state.nodes[node]
    return Table(
        tables.keys[node],
        tables.rewarded_at[node],
        tables.rows[router.first_row :: router.ports + 1],
        tables.byte_hashes,
        tables.updates[node],
        tables.random[node],
    )


@kernel
def _write_key(settings: Record, demand: Record, key: Integers) -> Integers:
    """A node's address is its number plus 1, and all traffic is of QoS class 0."""
    source = settings.pair_key * (demand.source + 1)
    key[0] = demand.destination + 1 | source << settings.address_bits
    return key


@kernel
def visit(state: State, index: int, place: int, node: int) -> None:
    state.maps[index, place].node = node
    state.visited[index, node >> 6] |= np.int64(1) << (node & 63)


@kernel
def _has_visited(state: State, index: int, node: int) -> bool:
    return state.visited[index, node >> 6] >> (node & 63) & 1 > 0


@kernel
def take_smart(state: State, index: int, node: int) -> int:
    """Returns the link on which it goes on, or its acknowledgment goes back. NONE loses it."""
    packet = state.packets[index]
    if packet.link != NONE:
        link = state.links[packet.link]
        if not hop.admit(link, packet.at, state.settings[0].smart_interval // link.width):
            return NONE
        if node == state.demands[packet.demand].destination:
            # The map stays as it is: following `previous` from its end skips the loops.
            packet.kind, packet.last = ACK, packet.position
            return link.reverse
    return _forward(state, index, node)


@kernel
def _forward(state: State, index: int, node: int) -> int:
    """Choose the next link, and write that hop into the map."""
    packet, entries, settings = state.packets[index], state.maps[index], state.settings[0]
    here = packet.position
    if here == settings.hop_limit:
        return NONE
    if packet.guided:
        link_index = entries[here + 1].link
    else:
        link_index = _explore(state, index, node)
        if link_index == NONE:
            return NONE
    link, entry = state.links[link_index], entries[here + 1]
    packet.position += 1
    if _has_visited(state, index, link.head):
        entries[here + 1] = entries[hop.place_of(entries, here, link.head)]
        return link_index
    visit(state, index, here + 1, link.head)
    entry.link, entry.previous = link_index, here
    waiting = state.queues[link_index, DATA].length * link.data_time >> FINE_BITS
    drops = hop.recent_drops(link, packet.at, settings.hello_cycles)
    slowness = max(0, (link.data_time >> FINE_BITS) - settings.slot_cycles)
    hop.measure(entry, waiting, link.delay + slowness, drops, settings.tick_shift)
    return link_index


@kernel
def _explore(state: State, index: int, node: int) -> int:
    packet = state.packets[index]
    router, demand = state.nodes[node], state.demands[packet.demand]
    adaptive = state.settings[0].adaptive > 0
    avoid, straight, in_port = 0, NONE, router.ports
    if packet.link != NONE:
        in_port = state.links[packet.link].reverse - router.first_link
    for port in range(router.ports):
        link = state.links[router.first_link + port]
        if link.up and link.head == demand.destination:
            straight = port
        if adaptive and _has_visited(state, index, link.head):
            avoid |= 1 << port
    rule, table = state.tables.rules[node], _table_of(state, node)
    key = _write_key(state.settings[0], demand, state.tables.key)
    chosen, hit = look_up(rule, table, key, in_port, avoid, router.link_up)
    port = hop.next_port(chosen, hit, straight, adaptive)
    return NONE if port == NONE else router.first_link + port


@kernel
def take_ack(state: State, index: int, node: int) -> int:
    """Reward the port that it came in by. Returns its next link, or NONE at the source."""
    ack, entries, settings = state.packets[index], state.maps[index], state.settings[0]
    demand, entry = state.demands[ack.demand], entries[ack.position]
    hop.add_hop(ack, entry)
    cost = hop.goal(ack, settings.delay_weight, settings.loss_weight)
    port = entry.link - state.nodes[node].first_link
    reward = hop.reward_for(cost, settings.reward_shift)
    key = _write_key(settings, demand, state.tables.key)
    apply_reward(state.tables.rules[node], _table_of(state, node), key, port, reward)
    if node != demand.source:
        ack.position = entry.previous
        return state.links[entries[ack.position].link].reverse
    state.run[0].acks_received += 1
    if demand.flow != NONE:
        _tell_agent(state, ack, entries, demand, max(1, cost))
    release(state, index)
    return NONE


@kernel
def _tell_agent(state: State, ack: Record, entries: Records, demand: Record, cost: int) -> None:
    flow, costs = state.flows[demand.flow], state.costs[demand.flow]
    if ack.guided:
        refresh(flow, costs, ack.slot, cost)
        return
    slot = offer_route(flow, costs, cost)
    if slot == NONE:
        return
    hops, place = 0, ack.last
    while entries[place].node != demand.source:
        hops, place = hops + 1, entries[place].previous
    place = ack.last
    for step in range(hops - 1, -1, -1):
        link = entries[place].link
        state.routes[demand.flow, slot, step] = (
            link - state.nodes[state.links[link].tail].first_link
        )
        place = entries[place].previous
