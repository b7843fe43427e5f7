"""The model's main loop. Packets keep their times in cycles, and are moved once a slot."""

from ..kernels import Integers, kernel
from ..router.records import NONE
from .baselines import cheapest_link, learn_estimate
from .control import take_ack, take_smart
from .delays import delay_bin
from .links import ACK, DUMB, beats_of, drop, enqueue, pop, release, transmit
from .source import offer, serve_sources
from .state import EXPIRED, LEARNED, LINK_DOWN, NO_ROUTE, Q_ROUTING, QUEUE_FULL, State


@kernel
def advance(state: State, until: int, slots: Integers, demands: Integers) -> int:
    """Run up to slot `until`, offering a packet of each demand in its slot.

    It stops early if the free packets run out. Returns how many offers it has used.
    """
    run, used = state.run[0], 0
    while run.slot < until:
        now = run.slot * state.settings[0].slot_cycles
        while used < len(slots) and slots[used] == run.slot:
            offer(state, demands[used], now)
            used += 1
        if not serve_sources(state, now):
            return used
        arrivals = state.wheel[run.slot & len(state.wheel) - 1]
        while arrivals.length:
            _arrive(state, pop(state.packets, arrivals))
        transmit(state)
        run.slot += 1
    return used


@kernel
def _arrive(state: State, index: int) -> None:
    """A packet has come off a link, or from its node's own agent."""
    packet = state.packets[index]
    node = state.demands[packet.demand].source
    if packet.link != NONE:
        node = state.links[packet.link].head
        state.run[0].hops += 1
        if not state.links[packet.link].up:
            drop(state, index, LINK_DOWN)
            return

    if packet.kind == DUMB:
        link = _steer_data(state, index, node)
    elif packet.kind == ACK:
        link = take_ack(state, index, node)
    else:
        link = take_smart(state, index, node)
        if link == NONE:
            drop(state, index, EXPIRED)
    if link != NONE:
        enqueue(state, index, link)


@kernel
def _steer_data(state: State, index: int, node: int) -> int:
    """Its next link, or NONE if it has been delivered or dropped."""
    packet, settings = state.packets[index], state.settings[0]
    destination, link = state.demands[packet.demand].destination, NONE
    packet.position += 1
    if node != destination:
        if settings.method == LEARNED:
            return state.maps[index, packet.position].link
        link = cheapest_link(state, node, destination)
    if settings.method == Q_ROUTING:
        learn_estimate(state, packet, destination, link)
    if node == destination:
        _deliver(state, index)
    elif link == NONE or packet.position > settings.hop_limit:
        drop(state, index, NO_ROUTE if link == NONE else EXPIRED)
        return NONE
    return link


@kernel
def _deliver(state: State, index: int) -> None:
    packet, settings = state.packets[index], state.settings[0]
    demand = state.demands[packet.demand]
    cycles = beats_of(state, 0) if settings.payload else settings.local_cycles
    if cycles:
        node = state.nodes[demand.destination]
        if node.delivers_at - packet.at >= settings.queue_packets * cycles:
            drop(state, index, QUEUE_FULL)
            return
        packet.at = max(packet.at, node.delivers_at)
        node.delivers_at = packet.at + cycles
        packet.at += cycles * (settings.payload > 0)
    demand.delivered += 1
    demand.delivered_at = packet.at
    demand.delay += packet.at - packet.born
    demand.reordered += packet.sequence < demand.newest
    demand.newest = max(demand.newest, packet.sequence)
    state.delay_counts[delay_bin(packet.at - packet.born)] += 1
    release(state, index)
