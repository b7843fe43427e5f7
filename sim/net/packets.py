"""The model's packets: the lists that they wait in, and how they begin and end."""

from ...hdl.router.packet import Kind
from ..kernels import kernel
from ..router.records import NONE, Record
from .delays import delay_bin
from .state import LINK_LOSS, QUEUE_FULL, State

SMART, DUMB, ACK = int(Kind.SMART), int(Kind.DUMB), int(Kind.ACK)
ADVERTISEMENT = len(Kind)


@kernel
def push(state: State, queue: Record, index: int) -> None:
    if queue.length:
        state.following[queue.last] = index
    else:
        queue.first = index
    queue.last = index
    queue.length += 1


@kernel
def pop(state: State, queue: Record) -> int:
    index = queue.first
    queue.first = state.following[index]
    queue.length -= 1
    return index


@kernel
def take_free_packet(state: State) -> int:
    run = state.run[0]
    index = run.free_packet
    run.free_packet = state.following[index]
    run.free_packets -= 1
    return index


@kernel
def new_packet(state: State, kind: int, demand: int, now: int) -> int:
    """Return a packet of this demand, at its source."""
    index = take_free_packet(state)
    packet = state.packets[index]
    packet.kind, packet.demand, packet.link = kind, demand, NONE
    packet.at, packet.destination = now, state.demands[demand].destination
    packet.node = packet.source = state.demands[demand].source
    packet.guided = packet.last = packet.position = packet.delay = packet.loss = 0
    return index


@kernel
def new_data(state: State, demand: int, stream: int, born: int, sequence: int) -> int:
    """Return a data packet that leaves its source's queue in this slot."""
    index = new_packet(state, DUMB, demand, state.run[0].slot * state.settings[0].slot_cycles)
    packet = state.packets[index]
    packet.stream, packet.born, packet.sequence, packet.detours = stream, born, sequence, 0
    return index


@kernel
def release(state: State, index: int) -> None:
    run = state.run[0]
    state.following[index] = run.free_packet
    run.free_packet = index
    run.free_packets += 1


@kernel
def count_loss(state: State, demand_index: int, cause: int, now: int) -> None:
    demand = state.demands[demand_index]
    demand.dropped += 1
    state.drops[cause] += 1
    if cause != QUEUE_FULL and cause != LINK_LOSS:
        demand.lost_at = now


@kernel
def drop(state: State, index: int, cause: int) -> None:
    packet, run = state.packets[index], state.run[0]
    if packet.kind == DUMB:
        count_loss(state, packet.demand, cause, packet.at)
    run.smart_lost += packet.kind == SMART
    run.acks_lost += packet.kind == ACK
    run.advertisements_lost += packet.kind == ADVERTISEMENT
    release(state, index)


@kernel
def deliver(state: State, index: int) -> None:
    packet = state.packets[index]
    demand = state.demands[packet.demand]
    demand.delivered += 1
    demand.delivered_at = packet.at
    demand.delay += packet.at - packet.born
    newest = state.newest[packet.demand, packet.stream]
    demand.reordered += packet.sequence < newest
    state.newest[packet.demand, packet.stream] = max(newest, packet.sequence)
    state.delay_counts[delay_bin(packet.at - packet.born)] += 1
    release(state, index)
