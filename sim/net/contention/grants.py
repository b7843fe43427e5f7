"""The decisions of a real router's switch: which input is to send to which output next."""

from ....hdl.switch.frame_scheduler import EPOCH_BITS, TENURE_BITS
from ....hdl.switch.parameters import LONG_BEATS
from ...kernels import kernel
from ...router.records import NONE, Record
from ..instructions import lowest_bit
from ..state import State
from ..timing import (
    DECISION_PERIOD,
    GRANT_CYCLES,
    SETTLE_CYCLES,
)

_EPOCH = DECISION_PERIOD << EPOCH_BITS
_TENURE = _EPOCH << TENURE_BITS


@kernel
def queue_of(state: State, switch: Record, source: int, target: int) -> Record:
    return state.switch_queues[switch.first_queue + source * (switch.ports + 1) + target]


@kernel
def decide(state: State, switch: Record, now: int) -> None:
    """Grant the ports on offer: to long queues first, then to the input served longest ago."""
    inputs, outputs, connected = switch.asking & ~switch.granted, ~switch.promised, switch.connected
    while connected:
        source = lowest_bit(connected)
        connected &= connected - 1
        if _is_kept(state, switch, source, now):
            inputs &= ~(1 << source)
            outputs &= ~(1 << state.ports[switch.first_port + source].target)
    while inputs:
        best, best_source, best_target, untried = 0, NONE, NONE, inputs
        while untried:
            source = lowest_bit(untried)
            untried &= untried - 1
            port = state.ports[switch.first_port + source]
            targets = port.waiting & outputs & ~((switch.connected >> source & 1) << port.target)
            while targets:
                target = lowest_bit(targets)
                targets &= targets - 1
                queue = queue_of(state, switch, source, target)
                if state.packets[queue.first].at > now:
                    continue
                turn = port.granted_at << 5 | target - port.next_target - 1 & 31
                merit = (1 + (queue.beats >= LONG_BEATS) << 60) - turn
                if merit > best:
                    best, best_source, best_target = merit, source, target
        if not best:
            return
        port = state.ports[switch.first_port + best_source]
        port.next_target, port.granted_at = best_target, now + GRANT_CYCLES
        state.ports[switch.first_port + best_target].promised_at = port.granted_at
        switch.granted |= 1 << best_source
        switch.promised |= 1 << best_target
        inputs ^= 1 << best_source
        outputs ^= 1 << best_target


@kernel
def _is_kept(state: State, switch: Record, source: int, now: int) -> bool:
    """A connection's ports are not on offer if it is new, or its queue is long. Once an epoch they
    are all the same, if it has lasted long or an input that wants its output has sat idle."""
    port = state.ports[switch.first_port + source]
    if now < port.started_at + SETTLE_CYCLES:
        return True
    if queue_of(state, switch, source, port.target).beats + port.ends_at - now < LONG_BEATS:
        return False
    if now % _EPOCH:
        return True
    idle = switch.asking & ~switch.connected & ~switch.granted
    while idle:
        other = state.ports[switch.first_port + lowest_bit(idle)]
        idle &= idle - 1
        if other.waiting >> port.target & 1 and other.ends_at <= now - _EPOCH:
            return False
    return now // _TENURE - port.started_at // _TENURE < 2
