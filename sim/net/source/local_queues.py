"""Where data enters the model: each node's local queue, and the agent at its head."""

from ...kernels import kernel
from ...router.records import NONE, Record
from ...router.source import agent
from ..links import beats_of, schedule
from ..packets import SMART, count_loss, new_data, new_packet
from ..state import NO_ROUTE, Offers, State
from ..waiting import take_head, wait_at_source
from .control import visit

_PACKETS_AT_ONCE = 3
"""Data, a smart packet and a guided one."""


@kernel
def take_offers(state: State, offers: Offers, used: int) -> int:
    """Queue this slot's offers, from number `used` on, and return how many have then been used."""
    while used < len(offers.slot) and offers.slot[used] == state.run[0].slot:
        state.demands[offers.demand[used]].offered += 1
        wait_at_source(state, offers.demand[used], offers.stream[used])
        used += 1
    return used


@kernel
def serve_sources(state: State) -> bool:
    """Send what may go in this slot. Returns False if it stopped for want of free packets."""
    run, place = state.run[0], 0
    now = run.slot * state.settings[0].slot_cycles
    while place < run.busy_nodes:
        node, queue = (
            state.nodes[state.busy_nodes[place]],
            state.local_queues[state.busy_nodes[place]],
        )
        while (
            node.waiting
            and node.looks_at <= now
            and node.sends_at < now + state.settings[0].slot_cycles
        ):
            if run.free_packets < _PACKETS_AT_ONCE:
                return False
            if not _serve(state, node, queue[node.first_waiting], now):
                break
            node.sends_at = max(node.sends_at, now + state.settings[0].local_cycles)
            node.held_since = NONE
            take_head(node, len(queue))
        if node.waiting:
            place += 1
        else:
            run.busy_nodes -= 1
            state.busy_nodes[place] = state.busy_nodes[run.busy_nodes]
    return True


@kernel
def _serve(state: State, node: Record, head: Record, now: int) -> bool:
    """Returns whether the packet at the head of the local queue has left it."""
    flow_index = _claim_flow(state, node, head.demand, now)
    slot = _consult_agent(state, node, flow_index, now)
    if slot == NONE:
        flow = state.flows[flow_index]
        if flow.given_up:
            count_loss(state, head.demand, NO_ROUTE, now)
        else:
            node.looks_at = agent.next_look(node, flow, state.settings[0].timeout_cycles)
        return flow.given_up > 0
    if not state.links[node.first_link + state.routes[flow_index, slot, 0]].up:
        agent.lose_route(state.flows[flow_index], state.costs[flow_index], slot, now)
        node.held_since = NONE
        return False
    index = new_data(state, head.demand, head.stream, head.born, head.sequence)
    _copy_route(state, index, slot)
    packet, settings = state.packets[index], state.settings[0]
    if settings.payload:
        # The switch stores the whole packet before it sends any.
        node.sends_at = max(node.sends_at, now) + settings.agent + beats_of(state, packet.last)
        packet.at = node.sends_at + settings.entry
    schedule(state, index, packet.at // settings.slot_cycles)
    return True


@kernel
def _consult_agent(state: State, node: Record, flow_index: int, now: int) -> int:
    """Send the smart packets that go with a data packet. Returns its route's slot, or NONE."""
    flow, costs = state.flows[flow_index], state.costs[flow_index]
    timeout, guided_slot = state.settings[0].timeout_cycles, NONE
    agent.notice_timeout(flow, costs, now, timeout)
    slot = agent.take_route(flow, costs)
    if slot == NONE:
        smart = agent.wait_for_route(node, flow, now, timeout)
    else:
        smart, guided_slot = agent.probes(flow, costs, now, timeout)
    if smart:
        _send_smart(state, state.flow_demands[flow_index], NONE, now)
    if guided_slot != NONE:
        _send_smart(state, state.flow_demands[flow_index], guided_slot, now)
    return slot


@kernel
def _claim_flow(state: State, node: Record, demand_index: int, now: int) -> int:
    """A demand without a flow takes the next of its node's, in rotation."""
    demand = state.demands[demand_index]
    if demand.flow == NONE:
        demand.flow = node.first_flow + node.next_flow
        node.next_flow = (node.next_flow + 1) % node.flows
        if state.flow_demands[demand.flow] != NONE:
            state.demands[state.flow_demands[demand.flow]].flow = NONE
        state.flow_demands[demand.flow] = demand_index
        agent.start_flow(state.flows[demand.flow], state.costs[demand.flow], now)
    return demand.flow


@kernel
def _send_smart(state: State, demand_index: int, guided_slot: int, now: int) -> None:
    index = new_packet(state, SMART, demand_index, now)
    for word in range(state.visited.shape[1]):
        state.visited[index, word] = 0
    visit(state, index, 0, state.demands[demand_index].source)
    if guided_slot != NONE:
        state.packets[index].guided, state.packets[index].slot = 1, guided_slot
        _copy_route(state, index, guided_slot)
    state.run[0].smart_sent += 1
    source = state.nodes[state.demands[demand_index].source]
    source.sends_at = max(source.sends_at, now) + state.settings[0].probe
    schedule(state, index, state.run[0].slot)


@kernel
def _copy_route(state: State, index: int, slot: int) -> None:
    """Give a packet one of its flow's routes."""
    packet = state.packets[index]
    flow = state.demands[packet.demand].flow
    packet.last = state.route_hops[flow, slot]
    for hop in range(packet.last):
        state.paths[index, hop] = state.routes[flow, slot, hop]
