"""The source agent's rules. Times are in cycles.

A flow is a `FLOW` record and a cost for each of its ROUTE_SLOTS routes. For the data packet at
the head of the local queue the agent calls `notice_timeout` and `take_route`; then `probes` if
there was a route, or `wait_for_route` if not. If the route's first link is down, it calls
`lose_route` and begins again. An acknowledgment goes to `refresh` if it is guided, and otherwise to
`offer_route`.
"""

from ....hdl.router.rules import (
    ALERT_ACKS,
    ALERT_PERIOD,
    BRIEF_SHIFT,
    CHECK_SHIFT,
    MARGIN_SHIFT,
    PATIENCE_SHIFT,
    QUIET_PERIOD,
    RETRY_SHIFT,
    ROUTE_SLOTS,
    SIMILAR_SHIFT,
)
from ...kernels import Integers, kernel
from ..records import NONE, Record, record_type

EMPTY = 0
"""The cost of a slot with no route."""
FLOW = record_type(
    "turn guided_turn guided_slot guided_at alert exploring since_probe restarted given_up"
)
"""`guided_slot` is NONE unless a guided packet is out. `alert` counts acknowledgments down.
`exploring` is set by a smart packet that goes with data, and cleared by any new route.
Without a route, `guided_at` is when the flow started or, once it has given up, when it last asked.
"""
LONG_AGO = -(2**62)


@kernel
def start_flow(flow: Record, costs: Integers, now: int) -> None:
    flow.turn = flow.guided_turn = flow.exploring = flow.since_probe = 0
    flow.restarted = flow.given_up = 0
    flow.guided_slot, flow.guided_at, flow.alert = NONE, now, ALERT_ACKS
    for slot in range(ROUTE_SLOTS):
        costs[slot] = EMPTY


@kernel
def notice_timeout(flow: Record, costs: Integers, now: int, timeout: int) -> None:
    """A flow's routes share most of their links, so when one is dead the flow starts afresh."""
    if flow.guided_slot != NONE and now - flow.guided_at >= timeout:
        start_flow(flow, costs, now)
        flow.restarted = 1


@kernel
def take_route(flow: Record, costs: Integers) -> int:
    """The slot for a data packet, or NONE."""
    slot = _next_filled(costs, flow.turn)
    if slot != NONE:
        flow.turn = slot
    return slot


@kernel
def probes(flow: Record, costs: Integers, now: int, timeout: int) -> tuple[bool, int]:
    """With a data packet: whether a smart packet goes, and the slot for a guided one, or NONE."""
    flow.since_probe = (flow.since_probe + 1) % QUIET_PERIOD
    due = flow.since_probe == 0
    waits = flow.exploring and flow.since_probe % ALERT_PERIOD
    smart = due or (flow.alert > 0 and not waits)
    if smart:
        flow.exploring = 1
    unchecked = now - flow.guided_at >= timeout << CHECK_SHIFT
    if flow.guided_slot != NONE or not (due or unchecked):
        return smart, NONE
    flow.guided_slot = flow.guided_turn = _next_filled(costs, flow.guided_turn)
    flow.guided_at = now
    return smart, flow.guided_slot


@kernel
def lose_route(flow: Record, costs: Integers, slot: int, now: int) -> None:
    """Forget a slot's route because its first link is down. The packet then takes another.

    The flow explores eagerly for a replacement, and starts afresh if it has no other route.
    """
    _empty(flow, costs, slot)
    flow.alert, flow.exploring = ALERT_ACKS, 0
    if _next_filled(costs, slot) == NONE:
        start_flow(flow, costs, now)
        flow.restarted = 1


@kernel
def wait_for_route(node: Record, flow: Record, now: int, timeout: int) -> bool:
    """For a packet with no route: whether a smart packet goes now.

    The packet is dropped if `flow.given_up`, and otherwise stays at the head of the queue.
    `node.held_since` is NONE when a packet gets there, and `node.gave_up_at` starts LONG_AGO.
    """
    if flow.given_up:
        ask = now - flow.guided_at >= timeout >> BRIEF_SHIFT
        if ask:
            flow.guided_at = now
        return ask
    ask = node.held_since == NONE or now - node.asked_at >= timeout >> RETRY_SHIFT
    if node.held_since == NONE:
        node.held_since = now
    if ask:
        node.asked_at = now
    if now >= _end_of_patience(node, flow, timeout):
        flow.given_up = 1
        if now > node.held_since:
            node.gave_up_at = now
    return ask


@kernel
def next_look(node: Record, flow: Record, timeout: int) -> int:
    """Until then, `wait_for_route` would do nothing for the packet that it has just held."""
    return min(node.asked_at + (timeout >> RETRY_SHIFT), _end_of_patience(node, flow, timeout))


@kernel
def _end_of_patience(node: Record, flow: Record, timeout: int) -> int:
    patience = min(timeout, node.held_since - node.gave_up_at >> PATIENCE_SHIFT)
    end = node.held_since + patience * (patience >= timeout >> BRIEF_SHIFT)
    return min(end, flow.guided_at + (timeout >> BRIEF_SHIFT)) if flow.restarted else end


@kernel
def refresh(flow: Record, costs: Integers, slot: int, cost: int) -> None:
    if flow.guided_slot == slot:
        costs[slot], flow.guided_slot = cost, NONE


@kernel
def offer_route(flow: Record, costs: Integers, cost: int) -> int:
    """The slot in which to keep a newly acknowledged route, or NONE.

    Routes are never compared, but one whose cost equals a slot's is taken to be `known`. Costs
    repeat only where queues are empty, so a calm flow keeps few routes, which are soon all
    remeasured, and a congested one fills its slots, and so moves an eighth of its data at a time.
    """
    dearest, empty, known = 0, NONE, False
    for slot in range(ROUTE_SLOTS):
        if costs[slot] == EMPTY:
            empty = slot
        elif costs[slot] > costs[dearest]:
            dearest = slot
        known = known or costs[slot] == cost
    worst = costs[dearest]
    similar = abs(cost - worst) <= worst >> SIMILAR_SHIFT

    if _beats(cost, worst):
        _empty(flow, costs, dearest)
        chosen = NONE if known and similar else dearest
    else:
        chosen = empty if worst == EMPTY or (similar and not known) else NONE

    if flow.alert:
        # Early routes are random walks, and a small flow would take long to replace them singly.
        for slot in range(ROUTE_SLOTS):
            if _beats(cost, costs[slot]):
                _empty(flow, costs, slot)
        flow.alert -= 1
    flow.exploring = flow.given_up = 0
    if chosen != NONE:
        costs[chosen] = cost
    return chosen


@kernel
def _beats(cost: int, other: int) -> bool:
    return cost < other - (other >> MARGIN_SHIFT)


@kernel
def _empty(flow: Record, costs: Integers, slot: int) -> None:
    """A guided packet that is out on this slot's route no longer counts."""
    costs[slot] = EMPTY
    if flow.guided_slot == slot:
        flow.guided_slot = NONE


@kernel
def _next_filled(costs: Integers, after: int) -> int:
    for step in range(1, ROUTE_SLOTS + 1):
        slot = (after + step) % ROUTE_SLOTS
        if costs[slot] != EMPTY:
            return slot
    return NONE
