"""The model engine: runs the kernels between events, and collects the measurements."""

import numpy as np

from ..kernels import Integers, runner
from ..study.progress import Progress, silent
from ..topology.network import Network, Reals
from .hop.periods import sense_carrier
from .hop.slots import advance_by_hop
from .measurements import Measurements, Totals
from .packets import DUMB
from .pool import with_more_packets
from .routes import route_shares
from .scenario import Event, Scenario
from .setup import first_state_of
from .source.contended_slots import advance_contended
from .source.slots import advance
from .state import BALANCED, CAUSES, FINE_BITS, FROM_SOURCE, Offers, State

_CONTROL_COUNTS = {
    FROM_SOURCE: ("smart_sent", "smart_lost", "acks_received", "acks_lost"),
    BALANCED: ("advertisements_sent", "advertisements_lost"),
}


def simulate(
    scenario: Scenario, progress: Progress = silent, compiled: bool = True
) -> Measurements:
    state = first_state_of(scenario)
    from_source = advance_contended if scenario.timing.contended else advance
    step = runner(from_source if scenario.kind.from_source else advance_by_hop, compiled)
    samples, aftermaths = [Totals(0, 0, 0, 0, 0)], {}
    ends = {end: start for start, end in scenario.event_spans}
    warm = _tallies(scenario, state)
    for end, offers in scenario.offers():
        progress(f"Simulating {scenario.routing} routing", int(state.run[0].slot), scenario.slots)
        _apply_events(scenario, state)
        used = step(state, end, offers)
        while state.run[0].slot < end:
            state = with_more_packets(state)
            used += step(state, end, Offers(*(column[used:] for column in offers)))
        if end == scenario.sample_slots[len(samples)]:
            samples.append(Totals(*(int(state.demands[name].sum()) for name in Totals._fields)))
        if end == scenario.warm_up:
            warm = _tallies(scenario, state)
        if end in ends:
            aftermaths[ends[end]] = _aftermath(state, ends[end] * scenario.slot_cycles)

    counted = _CONTROL_COUNTS.get(scenario.kind.method, ())
    return Measurements(
        samples=samples,
        in_flight=_in_flight(state),
        drops=dict(zip(CAUSES, state.drops.tolist(), strict=True)),
        control={name: int(state.run[0][name]) for name in counted},
        packet_hops=int(state.run[0].hops),
        aftermaths=aftermaths,
        routes=route_shares(scenario, state),
        **{name: tally - warm[name] for name, tally in _tallies(scenario, state).items()},
    )


def _estimates(scenario: Scenario, known: Network) -> Reals:
    """Return a baseline's table in cycles, by destination and by the model's link."""
    assert scenario.kind.estimator
    tail, head = scenario.network.arcs[scenario.port_arcs].T
    crossing = scenario.timing.idle_crossing / scenario.slot_cycles
    return scenario.kind.estimator(known, tail, head, crossing) * scenario.slot_cycles


def _apply_events(scenario: Scenario, state: State) -> None:
    slot = int(state.run[0].slot)
    if len(state.estimates) and slot == 0:
        state.estimates[:] = _estimates(scenario, scenario.network)
    for event in scenario.events:
        if event.slot == slot:
            _apply(scenario, state, event)
    heard = slot - scenario.recompute_slots
    if scenario.kind.recomputes and any(e.slot == heard for e in scenario.events):
        state.estimates[:] = _estimates(scenario, scenario.network_at(heard))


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
        if scenario.kind.method == BALANCED:
            sense_carrier(state, int(index))
        elif scenario.kind.from_source:
            node = state.nodes[link.tail]
            port = np.int64(1) << index - node.first_link
            node.link_up = node.link_up | port if link.up else node.link_up & ~port
        elif not scenario.kind.recomputes and event.kind in ("fail", "restore"):
            # A node knows its own links at once. One that returns starts afresh.
            fresh = _estimates(scenario, scenario.network)[:, index] if link.up else np.inf
            state.estimates[:, index] = fresh


def _tallies(scenario: Scenario, state: State) -> dict[str, Integers]:
    links = state.links[np.argsort(scenario.port_arcs)]
    return {
        "delay_counts": state.delay_counts.copy(),
        "demand_totals": np.column_stack([state.demands[name] for name in Totals._fields]),
        "data_cycles": (links["busy_time"] - links["control_busy_time"]) >> FINE_BITS,
        "control_cycles": links["control_busy_time"] >> FINE_BITS,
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
