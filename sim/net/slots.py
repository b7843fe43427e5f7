"""The model's main loop. Packets keep their times in cycles, and are moved once a slot."""

from ..kernels import Integers, kernel
from ..router.records import NONE, Record
from .baselines import cheapest_link, learn_estimate
from .control import take_control
from .foresight import fetch_its_node, fetch_its_way, fetch_packet
from .links import enqueue, follow_route, let_in, transmit
from .packets import DUMB, deliver, drop, pop
from .source import serve_sources, take_offers
from .state import EXPIRED, LEARNED, NO_ROUTE, Q_ROUTING, QUEUE_FULL, State

_MANY = 96
"""Arrivals in a slot. A network with fewer fits in the cache."""
_LEAD = 6
"""Arrivals from each step of preparing for a packet to the next."""


@kernel
def advance(state: State, until: int, slots: Integers, demands: Integers) -> int:
    """Run up to slot `until`, offering a packet of each demand in its slot.

    It stops early if the free packets run out. Returns how many offers it has used.
    """
    run, used = state.run[0], 0
    while run.slot < until:
        used = take_offers(state, slots, demands, used)
        if not serve_sources(state):
            return used
        _take_arrivals(state, state.wheel[run.slot & len(state.wheel) - 1])
        transmit(state)
        run.slot += 1
    return used


@kernel
def _take_arrivals(state: State, arrivals: Record) -> None:
    """Off the links, and from the nodes' own agents."""
    count = arrivals.length
    first = second = third = arrivals.first
    foresees = count >= _MANY and state.settings[0].method == LEARNED
    for turn in range(-3 * _LEAD * foresees, count):
        if foresees:
            if turn + 3 * _LEAD < count:
                first = fetch_packet(state, first)
            if 0 <= turn + 2 * _LEAD < count:
                second = fetch_its_node(state, second)
            if 0 <= turn + _LEAD < count:
                third = fetch_its_way(state, third)
        if turn < 0:
            continue
        index = pop(state, arrivals)
        if let_in(state, index):
            is_data = state.packets[index].kind == DUMB
            link = _steer_data(state, index) if is_data else take_control(state, index)
            if link != NONE:
                enqueue(state, index, link)


@kernel
def _steer_data(state: State, index: int) -> int:
    """Its next link, or NONE if it has been delivered or dropped."""
    packet, settings, link = state.packets[index], state.settings[0], NONE
    if settings.method == LEARNED:
        link = follow_route(state, index)
    else:
        packet.position += 1
        arrived = packet.node == packet.destination
        if not arrived:
            link = cheapest_link(state, packet.node, packet.destination)
        if settings.method == Q_ROUTING:
            learn_estimate(state, packet, packet.destination, link)
        if not arrived and (link == NONE or packet.position > settings.hop_limit):
            drop(state, index, NO_ROUTE if link == NONE else EXPIRED)
            return NONE
    if link == NONE:
        _leave_by_local_port(state, index)
    return link


@kernel
def _leave_by_local_port(state: State, index: int) -> None:
    packet, settings = state.packets[index], state.settings[0]
    cycles = packet.beats if settings.payload else settings.local_cycles
    if cycles:
        router = state.nodes[packet.node]
        if router.delivers_at - packet.at >= settings.queue_packets * cycles:
            drop(state, index, QUEUE_FULL)
            return
        packet.at = max(packet.at, router.delivers_at)
        router.delivers_at = packet.at + cycles
        packet.at += cycles * (settings.payload > 0)
    deliver(state, index)
