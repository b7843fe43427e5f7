"""The search for the greatest load that a routing carries at under 1% loss.

Loss does not always rise with the load, and near capacity it varies from run to run. A bisection
that met one bad run would never look above it again. So the search comes down from the top in short
steps, and a load near the limit is judged by the majority of three runs.
"""

from collections.abc import Callable
from dataclasses import replace

from ...hdl.parameters import ParameterError
from .measurements import Totals
from .result import NetResult

MOST_LOSS = 0.01
_CLEAR_LOSS = 0.05
"""One run that loses so much is enough to reject its load."""
_LEAST_STEP, _LONGEST_STEP = 0.02, 0.04
"""A rejected load is lowered by its excess loss, but by no less and no more than these shares of
the bound. Only very low loads are halved instead."""
_PRECISION = 0.006
_LEAST_SHARE = 0.005
_FEWEST_PACKETS = 1000

Run = Callable[[float, int], NetResult]
"""From a load and the number of a repeat to its result."""


def find_capacity(run: Run, bound: float, fixed_routes: bool = False) -> NetResult:
    """Return the run at the greatest load that is carried, with its share of the `bound`.

    On `fixed_routes` more load always loses more, so the search may take longer steps.
    """
    rejected = load = bound / (1 - MOST_LOSS)
    step = _LEAST_STEP
    while True:
        rejected, load = load, max(load - step * bound, load / 2)
        best = _typical_run(run, load)
        if _late(best).offered < _FEWEST_PACKETS or load < _LEAST_SHARE * bound:
            raise ParameterError(
                f"No load down to {load:.2g} was carried at under 1% loss for long enough to "
                "measure; give more --slots, or see the causes of loss with --load."
            )
        if _loss(best) < MOST_LOSS:
            break
        step = max(_LEAST_STEP, (_loss(best) - MOST_LOSS) * load / bound)
        if not fixed_routes:
            step = min(step, _LONGEST_STEP)
    while rejected - best.load > _PRECISION * rejected:
        result = _typical_run(run, (best.load + rejected) / 2)
        if _loss(result) < MOST_LOSS:
            best = result
        else:
            rejected = result.load
    return replace(best, capacity_share=best.load * (1 - _loss(best)) / bound, bound=bound)


def _typical_run(run: Run, load: float) -> NetResult:
    """Return a run whose verdict on this load is that of the majority."""
    first = run(load, 0)
    if _loss(first) >= _CLEAR_LOSS:
        return first
    second = run(load, 1)
    if (_loss(first) < MOST_LOSS) == (_loss(second) < MOST_LOSS):
        return first
    return sorted((first, second, run(load, 2)), key=_loss)[1]


def _late(result: NetResult) -> Totals:
    return Totals(*result.measured.demand_totals.sum(axis=0).tolist())


def _loss(result: NetResult) -> float:
    """A backlog that is still growing counts as lost, since it soon would be."""
    late = _late(result)
    return 1 - min(late.delivered, late.offered - late.dropped) / max(1, late.offered)
