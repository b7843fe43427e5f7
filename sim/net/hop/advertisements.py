"""The advertisements that neighbouring routers of the learned routing exchange."""

from ....hdl.router.hop.packet import MAX_ENTRIES, PACE_CYCLES, UNREACHABLE
from ....hdl.router.hop.rules import BUDGET_SHIFT, STARTING_PERIODS
from ...kernels import kernel
from ...router.hop.routes import start_route, write_entry
from ...router.records import NONE, Record
from ..instructions import lowest_bit
from ..links import CONTROL, enqueue
from ..packets import ADVERTISEMENT, release, take_free_packet
from ..state import FINE_BITS, State
from .marks import CHANGED, REPRICED, ROUTINE, URGENT, WORD, heard_at, mark, tell_all, wake

QUEUED_ADVERTISEMENTS = 2
"""The RTL's FIFO of entries holds about so many advertisements."""
_MISSING, _RESENDING = 1, 2
"""The flags of an advertisement, which the model keeps in its `guided`."""


@kernel
def advertise(state: State, node: int, port_number: int, word: int) -> None:
    """Put this word's pending entries into the port's advertisement, as far as they fit.

    An advertisement goes when it is full, and at the end of a pass.
    """
    link = state.hop.routers[node].first_link + port_number
    port, pending = state.hop.ports[link], state.hop.pending[link]
    if not (pending[ROUTINE, word] | pending[URGENT, word]) and port.advertisement == NONE:
        return
    wake(state, node)
    now = state.run[0].slot * state.settings[0].slot_cycles
    queue = state.queues[link, CONTROL]
    while queue.length < QUEUED_ADVERTISEMENTS:
        rested = now >= port.rests_until and not queue.length
        ready = pending[URGENT, word] | (pending[ROUTINE, word] if rested else 0)
        if not ready:
            break
        bit = ready & -ready
        pending[ROUTINE, word] &= ~bit
        pending[URGENT, word] &= ~bit
        destination = word * WORD + lowest_bit(bit)
        if destination < len(state.nodes) and state.hop.routes[node, destination].known:
            index = _open_advertisement(state, port)
            packet, route = state.packets[index], state.hop.routes[node, destination]
            write_entry(state.entries[index, packet.beats - 1], route, destination, port_number)
            packet.beats += 1
            if packet.beats > MAX_ENTRIES:
                _send(state, link, now)
    if port.advertisement != NONE and word == pending.shape[1] - 1:
        _send(state, link, now)


@kernel
def keep_alive(state: State, link: int, now: int) -> None:
    """Send an empty advertisement, for the sake of its header, unless one is on its way anyway."""
    port = state.hop.ports[link]
    if port.advertisement == NONE and not state.queues[link, CONTROL].length:
        _open_advertisement(state, port)
        _send(state, link, now)


@kernel
def _open_advertisement(state: State, port: Record) -> int:
    if port.advertisement == NONE:
        port.advertisement = take_free_packet(state)
        packet = state.packets[port.advertisement]
        packet.kind, packet.beats = ADVERTISEMENT, 1
    return port.advertisement


@kernel
def _send(state: State, link_index: int, now: int) -> None:
    port, meter = state.hop.ports[link_index], state.hop.meters[link_index]
    index, link, settings = port.advertisement, state.links[link_index], state.settings[0]
    packet = state.packets[index]
    packet.at, packet.delay = max(now + settings.advertising, port.paced_until), meter.loss_in
    port.paced_until = packet.at + PACE_CYCLES * (state.hop.routers[link.head].ports + 1)
    packet.guided = _MISSING * meter.missing | _RESENDING * port.resending
    cycles = link.data_time * packet.beats // settings.slot_cycles
    port.rests_until = packet.at + (cycles << BUDGET_SHIFT >> FINE_BITS)
    port.advertisement, port.resending = NONE, 0
    state.run[0].advertisements_sent += 1
    enqueue(state, index, link_index)


@kernel
def take_advertisement(state: State, index: int) -> None:
    """Store what has come in, and mark the destinations that it concerns."""
    packet = state.packets[index]
    link = state.links[packet.link].reverse
    port, meter = state.hop.ports[link], state.hop.meters[link]
    meter.loss_out = packet.delay
    if packet.guided & _RESENDING:
        meter.missing = 0
    if packet.guided & _MISSING:
        port.resending = 1
        tell_all(state, link, ROUTINE)
    for place in range(packet.beats - 1):
        _take_entry(state, packet.node, link, state.entries[index, place])
    release(state, index)


@kernel
def _take_entry(state: State, node: int, link: int, entry: Record) -> None:
    router, route = state.hop.routers[node], state.hop.routes[node, entry.address]
    if not route.known:
        if entry.distance == UNREACHABLE or router.destinations == state.settings[0].destinations:
            return
        start_route(route)
        router.destinations += 1
        router.starting = STARTING_PERIODS if router.starting else 0
    at = heard_at(state, node, entry.address) + link - router.first_link
    old = state.hop.heard[at]
    same_route = old.distance == entry.distance and old.sequence == entry.sequence
    if not (same_route and old.request == entry.request and old.via_you == entry.via_you):
        mark(state, node, CHANGED, entry.address)
    elif old.surcharge != entry.surcharge:
        mark(state, node, REPRICED, entry.address)
    state.hop.heard[at] = entry
