"""A real router's switch in the model: the frame scheduler's rules, a decision at a time.

An input sends to one output at once. A grant reserves both, stops what holds either at the end of
its packet, and starts when both are free. The one that is free first idles meanwhile, which is why
a busy switch carries less than its links could. Times are those at which a read starts or ends.
"""

from ...kernels import kernel
from ...router.records import NONE, Record
from ...router.source.transit import count_drop
from ..instructions import lowest_bit
from ..links import follow_route, input_port, launch
from ..packets import deliver, drop, pop, push
from ..state import FINE_BITS, LINK_DOWN, QUEUE_FULL, State
from ..timing import (
    CHANGE_GAP,
    DECISION_PERIOD,
    OUTPUT_ROOM,
    READ_CYCLES,
    RESUME_CYCLES,
    SETTLE_CYCLES,
)
from .grants import decide, queue_of
from .outputs import send_control


@kernel
def enter_switch(state: State, index: int) -> None:
    """A data packet is stored whole, in its input's queue for its output."""
    packet, settings = state.packets[index], state.settings[0]
    switch, link_index = state.switches[packet.node], follow_route(state, index)
    source, target = input_port(state, packet), switch.ports
    if link_index != NONE:
        target = link_index - switch.first_link
        if not state.links[link_index].up:
            drop(state, index, LINK_DOWN)
            return
    output = state.ports[switch.first_port + target]
    if output.beats >= settings.queue_beats:
        if link_index != NONE:
            count_drop(state.links[link_index], packet.at, settings.hello_cycles)
        drop(state, index, QUEUE_FULL)
        return
    queue = queue_of(state, switch, source, target)
    push(state, queue, index)
    queue.beats += packet.beats
    output.beats += packet.beats
    state.ports[switch.first_port + source].waiting |= 1 << target
    if not switch.asking:
        run = state.run[0]
        state.busy_switches[run.busy_switches] = packet.node
        run.busy_switches += 1
        switch.decides_at = packet.at
    switch.decides_at = min(switch.decides_at, packet.at)
    switch.asking |= 1 << source


@kernel
def run_switches(state: State) -> None:
    """Take this slot's decisions, in every switch in which a packet waits."""
    run, slot_cycles = state.run[0], state.settings[0].slot_cycles
    start, end, still_busy = run.slot * slot_cycles, (run.slot + 1) * slot_cycles, 0
    for place in range(run.busy_switches):
        node = state.busy_switches[place]
        switch = state.switches[node]
        now = -(-max(start, switch.decides_at) // DECISION_PERIOD) * DECISION_PERIOD
        while now < end and switch.asking:
            _end_packets(state, switch, now)
            _start_connections(state, switch)
            decide(state, switch, now)
            _start_connections(state, switch)
            now += DECISION_PERIOD
        state.busy_switches[still_busy] = node
        still_busy += switch.asking != 0
    run.busy_switches = still_busy


@kernel
def _end_packets(state: State, switch: Record, now: int) -> None:
    """After each packet a connection sends its next, unless it has none or is in a grant's way."""
    inputs = switch.connected
    while inputs:
        source = lowest_bit(inputs)
        inputs &= inputs - 1
        port = state.ports[switch.first_port + source]
        output = state.ports[switch.first_port + port.target]
        queue = queue_of(state, switch, source, port.target)
        while port.ends_at <= now:
            follows = queue.length and state.packets[queue.first].at <= port.ends_at + SETTLE_CYCLES
            if not follows or port.resumed or _is_stopped(switch, source, port, output):
                switch.connected ^= 1 << source
                switch.fed ^= 1 << port.target
                output.free_at = port.ends_at
                break
            _send(state, switch, source, port.ends_at)


@kernel
def _is_stopped(switch: Record, source: int, port: Record, output: Record) -> bool:
    if switch.granted >> source & 1 and port.granted_at <= port.ends_at:
        return True
    return switch.promised >> port.target & 1 > 0 and output.promised_at <= port.ends_at


@kernel
def _start_connections(state: State, switch: Record) -> None:
    inputs = switch.granted & ~switch.connected
    while inputs:
        source = lowest_bit(inputs)
        inputs &= inputs - 1
        port = state.ports[switch.first_port + source]
        target = port.next_target
        if not switch.fed >> target & 1:
            free_at = max(port.ends_at, state.ports[switch.first_port + target].free_at)
            port.target, port.started_at = target, max(port.granted_at, free_at + CHANGE_GAP)
            switch.granted ^= 1 << source
            switch.promised ^= 1 << target
            switch.connected |= 1 << source
            switch.fed |= 1 << target
            _send(state, switch, source, port.started_at)


@kernel
def _send(state: State, switch: Record, source: int, now: int) -> None:
    """Read the next packet of an input's connection."""
    port = state.ports[switch.first_port + source]
    queue = queue_of(state, switch, source, port.target)
    index = pop(state, queue)
    packet = state.packets[index]
    queue.beats -= packet.beats
    state.ports[switch.first_port + port.target].beats -= packet.beats
    if not queue.length:
        port.waiting ^= 1 << port.target
        if not port.waiting:
            switch.asking ^= 1 << source
    port.ends_at, port.resumed, packet.at = now + packet.beats, 0, now + READ_CYCLES
    if port.target == switch.ports:
        packet.at += packet.beats
        deliver(state, index)
        return
    link_index = switch.first_link + port.target
    send_control(state, link_index, packet.at)
    # If control packets fill the output's FIFO, the input lets go in mid-packet,
    # and then needs a grant for the rest of it, and another for what follows.
    port.resumed = (state.links[link_index].free_at >> FINE_BITS) - packet.at > OUTPUT_ROOM
    time = packet.beats + RESUME_CYCLES * port.resumed
    launch(state, index, link_index, time << FINE_BITS, state.settings[0].crossing)
    if port.resumed:
        port.ends_at = (state.links[link_index].free_at >> FINE_BITS) - READ_CYCLES
