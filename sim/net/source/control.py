"""Smart packets and acknowledgments in the model: the router's rules, applied to its state."""

import numpy as np

from ...kernels import kernel
from ...router.records import NONE, Record, Records
from ...router.source import transit
from ...router.source.agent import offer_route, refresh
from ...spp.table import apply_reward, look_up
from ..links import DATA, input_port
from ..packets import ACK, drop, release
from ..state import EXPIRED, FINE_BITS, State
from ..tables import key_of, table_of


@kernel
def visit(state: State, index: int, place: int, node: int) -> None:
    state.maps[index, place].node = node
    state.visited[index, node >> 6] |= np.int64(1) << (node & 63)


@kernel
def _has_visited(state: State, index: int, node: int) -> bool:
    return state.visited[index, node >> 6] >> (node & 63) & 1 > 0


@kernel
def take_control(state: State, index: int) -> int:
    """Returns the link by which it leaves, or NONE if it has come home or has been dropped."""
    packet = state.packets[index]
    if packet.kind == ACK:
        return _take_ack(state, index, packet.node)
    if packet.node == packet.destination:
        # The map stays as it is: following `previous` from its end skips the loops.
        packet.kind, packet.last = ACK, packet.position
        return state.links[packet.link].reverse
    link = _forward(state, index, packet.node)
    if link == NONE:
        drop(state, index, EXPIRED)
    return link


@kernel
def _forward(state: State, index: int, node: int) -> int:
    """Choose the next link, and write that hop into the map."""
    packet, entries, settings = state.packets[index], state.maps[index], state.settings[0]
    here = packet.position
    if here == settings.hop_limit:
        return NONE
    if packet.guided:
        link_index = state.nodes[node].first_link + state.paths[index, here]
    else:
        link_index = _explore(state, index, node)
        if link_index == NONE:
            return NONE
    link, entry = state.links[link_index], entries[here + 1]
    packet.position += 1
    if _has_visited(state, index, link.head):
        # Every visit has the entry of the first, and the latest is the quickest to find.
        place = here
        while entries[place].node != link.head:
            place -= 1
        entries[here + 1] = entries[place]
        return link_index
    visit(state, index, here + 1, link.head)
    entry.link, entry.previous = link_index, here
    waiting = state.queues[link_index, DATA].length * link.data_time >> FINE_BITS
    if settings.contended:
        switch = state.switches[node]
        waiting = state.ports[switch.first_port + link_index - switch.first_link].beats
        waiting += max(0, (link.free_at >> FINE_BITS) - packet.at)
    drops = transit.recent_drops(link, packet.at, settings.hello_cycles)
    slowness = max(0, (link.data_time >> FINE_BITS) - settings.slot_cycles)
    transit.measure(entry, waiting, link.delay + slowness, drops, settings.tick_shift)
    return link_index


@kernel
def _explore(state: State, index: int, node: int) -> int:
    packet = state.packets[index]
    router = state.nodes[node]
    adaptive = state.settings[0].adaptive
    avoid, straight, in_port = 0, NONE, input_port(state, packet)
    for port in range(router.ports):
        neighbour = state.heads[router.first_link + port]
        if neighbour == packet.destination and router.link_up >> port & 1:
            straight = port
        avoid |= (adaptive & _has_visited(state, index, neighbour)) << port
    rule, table = state.tables.rules[node], table_of(state, node)
    chosen, hit = look_up(
        rule, table, key_of(state, packet, state.tables.key), in_port, avoid, router.link_up
    )
    port = transit.next_port(chosen, hit, straight, adaptive > 0)
    return NONE if port == NONE else router.first_link + port


@kernel
def _take_ack(state: State, index: int, node: int) -> int:
    """Reward the port that it came in by. Returns its next link, or NONE at the source."""
    ack, entries, settings = state.packets[index], state.maps[index], state.settings[0]
    entry = entries[ack.position]
    transit.add_hop(ack, entry)
    cost = transit.goal(ack, settings.delay_weight, settings.loss_weight)
    port = entry.link - state.nodes[node].first_link
    reward = transit.reward_for(cost, settings.reward_shift)
    apply_reward(
        state.tables.rules[node],
        table_of(state, node),
        key_of(state, ack, state.tables.key),
        port,
        reward,
    )
    if node != ack.source:
        ack.position = entry.previous
        return state.links[entries[ack.position].link].reverse
    state.run[0].acks_received += 1
    demand = state.demands[ack.demand]
    if demand.flow != NONE:
        _tell_agent(state, ack, entries, demand, max(1, cost))
    release(state, index)
    return NONE


@kernel
def links_back(entries: Records, place: int) -> int:
    """From a place in a map to its source, skipping the loops."""
    links = 0
    while entries[place].node != entries[0].node:
        links, place = links + 1, entries[place].previous
    return links


@kernel
def _tell_agent(state: State, ack: Record, entries: Records, demand: Record, cost: int) -> None:
    flow, costs = state.flows[demand.flow], state.costs[demand.flow]
    if ack.guided:
        refresh(flow, costs, ack.slot, cost)
        return
    slot = offer_route(flow, costs, cost)
    if slot == NONE:
        return
    place, hops = ack.last, links_back(entries, ack.last)
    state.route_hops[demand.flow, slot], state.nodes[ack.source].looks_at = hops, 0
    for step in range(hops - 1, -1, -1):
        link = entries[place].link
        state.routes[demand.flow, slot, step] = (
            link - state.nodes[state.links[link].tail].first_link
        )
        place = entries[place].previous
