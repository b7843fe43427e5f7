"""The paths that one demand's packets take, as the model's routers stand."""

import heapq
from collections import Counter
from collections.abc import Callable

import numpy as np

from ..router.records import NONE
from ..router.source.agent import EMPTY
from .hop.baselines import cheapest_link
from .hop.steering import balanced_port
from .measurements import Path
from .scenario import Scenario
from .state import BALANCED, SPRAYED, State

MOST_ROUTES = 64
"""Spraying can take astronomically many paths, so only the commonest are listed."""
_MOST_STREAMS = 1024
"""So many of a demand's streams are followed, which gives each share within a few hundredths."""


def route_shares(scenario: Scenario, state: State) -> dict[Path, float]:
    """Return each path of the watched demand with its share of the packets, commonest first."""
    demand = state.demands[scenario.watched]
    source, destination = int(demand.source), int(demand.destination)
    if scenario.kind.method == SPRAYED:
        return _sprayed(state, source, destination)
    if scenario.kind.from_source:
        routes = source_routes(state, scenario.watched)
    else:
        follow = _balanced if scenario.kind.method == BALANCED else _cheapest
        streams = range(min(scenario.streams, _MOST_STREAMS))
        routes = [_walk(state, source, destination, follow(state, demand, s)) for s in streams]
    paths = Counter((source, *state.heads[links].tolist()) for links in routes if links)
    return {path: count / len(routes) for path, count in paths.most_common(MOST_ROUTES)}


def source_routes(state: State, demand_index: int) -> list[list[int]]:
    """Return the links of each route that a source-routed demand's flow has."""
    demand = state.demands[demand_index]
    if demand.flow == NONE:
        return []
    filled = state.routes[demand.flow][state.costs[demand.flow] != EMPTY]
    ends = int(demand.source), int(demand.destination)
    return [_walk(state, *ends, _given(state, ports.tolist())) for ports in filled]


NextLink = Callable[[int], int]
"""From the node that a packet has reached to its next link, or NONE."""


def _walk(state: State, node: int, destination: int, next_link: NextLink) -> list[int]:
    """Return the links of a packet's way, or none if it would not arrive."""
    links: list[int] = []
    while node != destination:
        link = next_link(node) if len(links) < state.settings[0].hop_limit else NONE
        if link == NONE or not state.links[link].up:
            return []
        links.append(link)
        node = int(state.heads[link])
    return links


def _given(state: State, ports: list[int]) -> NextLink:
    remaining = iter(ports)
    return lambda node: int(state.nodes[node].first_link) + next(remaining)


def _cheapest(state: State, demand: np.record, stream: int) -> NextLink:
    source, destination = int(demand["source"]), int(demand["destination"])
    return lambda node: cheapest_link(state, node, destination, source, stream)


def _balanced(state: State, demand: np.record, stream: int) -> NextLink:
    source, destination, detours = int(demand["source"]), int(demand["destination"]), 0

    def next_link(node: int) -> int:
        nonlocal detours
        port = balanced_port(state, node, destination, source, stream, detours)
        if port == NONE:
            return NONE
        detours += not state.hop.routes[node, destination].feasible >> port & 1
        return int(state.nodes[node].first_link) + port

    return next_link


def _sprayed(state: State, source: int, destination: int) -> dict[Path, float]:
    """Each router splits the packets evenly over its best links.

    A partial path is ranked by the share of its commonest ending, so paths come out in order.
    """
    onward: dict[int, list[int]] = {destination: []}
    odds = {destination: 1}
    """By node, 1 in so many of its packets take its commonest path."""
    unexplored = [source]
    while unexplored:
        node = unexplored[-1]
        if node not in onward:
            first, count = int(state.nodes[node].first_link), int(state.nodes[node].ports)
            costs = state.estimates[destination, first : first + count]
            best = np.flatnonzero(np.isfinite(costs) & (costs == costs.min(initial=np.inf)))
            onward[node] = state.heads[first + best].tolist()
            unexplored += [head for head in onward[node] if head not in odds]
        else:
            heads = onward[unexplored.pop()]
            odds.setdefault(node, len(heads) * min((odds[head] for head in heads), default=0))

    shares: dict[Path, float] = {}
    partial: list[tuple[int, int, int, Path]] = [(odds[source], -1, 1, (source,))]
    while partial and len(shares) < MOST_ROUTES:
        _, _, one_in, path = heapq.heappop(partial)
        if path[-1] == destination:
            shares[path] = 1 / one_in
        one_in *= len(onward[path[-1]])
        for head in onward[path[-1]]:
            heapq.heappush(partial, (one_in * odds[head], -len(path), one_in, (*path, head)))
    return shares
