"""A routing study: one run, or a search for the load that a routing can carry."""

from dataclasses import replace
from pkgutil import resolve_name

from ...hdl.parameters import ParameterError
from ..study.progress import Progress, silent
from ..topology.bounds import max_concurrent_flow, shortest_path_scale
from ..topology.network import Network
from .measurements import Engine, Totals
from .parameters import ENGINES, USUAL_LOAD, NetParameters
from .plan import plan
from .result import NetResult, summarize

MOST_LOSS = 0.01
_HALVINGS = 7
_FEWEST_PACKETS = 1000


def study(network: Network, parameters: NetParameters, progress: Progress = silent) -> NetResult:
    engine: Engine = resolve_name(ENGINES[parameters.engine])
    scenario, planned = plan(network, parameters), parameters.load or USUAL_LOAD

    def run(load: float) -> NetResult:
        loaded = replace(scenario, rates=scenario.rates * (load / planned))
        return summarize(loaded, load, engine(loaded, progress))

    if not parameters.capacity:
        return run(planned)

    bound = max_concurrent_flow(network) / shortest_path_scale(network)
    low, high, best = 0.0, bound / (1 - MOST_LOSS), None
    for _ in range(_HALVINGS):
        result = run((low + high) / 2)
        late = Totals(*result.measured.demand_totals.sum(axis=0).tolist())
        if best is None and late.offered < _FEWEST_PACKETS:
            break
        # A backlog that is still growing counts as lost, since it soon would be.
        carried = min(late.delivered, late.offered - late.dropped) / late.offered
        if carried > 1 - MOST_LOSS:
            low, best = result.load, replace(result, capacity_share=result.load * carried / bound)
        else:
            high = result.load
    if best is None:
        raise ParameterError(
            f"No load down to {result.load:.2g} was carried at under 1% loss for long enough to "
            "measure; give more --slots, or see the causes of loss with --load."
        )
    return replace(best, bound=bound)
