"""The main loop of routers that choose each hop. Packets move once a slot, with times in cycles."""

from ...kernels import kernel
from ...router.hop.forwarding import local_port
from ...router.records import NONE
from ..contention.outputs import run_outputs
from ..contention.switch import enter_switch, run_switches
from ..links import enqueue, leave_by_local_port, let_in, transmit
from ..packets import DUMB, drop, pop
from ..state import BALANCED, EXPIRED, NO_ROUTE, Q_ROUTING, Offers, State
from .advertisements import take_advertisement
from .baselines import cheapest_link, learn_estimate
from .local_ports import release_held, take_offers
from .periods import keep_time
from .steering import balanced_link
from .sweep import run_sweeps


@kernel
def advance_by_hop(state: State, until: int, offers: Offers) -> int:
    """Run up to slot `until`, and return how many of the offers have been used.

    It stops early, at a point where it can be called again, if the free packets run low.
    """
    run, settings, used = state.run[0], state.settings[0], 0
    while run.slot < until:
        release_held(state)
        used = take_offers(state, offers, used)
        if run.free_packets <= settings.spare_packets:
            return used
        arrivals = state.wheel[run.slot & len(state.wheel) - 1]
        while arrivals.length:
            _arrive(state, pop(state, arrivals))
        if settings.method == BALANCED:
            keep_time(state)
            run_sweeps(state)
        if settings.contended:
            run_switches(state)
            run_outputs(state)
        else:
            transmit(state)
        run.slot += 1
    return used


@kernel
def _arrive(state: State, index: int) -> None:
    packet = state.packets[index]
    if not let_in(state, index):
        return
    if packet.kind == DUMB:
        _forward(state, index)
    else:
        take_advertisement(state, index)


@kernel
def _forward(state: State, index: int) -> None:
    packet, settings, link = state.packets[index], state.settings[0], NONE
    arrived = packet.node == packet.destination
    if not arrived and settings.method == BALANCED:
        link = balanced_link(state, packet)
    elif not arrived:
        link = cheapest_link(state, packet.node, packet.destination, packet.source, packet.stream)
    if settings.method == Q_ROUTING:
        learn_estimate(state, packet, packet.destination, link)
    packet.position += 1
    if not arrived and (link == NONE or packet.position > settings.hop_limit):
        drop(state, index, NO_ROUTE if link == NONE else EXPIRED)
    elif settings.contended:
        output, outputs = 0, state.nodes[packet.node].local_ports
        if arrived and outputs > 1:
            output = local_port(packet.source + 1, packet.stream, outputs)
        enter_switch(state, index, link, output)
    elif arrived:
        leave_by_local_port(state, index)
    else:
        enqueue(state, index, link)
