"""The model engine: runs the kernels between events, and collects the measurements."""

import numpy as np

from ..kernels import Integers, runner
from ..router.records import NONE
from ..router.source.agent import EMPTY
from ..study.progress import Progress, silent
from .contention.slots import advance_contended
from .estimates import estimates_for
from .measurements import Measurements, Totals
from .packets import DUMB
from .pool import with_more_packets
from .scenario import Event, Scenario
from .setup import first_state_of
from .slots import advance
from .state import CAUSES, State

_CONTROL_COUNTS = ("smart_sent", "smart_lost", "acks_received", "acks_lost")


def simulate(
    scenario: Scenario, progress: Progress = silent, compiled: bool = True
) -> Measurements:
    state = first_state_of(scenario)
    step = runner(advance_contended if scenario.timing.contended else advance, compiled)
    samples, aftermaths = [Totals(0, 0, 0, 0, 0)], {}
    ends = {end: start for start, end in scenario.event_spans}
    warm = _tallies(scenario, state)
    for end, slots, demands in scenario.offers():
        progress(f"Simulating {scenario.routing} routing", int(state.run[0].slot), scenario.slots)
        _apply_events(scenario, state)
        used = step(state, end, slots, demands)
        while state.run[0].slot < end:
            state = with_more_packets(state)
            used += step(state, end, slots[used:], demands[used:])
        if end == scenario.sample_slots[len(samples)]:
            samples.append(Totals(*(int(state.demands[name].sum()) for name in Totals._fields)))
        if end == scenario.warm_up:
            warm = _tallies(scenario, state)
        if end in ends:
            aftermaths[ends[end]] = _aftermath(state, ends[end] * scenario.slot_cycles)

    source, heads = int(state.demands[scenario.watched].source), state.links["head"]
    return Measurements(
        samples=samples,
        in_flight=_in_flight(state),
        drops=dict(zip(CAUSES, state.drops.tolist(), strict=True)),
        control={name: int(state.run[0][name]) for name in _CONTROL_COUNTS},
        packet_hops=int(state.run[0].hops),
        aftermaths=aftermaths,
        routes=[(source, *heads[links].tolist()) for links in routes_of(state, scenario.watched)],
        **{name: tally - warm[name] for name, tally in _tallies(scenario, state).items()},
    )


def routes_of(state: State, demand_index: int) -> list[list[int]]:
    """The links of each filled slot, or else of the way that the estimates now lead."""
    demand = state.demands[demand_index]
    if demand.flow != NONE:
        filled = state.routes[demand.flow][state.costs[demand.flow] != EMPTY]
        return [_walk(state, demand_index, ports) for ports in filled]
    route = _walk(state, demand_index, None) if len(state.estimates) else []
    return [route] if route else []


def _walk(state: State, demand_index: int, ports: Integers | None) -> list[int]:
    demand = state.demands[demand_index]
    node, links = demand.source, list[int]()
    while node != demand.destination:
        first, count = int(state.nodes[node].first_link), state.nodes[node].ports
        if ports is not None:
            links.append(first + int(ports[len(links)]))
        else:
            costs = state.estimates[demand.destination, first : first + count]
            if np.isinf(costs.min()) or len(links) == len(state.nodes):
                return []
            links.append(first + int(costs.argmin()))
        node = state.links[links[-1]].head
    return links


def _apply_events(scenario: Scenario, state: State) -> None:
    slot = int(state.run[0].slot)
    if len(state.estimates) and slot == 0:
        state.estimates[:] = estimates_for(scenario, scenario.network)
    for event in scenario.events:
        if event.slot == slot:
            _apply(scenario, state, event)
    heard = slot - scenario.recompute_slots
    if scenario.routing in ("shortest", "ecmp") and any(e.slot == heard for e in scenario.events):
        state.estimates[:] = estimates_for(scenario, scenario.network_at(heard))


def _apply(scenario: Scenario, state: State, event: Event) -> None:
    for index in np.flatnonzero(scenario.port_arcs // 2 == event.link):
        link = state.links[index]
        if event.kind == "fail":
            link.up = 0
        elif event.kind == "slow":
            link.delay = scenario.slowed_cycles(event)
        elif event.kind == "lose":
            link.lossy = round(event.amount * 2**32)
        else:
            link.up, link.delay, link.lossy = 1, scenario.delay_cycles[event.link], 0
        if len(state.tables.rules):
            node = state.nodes[link.tail]
            port = np.int64(1) << index - node.first_link
            node.link_up = node.link_up | port if link.up else node.link_up & ~port
        elif scenario.routing == "q-routing" and event.kind in ("fail", "restore"):
            # A node knows its own links at once. One that returns starts afresh.
            fresh = estimates_for(scenario, scenario.network)[:, index] if link.up else np.inf
            state.estimates[:, index] = fresh


def _tallies(scenario: Scenario, state: State) -> dict[str, Integers]:
    by_arc = np.argsort(scenario.port_arcs)
    return {
        "delay_counts": state.delay_counts.copy(),
        "demand_totals": np.column_stack([state.demands[name] for name in Totals._fields]),
        "data_sent": state.links["data_sent"][by_arc],
        "control_sent": state.links["control_sent"][by_arc],
    }


def _aftermath(state: State, since: int) -> Integers:
    hit = np.flatnonzero(state.demands["lost_at"] >= since)
    return np.column_stack([hit, state.demands["lost_at"][hit], state.demands["delivered_at"][hit]])


def _in_flight(state: State) -> int:
    """By walking every list, so that a packet that has slipped out of them all is missed."""
    kinds, following = state.packets["kind"].tolist(), state.following.tolist()
    count = int(state.nodes["waiting"].sum())
    for lists in (state.wheel, state.queues, state.switch_queues):
        for index, _, length, _ in lists[lists["length"] > 0].tolist():
            for _ in range(length):
                count += kinds[index] == DUMB
                index = following[index]
    return count
