"""The decisions of a real router's switch: which input is to send to which output next."""

from ....hdl.switch.frame_scheduler import EPOCH_BITS, TENURE_BITS
from ...kernels import kernel
from ...router.records import NONE, Record
from ..instructions import lowest_bit
from ..state import State
from ..timing import DECISION_PERIOD
from .connections import connect, dequeue, is_connected, is_reserved, queue_of, send

_EPOCH = DECISION_PERIOD << EPOCH_BITS
_TENURE = _EPOCH << TENURE_BITS


@kernel
def decide(state: State, switch: Record, now: int) -> None:
    """Grant the ports on offer: to long queues first, then to the input served longest ago."""
    inputs, outputs, asking = 0, -1, switch.asking
    while asking:
        source = lowest_bit(asking)
        asking &= asking - 1
        port = state.ports[switch.first_port + source]
        if _is_kept(state, switch, source, now):
            outputs &= ~(1 << port.target)
        elif now >= port.reserved_until:
            inputs |= 1 << source
    while inputs:
        best, best_source, best_target, untried = 0, NONE, NONE, inputs
        while untried:
            source = lowest_bit(untried)
            untried &= untried - 1
            merit, target = _best_request(state, switch, source, outputs, now)
            if merit > best:
                best, best_source, best_target = merit, source, target
            elif not merit:
                inputs ^= 1 << source
        if not best:
            return
        connect(state, switch, best_source, best_target, now)
        send(state, switch, best_source, dequeue(state, switch, best_source, best_target))
        inputs ^= 1 << best_source


@kernel
def _best_request(
    state: State, switch: Record, source: int, outputs: int, now: int
) -> tuple[int, int]:
    """Return the merit of the input's best request for one of these outputs, and that output."""
    port, best, best_target = state.ports[switch.first_port + source], 0, NONE
    targets = port.waiting & outputs
    if port.ends_at > now and is_connected(state, switch, source, port.target):
        targets &= ~(1 << port.target)
    while targets:
        target = lowest_bit(targets)
        targets &= targets - 1
        if is_reserved(port, state.ports[switch.first_port + target], now):
            continue
        queue = queue_of(state, switch, source, target)
        turn = port.granted_at << 5 | target - port.target - 1 & 31
        merit = (1 + (queue.beats >= switch.long_beats) << 60) - turn
        if merit > best and state.packets[queue.first].at <= now:
            best, best_target = merit, target
    return best, best_target


@kernel
def _is_kept(state: State, switch: Record, source: int, now: int) -> bool:
    """Return whether the input has a connection with a long queue, whose ports are not on offer.

    Once an epoch they are offered all the same, if the connection has lasted long or an input that
    wants its output has sat idle.
    """
    port = state.ports[switch.first_port + source]
    if not (port.waiting >> port.target & 1 and is_connected(state, switch, source, port.target)):
        return False
    left = queue_of(state, switch, source, port.target).beats + port.ends_at - now
    if port.ends_at <= now or left < switch.long_beats:
        return False
    if now % _EPOCH:
        return True
    others = switch.asking
    while others:
        other = state.ports[switch.first_port + lowest_bit(others)]
        others &= others - 1
        if other.waiting >> port.target & 1 and other.ends_at <= now - _EPOCH:
            return False
    return now // _TENURE - port.started_at // _TENURE < 2
