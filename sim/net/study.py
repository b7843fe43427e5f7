"""A routing study: one run, or a search for the load that a routing can carry."""

from dataclasses import replace
from pkgutil import resolve_name

from ..study.progress import Progress, silent
from ..topology.bounds import max_concurrent_flow, shortest_path_scale
from ..topology.network import Network
from .capacity import find_capacity
from .measurements import Engine
from .parameters import ENGINES, USUAL_LOAD, NetParameters
from .plan import plan
from .result import NetResult, summarize
from .routings import ROUTINGS


def study(network: Network, parameters: NetParameters, progress: Progress = silent) -> NetResult:
    engine: Engine = resolve_name(ENGINES[parameters.engine])

    def run(load: float, repeat: int = 0) -> NetResult:
        scenario = plan(network, parameters, load)
        # A repeat has a seed that no user can give, so that studies of different seeds share none.
        scenario = replace(scenario, seed=scenario.seed + (repeat << 32))
        return summarize(scenario, load, engine(scenario, progress))

    if not parameters.capacity:
        return run(parameters.load or USUAL_LOAD)
    # Planning refuses what cannot be run, before the bound takes its time.
    plan(network, parameters)
    bound = max_concurrent_flow(network) / shortest_path_scale(network)
    return find_capacity(run, bound, ROUTINGS[parameters.routing].recomputes)
