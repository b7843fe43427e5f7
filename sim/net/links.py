"""The model's output queues and wires."""

from ...hdl.router.packet import MAP_START
from ..kernels import kernel
from ..prng import next_random
from ..router.hop.meter import count_arrival
from ..router.records import NONE, Record
from ..router.source.transit import admit, count_drop
from .packets import ADVERTISEMENT, DUMB, SMART, deliver, drop, pop, push
from .state import BALANCED, FINE_BITS, LINK_DOWN, LINK_LOSS, QUEUE_FULL, State
from .timing import CONTROL_ENTRY

DATA, CONTROL = 0, 1
CONTROL_PACKETS, RESERVED_FOR_ACKS = 32, 16
"""Control packets that may wait for an output, and the places that are closed to smart ones. The
RTL counts words, and holds about as many of a usual length."""


@kernel
def draw(state: State) -> int:
    run = state.run[0]
    run.random = next_random(run.random)
    return run.random


@kernel
def schedule(state: State, index: int, slot: int) -> None:
    """Have a packet arrive in that slot."""
    push(state, state.wheel[slot & len(state.wheel) - 1], index)


@kernel
def enqueue(state: State, index: int, link_index: int) -> None:
    """Put a packet in an output's queue, if the link is up and there is room."""
    packet, link, settings = state.packets[index], state.links[link_index], state.settings[0]
    if packet.kind == DUMB:
        queue, room = state.queues[link_index, DATA], settings.queue_packets
    else:
        queue = state.queues[link_index, CONTROL]
        room = CONTROL_PACKETS - RESERVED_FOR_ACKS * (packet.kind == SMART)
    if not link.up or queue.length >= room * link.width:
        if link.up and packet.kind == DUMB:
            count_overflow(link, packet.at, settings.hello_cycles)
        drop(state, index, QUEUE_FULL if link.up else LINK_DOWN)
        return
    push(state, queue, index)
    if not link.busy:
        link.busy = 1
        state.busy_links[state.run[0].busy_links] = link_index
        state.run[0].busy_links += 1


@kernel
def count_overflow(link: Record, now: int, hello_cycles: int) -> None:
    """Note that a data packet found this output's queue full, for either kind of router to see."""
    count_drop(link, now, hello_cycles)
    link.overflows += 1


@kernel
def waiting_beats(state: State, link_index: int) -> int:
    """Return the beats of data that wait for a link. A link of capacity n counts as n links."""
    link, settings = state.links[link_index], state.settings[0]
    if not settings.contended:
        return state.queues[link_index, DATA].length * settings.slot_cycles // link.width
    switch = state.switches[link.tail]
    return state.ports[switch.first_port + link_index - switch.first_link].beats


@kernel
def leave_by_local_port(state: State, index: int) -> None:
    """Deliver a packet at a router that has no switch to contend for."""
    packet, settings = state.packets[index], state.settings[0]
    if settings.local_cycles:
        router = state.nodes[packet.node]
        cycles = packet.beats if settings.payload else settings.local_cycles
        if router.delivers_at - packet.at >= settings.queue_packets * cycles:
            drop(state, index, QUEUE_FULL)
            return
        packet.at = max(packet.at, router.delivers_at)
        router.delivers_at = packet.at + cycles
    if settings.payload:
        packet.at += packet.beats
    deliver(state, index)


@kernel
def beats_of(state: State, links_left: int) -> int:
    """A data packet's length in a real router."""
    return MAP_START + 1 + links_left + state.settings[0].payload


@kernel
def let_in(state: State, index: int) -> bool:
    """Drops a packet whose link is down, or has brought too many smart packets."""
    packet = state.packets[index]
    if packet.link == NONE:
        return True
    link, interval = state.links[packet.link], state.settings[0].smart_interval
    state.run[0].hops += 1
    if link.up and (packet.kind != SMART or admit(link, packet.at, interval // link.width)):
        return True
    drop(state, index, LINK_DOWN)
    return False


@kernel
def input_port(state: State, packet: Record) -> int:
    """By which it came to its node. The local ports follow the links'."""
    node = state.nodes[packet.node]
    if packet.link == NONE:
        return node.ports + packet.stream % node.local_ports
    return state.links[packet.link].reverse - node.first_link


@kernel
def follow_route(state: State, index: int) -> int:
    """A data packet's next link, or NONE at its destination."""
    packet = state.packets[index]
    place = packet.position
    packet.position, packet.beats = place + 1, beats_of(state, packet.last - place)
    if place == packet.last:
        return NONE
    return state.nodes[packet.node].first_link + state.paths[index, place]


@kernel
def launch(state: State, index: int, link_index: int, time: int, entry: int) -> None:
    """Send a packet once its link is free. It takes `time` in fine units, and arrives `entry`
    cycles after its last beat."""
    packet, link = state.packets[index], state.links[link_index]
    link.free_at = max(link.free_at, packet.at << FINE_BITS) + time
    link.busy_time += time
    link.control_busy_time += time * (packet.kind != DUMB)
    link.sent += 1
    packet.link, packet.node = link_index, link.head
    packet.at = (link.free_at >> FINE_BITS) + link.delay + entry
    if link.lossy and draw(state) < link.lossy:
        drop(state, index, LINK_LOSS)
    else:
        if state.settings[0].method == BALANCED:
            # The far end counts it now, because the wheel does not keep a link's packets in order.
            count_arrival(state.hop.meters[link.reverse], link.sent - 1)
        slot = packet.at // state.settings[0].slot_cycles
        schedule(state, index, max(state.run[0].slot + 1, slot))


@kernel
def transmit(state: State) -> None:
    """Let every link start as many packets as fit in this slot, control packets first."""
    run, slot_cycles = state.run[0], state.settings[0].slot_cycles
    slot_end = (run.slot + 1) * slot_cycles << FINE_BITS
    still_busy = 0
    for place in range(run.busy_links):
        link_index = state.busy_links[place]
        link = state.links[link_index]
        data, control = state.queues[link_index, DATA], state.queues[link_index, CONTROL]
        while link.free_at < slot_end and data.length + control.length:
            is_control = (
                control.length > 0 and state.packets[control.first].at << FINE_BITS < slot_end
            )
            if not (is_control or data.length):
                break
            index = pop(state, state.queues[link_index, CONTROL if is_control else DATA])
            time = link.control_time if is_control else link.data_time
            entry, packet = state.settings[0].crossing, state.packets[index]
            if packet.kind == ADVERTISEMENT:
                entry = min(entry, CONTROL_ENTRY)
            if packet.kind == ADVERTISEMENT or (state.settings[0].payload and not is_control):
                time = link.data_time * packet.beats // slot_cycles
            launch(state, index, link_index, time, entry)
        link.busy = data.length + control.length > 0
        state.busy_links[still_busy] = link_index
        still_busy += link.busy
    run.busy_links = still_busy
