"""Each router's sweep over its destinations, of which the model makes a word's worth in a slot."""

from ....hdl.router.hop.rules import ROUND_TICKS
from ...balancer.learning import learn_round, move_buckets
from ...kernels import kernel
from ...router.hop.routes import (
    choose_route,
    needs_report,
    price_ports,
    renew_own_route,
    take_summary,
)
from ...router.records import Record
from ..instructions import lowest_bit
from ..links import draw
from ..state import State
from ..tables import table_of
from .advertisements import advertise
from .marks import CHANGED, REPORTED, REPRICED, ROUTINE, URGENT, WORD, heard_at, mark, tell, wake


@kernel
def run_sweeps(state: State) -> None:
    slot, words = state.run[0].slot, state.hop.marks.shape[2]
    word = slot % words
    for node in range(len(state.hop.routers)):
        router = state.hop.routers[node]
        if router.awake_until < slot:
            continue
        _choose_routes(state, node, word)
        if state.hop.marks[node, REPRICED, word]:
            _report(state, node, word)
        for port in range(router.ports):
            advertise(state, node, port, word)


@kernel
def _choose_routes(state: State, node: int, word: int) -> None:
    router, changed = state.hop.routers[node], state.hop.marks[node, CHANGED, word]
    state.hop.marks[node, CHANGED, word] = 0
    first, end = router.first_link, router.first_link + router.ports
    while changed:
        destination = word * WORD + lowest_bit(changed)
        changed &= changed - 1
        if destination >= len(state.nodes) or not state.hop.routes[node, destination].known:
            continue
        route, at = state.hop.routes[node, destination], heard_at(state, node, destination)
        heard = state.hop.heard[at : at + router.ports]
        if destination == node:
            urgent = renew_own_route(route, heard, router.up)
        else:
            urgent = choose_route(route, heard, state.hop.meters[first:end], router.up)
            if needs_report(route, _price(state, node, route, destination)):
                mark(state, node, REPRICED, destination)
            if urgent:
                # The ports were judged by the old distance and number, so look again.
                mark(state, node, CHANGED, destination)
            router.ageing |= not route.feasible
        if urgent:
            tell(state, node, -1, URGENT, destination)


@kernel
def _price(state: State, node: int, route: Record, destination: int) -> int:
    router, at = state.hop.routers[node], heard_at(state, node, destination)
    heard, meters = state.hop.heard[at : at + router.ports], state.hop.meters[router.first_link :]
    return price_ports(route, heard, meters, state.hop.costs)


@kernel
def _report(state: State, node: int, word: int) -> None:
    """Give the balancer the first destination of this word that needs it, if it is free."""
    router, marks, settings = state.hop.routers[node], state.hop.marks[node], state.settings[0]
    slot = state.run[0].slot
    now = slot * settings.slot_cycles
    wake(state, node)
    idle_pass = slot - router.found_in > marks.shape[1]
    if idle_pass and now >= router.round_ends_at:
        router.round_ends_at = now + (ROUND_TICKS << settings.tick_shift)
        for each in range(marks.shape[1]):
            marks[REPORTED, each] = 0
    waiting = marks[REPRICED, word] & ~marks[REPORTED, word]
    while waiting:
        bit = waiting & -waiting
        waiting ^= bit
        destination = word * WORD + lowest_bit(bit)
        route = state.hop.routes[node, min(destination, len(state.nodes) - 1)]
        if destination < len(state.nodes) and route.allowed:
            if now < router.balancer_free_at:
                router.found_in = slot
                return
            checksum = _price(state, node, route, destination)
            if needs_report(route, checksum):
                router.found_in, router.balancer_free_at = slot, now + router.report_cycles
                marks[REPORTED, word] |= bit
                _learn(state, node, destination, checksum)
                marks[REPRICED, word] ^= 0 if route.unsettled else bit
                return
        marks[REPRICED, word] ^= bit


@kernel
def _learn(state: State, node: int, destination: int, checksum: int) -> None:
    route, key = state.hop.routes[node, destination], state.tables.key
    key[0], used_before = destination, route.used
    buckets, restart = state.hop.buckets[node, destination], route.restart or not route.balanced
    costs = state.hop.costs[: state.hop.routers[node].ports]
    if state.settings[0].ranks_by_cost:
        best = 0
        for port in range(len(costs)):
            best = port if costs[port] < costs[best] else best
        summary = move_buckets(buckets, costs, costs[best], best, restart > 0, draw(state))
    else:
        rule, table = state.tables.rules[node], table_of(state, node)
        summary = learn_round(rule, table, key, buckets, costs, restart > 0, draw(state))
    cost, used, unsettled = summary
    tell(state, node, take_summary(route, checksum, cost, used, unsettled), ROUTINE, destination)
    if used != used_before:
        mark(state, node, CHANGED, destination)
