"""Where data enters a router that chooses each hop."""

from ...kernels import kernel
from ...router.records import Record
from ..links import schedule
from ..packets import drop, new_data
from ..state import BALANCED, SOURCE_FULL, Offers, State
from ..waiting import take_head, wait_at_source


@kernel
def take_offers(state: State, offers: Offers, used: int) -> int:
    """Let in this slot's offers, from number `used` on, and return how many have then been used."""
    run, settings = state.run[0], state.settings[0]
    while used < len(offers.slot) and offers.slot[used] == run.slot:
        if run.free_packets <= settings.spare_packets:
            break
        demand_index, stream = offers.demand[used], offers.stream[used]
        demand = state.demands[demand_index]
        demand.offered += 1
        if state.nodes[demand.source].waiting or _is_held(state, demand):
            wait_at_source(state, demand_index, stream)
        else:
            born = run.slot * settings.slot_cycles
            _send(state, new_data(state, demand_index, stream, born, demand.offered))
        used += 1
    return used


@kernel
def release_held(state: State) -> None:
    """Send the packets that have waited for a route since the routers started."""
    run, place = state.run[0], 0
    while place < run.busy_nodes:
        node = state.nodes[state.busy_nodes[place]]
        queue = state.local_queues[state.busy_nodes[place]]
        while node.waiting and run.free_packets > state.settings[0].spare_packets:
            head = queue[node.first_waiting]
            if _is_held(state, state.demands[head.demand]):
                break
            _send(state, new_data(state, head.demand, head.stream, head.born, head.sequence))
            take_head(node, len(queue))
        if node.waiting:
            place += 1
        else:
            run.busy_nodes -= 1
            state.busy_nodes[place] = state.busy_nodes[run.busy_nodes]


@kernel
def _is_held(state: State, demand: Record) -> bool:
    if state.settings[0].method != BALANCED or not state.hop.routers[demand.source].starting:
        return False
    return not state.hop.routes[demand.source, demand.destination].open


@kernel
def _send(state: State, index: int) -> None:
    """Pass a packet through its local port, after those that are already waiting for that port."""
    packet, settings = state.packets[index], state.settings[0]
    packet.beats, waits = settings.slot_cycles, 0
    node, longest_wait = state.nodes[packet.node], state.local_queues.shape[1] * packet.beats
    if settings.contended:
        first = state.switches[packet.node].first_port + node.ports
        port = state.ports[first + packet.stream % node.local_ports]
        waits = max(0, port.sends_at - packet.at)
        if waits < longest_wait:
            port.sends_at = packet.at + waits + packet.beats
    elif settings.local_cycles:
        waits = max(0, node.sends_at - packet.at)
        if waits < longest_wait:
            node.sends_at = packet.at + waits + packet.beats
    if waits >= longest_wait:
        drop(state, index, SOURCE_FULL)
        return
    # A real router's switch stores the whole packet before it sends any of it.
    packet.at += waits + (packet.beats + settings.entry if settings.payload else 0)
    schedule(state, index, packet.at // settings.slot_cycles)
