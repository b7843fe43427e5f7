"""A real router's switch in the model, where data waits in virtual output queues.

An input sends to one output at a time. The port that is free first idles until the other is, which
is why a busy switch carries less than its links could. A packet is put on its link as soon as its
turn is certain, so the times in a port's record may lie a little in the future.
"""

from ...kernels import kernel
from ...router.records import NONE, Record
from ..instructions import lowest_bit
from ..links import count_overflow, input_port
from ..packets import drop, push
from ..state import LINK_DOWN, QUEUE_FULL, State
from ..timing import DECISION_PERIOD, GRANT_CYCLES, NOTICE_CYCLES, SETTLE_CYCLES
from .connections import connect, dequeue, is_connected, is_reserved, queue_of, send
from .grants import decide


@kernel
def enter_switch(state: State, index: int, link_index: int, local_port: int) -> None:
    """Take a data packet that is for this link or, if the link is NONE, for this local port."""
    packet, settings = state.packets[index], state.settings[0]
    switch = state.switches[packet.node]
    source, target = input_port(state, packet), switch.links + local_port
    if link_index != NONE:
        target = link_index - switch.first_link
        if not state.links[link_index].up:
            drop(state, index, LINK_DOWN)
            return
    port, output = state.ports[switch.first_port + source], state.ports[switch.first_port + target]
    if not (port.waiting or output.beats):
        # Nothing competes for either port, so the scheduler's next decision is known now.
        decision = -(-packet.at // DECISION_PERIOD) * DECISION_PERIOD
        if not is_reserved(port, output, decision):
            follows = packet.at <= port.ends_at + SETTLE_CYCLES
            if not (follows and is_connected(state, switch, source, target)):
                connect(state, switch, source, target, decision)
            send(state, switch, source, index)
            return
    queue = queue_of(state, switch, source, target)
    if output.beats >= settings.queue_beats or port.stored + queue.beats > switch.room:
        if link_index != NONE:
            count_overflow(state.links[link_index], packet.at, settings.hello_cycles)
        drop(state, index, QUEUE_FULL)
        return
    push(state, queue, index)
    queue.beats += packet.beats
    port.stored += packet.beats
    output.beats += packet.beats
    port.waiting |= 1 << target
    if not switch.asking:
        run = state.run[0]
        state.busy_switches[run.busy_switches] = packet.node
        run.busy_switches += 1
    switch.asking |= 1 << source


@kernel
def run_switches(state: State) -> None:
    """Take this slot's decisions, in every switch in which a packet waits."""
    run, slot_cycles = state.run[0], state.settings[0].slot_cycles
    first = -(-run.slot * slot_cycles // DECISION_PERIOD) * DECISION_PERIOD
    end, still_busy = (run.slot + 1) * slot_cycles, 0
    for place in range(run.busy_switches):
        node = state.busy_switches[place]
        switch, now = state.switches[node], first
        while now < end and switch.asking:
            _continue_connections(state, switch, now)
            decide(state, switch, now)
            now += DECISION_PERIOD
        state.busy_switches[still_busy] = node
        still_busy += switch.asking != 0
    run.busy_switches = still_busy


@kernel
def _continue_connections(state: State, switch: Record, now: int) -> None:
    """Send the packets that follow on their connections before this decision could stop them."""
    inputs = switch.asking
    while inputs:
        source = lowest_bit(inputs)
        inputs &= inputs - 1
        port = state.ports[switch.first_port + source]
        while port.ends_at < now + GRANT_CYCLES + NOTICE_CYCLES and port.waiting >> port.target & 1:
            stored_at = state.packets[queue_of(state, switch, source, port.target).first].at
            if stored_at > port.ends_at + SETTLE_CYCLES:
                break
            if not is_connected(state, switch, source, port.target):
                break
            send(state, switch, source, dequeue(state, switch, source, port.target))
