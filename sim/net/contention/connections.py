"""The connections of a real router's switch. Times are those at which a read starts or ends."""

from ...kernels import kernel
from ...router.records import NONE, Record
from ..links import launch
from ..packets import deliver, pop
from ..state import FINE_BITS, State
from ..timing import (
    CHANGE_GAP,
    GRANT_CYCLES,
    NOTICE_CYCLES,
    OUTPUT_ROOM,
    READ_CYCLES,
    RESUME_CYCLES,
    SETTLE_CYCLES,
)
from .outputs import send_control


@kernel
def queue_of(state: State, switch: Record, source: int, target: int) -> Record:
    return state.switch_queues[switch.first_queue + source * switch.ports + target]


@kernel
def is_connected(state: State, switch: Record, source: int, target: int) -> bool:
    """Return whether this input and this output are still each other's latest partners."""
    output = state.ports[switch.first_port + target]
    return state.ports[switch.first_port + source].target == target and output.source == source


@kernel
def is_reserved(port: Record, output: Record, now: int) -> bool:
    """Return whether either port belongs to a packet that has yet to start, or has only just."""
    return now < max(port.reserved_until, output.promised_until)


@kernel
def connect(state: State, switch: Record, source: int, target: int, now: int) -> None:
    """Grant a connection in the decision at `now`. It starts once both of its ports are free."""
    port, output = state.ports[switch.first_port + source], state.ports[switch.first_port + target]
    granted_at = now + GRANT_CYCLES
    _warn(state, switch, source, port.target, granted_at)
    if output.source != NONE:
        _warn(state, switch, output.source, target, granted_at)
    start = max(granted_at, port.ends_at + port.input_gap, output.free_at + output.output_gap)
    port.target, output.source = target, source
    port.granted_at, port.started_at, port.ends_at = now, start, start
    port.reserved_until = output.promised_until = start + SETTLE_CYCLES


@kernel
def _warn(state: State, switch: Record, source: int, target: int, granted_at: int) -> None:
    """A connection that hears of a grant in good time hands over both of its ports with no gap."""
    port = state.ports[switch.first_port + source]
    if granted_at + NOTICE_CYCLES <= port.ends_at and is_connected(state, switch, source, target):
        port.input_gap = state.ports[switch.first_port + target].output_gap = 0


@kernel
def dequeue(state: State, switch: Record, source: int, target: int) -> int:
    """Remove and return the first packet of a virtual output queue."""
    port, queue = state.ports[switch.first_port + source], queue_of(state, switch, source, target)
    index = pop(state, queue)
    beats = state.packets[index].beats
    queue.beats -= beats
    port.stored -= beats
    state.ports[switch.first_port + target].beats -= beats
    if not queue.length:
        port.waiting ^= 1 << target
        if not port.waiting:
            switch.asking ^= 1 << source
    return index


@kernel
def send(state: State, switch: Record, source: int, index: int) -> None:
    """Read a packet onto an input's connection, right after what the connection has sent."""
    port, packet = state.ports[switch.first_port + source], state.packets[index]
    output = state.ports[switch.first_port + port.target]
    # A packet that is sent ahead of its time must not have others sent ahead behind it.
    port.reserved_until = max(port.reserved_until, port.ends_at - NOTICE_CYCLES - GRANT_CYCLES)
    output.promised_until = port.reserved_until
    packet.at = port.ends_at + READ_CYCLES
    port.ends_at += packet.beats
    if port.target >= switch.links:
        packet.at += packet.beats
        deliver(state, index)
    else:
        _send_on_link(state, port, output, switch.first_link + port.target, index)
    output.free_at = port.ends_at
    port.input_gap = output.output_gap = CHANGE_GAP


@kernel
def _send_on_link(state: State, port: Record, output: Record, link_index: int, index: int) -> None:
    """Control packets go first, and the data backs up behind them.

    The output's FIFO hides a few beats of that, and then the input pauses. If it pauses for long,
    it leaves in mid-packet, and needs a new grant for the rest and another for what follows.
    """
    packet, link, settings = state.packets[index], state.links[link_index], state.settings[0]
    if link.busy:
        send_control(state, link_index, packet.at)
    backed_up, cycles = (link.free_at >> FINE_BITS) - packet.at, packet.beats
    port.ends_at += max(0, backed_up - OUTPUT_ROOM)
    if backed_up > settings.stall_beats:
        cycles += RESUME_CYCLES
        port.ends_at += OUTPUT_ROOM + RESUME_CYCLES
        output.source = NONE
    crossing = settings.crossing + state.switches[link.head].lookup
    launch(state, index, link_index, cycles << FINE_BITS, crossing)
