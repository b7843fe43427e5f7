"""How fast a source-routed flow finds the best route with no queues, and finds another later."""

from dataclasses import dataclass, replace

import numpy as np

from ...hdl.parameters import ParameterError
from ...hdl.router.rules import HOP_CYCLES, QUIET_PERIOD
from ..kernels import Integers, kernel, runner
from ..router.records import NONE
from ..topology.network import Demands, Network, Reals
from .parameters import NetParameters
from .plan import plan
from .routes import source_routes
from .routings import ROUTINGS
from .scenario import Scenario
from .setup import first_state_of
from .source.sizes import shifts
from .source.slots import advance
from .state import Offers, State

_SPOILING = 10
_HOP_LIMIT = 64
_SLOT_CYCLES = 1 << 24
"""So long that every link takes one slot, whatever its cost, and few slots are idle."""
_TIMEOUT_SLOTS = 4096
_LEAST_COST = 2 * HOP_CYCLES


@dataclass(frozen=True)
class Convergence:
    """The mean cost of a flow's routes over the best, by the number of smart packets sent."""

    learning: dict[int, float]
    relearning: dict[int, float]
    """Counted from when the middle link of the best path became ten times dearer."""
    unrouted: int
    """Samples left out of the means because the flow had no route."""


@kernel
def _probe(state: State, smart_packets: int, offers: Offers) -> None:
    """Until so many smart packets, guided ones included, have gone. Each is answered or lost
    before the next data packet, and the data packets that would bring none are skipped."""
    run, idle = state.run[0], True
    while run.smart_sent < smart_packets or not idle:
        offers.slot[0] = run.slot if idle else NONE
        if idle and not state.flows[0].alert:
            state.flows[0].since_probe = QUIET_PERIOD - 1
        advance(state, run.slot + 1, offers)
        idle = run.free_packets == len(state.packets) and not run.busy_nodes


def converge(
    network: Network,
    costs: Reals,
    pairs: int,
    routing: str = "source",
    learning: tuple[int, ...] = (50, 300),
    relearning: tuple[int, ...] = (50, 100),
) -> Convergence:
    """Over random connected pairs, each in a new network. `costs` has one for each link."""
    if routing not in ROUTINGS or not ROUTINGS[routing].from_source:
        raise ParameterError(
            f"The routing is {routing!r}, which has no smart packets; give source or paper."
        )
    sizes = NetParameters(
        routing=routing, router_timing="ideal", hop_limit=_HOP_LIMIT, destinations=1, entries=1
    )
    scenario = plan(network, sizes)
    random = np.random.default_rng(scenario.seed)
    cycles = np.rint(costs * _LEAST_COST / costs.min()).astype(np.int64)
    linked = np.flatnonzero(network.degrees)
    ratios = []
    for pair in range(pairs):
        source = random.choice(linked)
        others = np.flatnonzero(network.components == network.components[source])
        target = random.choice(others[others != source])
        alone = replace(
            network, demands=Demands(np.array([source]), np.array([target]), np.ones(1))
        )
        trial = replace(scenario, network=alone, seed=scenario.seed + pair)
        ratios.append(_one_pair(trial, cycles.copy(), learning, relearning))
    means = np.nanmean(ratios, axis=0).tolist()
    return Convergence(
        dict(zip(learning, means, strict=False)),
        dict(zip(relearning, means[len(learning) :], strict=True)),
        int(np.isnan(ratios).sum()),
    )


def _one_pair(scenario: Scenario, cycles: Integers, *phases: tuple[int, ...]) -> list[float]:
    state, ratios = first_state_of(scenario), []
    settings, links = state.settings[0], scenario.port_arcs // 2
    settings.slot_cycles, settings.timeout_cycles = _SLOT_CYCLES, _TIMEOUT_SLOTS * _SLOT_CYCLES
    settings.smart_interval = 0
    settings.tick_shift, settings.reward_shift = shifts(_SPOILING * cycles.max(), np.median(cycles))
    state.links["data_time"] = state.links["control_time"] = 0
    for counts in phases:
        state.links["delay"] = cycles[links] - HOP_CYCLES
        best, before = _best_links(scenario.network, cycles), state.run[0].smart_sent
        for count in counts:
            runner(_probe, True)(state, before + count, Offers(*np.zeros((3, 1), np.int64)))
            found = [cycles[links[route]].sum() for route in source_routes(state, 0)]
            ratios.append(np.mean(found) / cycles[best].sum() if found else np.nan)
        cycles[best[len(best) // 2]] *= _SPOILING
    return ratios


def _best_links(network: Network, cycles: Integers) -> list[int]:
    from scipy.sparse.csgraph import dijkstra

    source, node = network.demands.source[0], network.demands.target[0]
    _, before = dijkstra(
        network.matrix(cycles.astype(float)), indices=source, return_predecessors=True
    )
    path = []
    while node != source:
        ends = sorted((node, before[node]))
        path.append(int((network.links == ends).all(axis=1).argmax()))
        node = before[node]
    return path[::-1]
