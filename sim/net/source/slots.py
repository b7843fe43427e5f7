"""The main loop of source routers. Packets keep times in cycles, and move once a slot."""

from ...kernels import kernel
from ...router.records import NONE, Record
from ..links import enqueue, follow_route, leave_by_local_port, let_in, transmit
from ..packets import DUMB, pop
from ..state import Offers, State
from .control import take_control
from .foresight import fetch_its_node, fetch_its_way, fetch_packet
from .local_queues import serve_sources, take_offers

_MANY = 96
"""Arrivals in a slot. A network with fewer fits in the cache."""
_LEAD = 6
"""Arrivals from each step of preparing for a packet to the next."""


@kernel
def advance(state: State, until: int, offers: Offers) -> int:
    """Run up to slot `until`, offering a packet of each demand in its slot.

    It stops early if the free packets run out. Returns how many offers it has used.
    """
    run, used = state.run[0], 0
    while run.slot < until:
        used = take_offers(state, offers, used)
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
    foresees = count >= _MANY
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
    """Return the packet's next link, or NONE if it has left by the local port."""
    link = follow_route(state, index)
    if link == NONE:
        leave_by_local_port(state, index)
    return link
