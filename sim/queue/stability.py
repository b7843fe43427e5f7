"""Whether a run's queues settle. Only then do they say anything about the buffer that is needed."""

from typing import NamedTuple

import numpy as np

from ..study.statistics import Floats
from .links import Sharing
from .parameters import QueueParameters
from .queues import MOST_CELLS
from .run import BATCHES, Run

_ROUNDING = 1e-9
_FEWEST_BURSTS = 1000
"""In a run of fewer burst lengths, queues that are only filling can seem to grow for ever."""


class Verdict(NamedTuple):
    stable: bool | None
    """None if the run cannot tell."""
    text: str


_GROWING = "Not settled: the queues were still growing."
TOO_SHORT = Verdict(None, f"{_GROWING} Give more --slots.")


def judge(parameters: QueueParameters, run: Run, sharing: Sharing) -> Verdict:
    totals = run.totals
    is_long = totals.slots >= _FEWEST_BURSTS * (parameters.burst or 1)
    rates, span = run.rates, None
    if parameters.trace and parameters.slots:
        times = parameters.trace_rows[:, 0]
        first, played = int(times.min()), times[times < parameters.slots]
        if not len(played):
            return Verdict(
                None, f"No cell arrived: the trace starts at slot {first:,}. Leave out --slots."
            )
        # Idle slots before and after the cells must not dilute their load.
        span = int(played.max()) - first + 1
        rates = rates * parameters.slots / span
    overload = _overload(parameters, rates, sharing)
    # A short trace may well bunch its cells; it ends before that amounts to a load.
    if overload and (span is None or span >= _FEWEST_BURSTS):
        return Verdict(False, f"Unstable: {overload}. No policy and no buffer is enough.")
    if run.overflowed:
        return Verdict(
            False,
            f"Unstable: the run stopped at slot {totals.slots:,}, when the queues neared the limit "
            f"of {MOST_CELLS:,} cells.",
        )
    if totals.lost:
        return Verdict(None, "The buffers overflowed. Leave out --buffer to find the size needed.")
    if not totals.offered:
        return Verdict(None, "No cell arrived. Give more --slots or a higher --load.")
    longer = "Give a longer trace." if parameters.plays_whole_trace else "Leave out --slots."
    if span is not None and min(span, int(totals.offered)) < _FEWEST_BURSTS:
        meanwhile = f" While it lasts, {overload}." if overload else ""
        return Verdict(
            None,
            f"Too little of a trace to tell whether the queues settle.{meanwhile} "
            f"These cells need a buffer of {len(run.backlog_counts) - 1:,}. {longer}",
        )

    slots = run.batches.slots[:BATCHES]
    by_input = run.batches.backlog[:BATCHES] / slots[:, None]
    middles = run.warm_up + slots.cumsum() - slots / 2
    overall = by_input.mean(axis=1)
    if is_long and any(_grows_steadily(middles, sizes) for sizes in (overall, *by_input.T)):
        return Verdict(
            False,
            "Unstable: the queues grow in step with time, because the policy carries less than is "
            "offered. No buffer is enough.",
        )
    # Among many inputs one may well drift by chance, so one alone must drift further.
    if _drifts(overall, 0.6, 1.2) or any(_drifts(sizes, 0.8, 2) for sizes in by_input.T):
        return TOO_SHORT if span is None else Verdict(None, f"{_GROWING} {longer}")
    return Verdict(True, "Stable.")


def _overload(parameters: QueueParameters, rates: Floats, sharing: Sharing) -> str | None:
    """A load of exactly 1 is too much as well, unless it comes evenly, from a single input."""
    loads = sharing.loads(rates)
    uneven = loads > sharing.most_from_one_input(rates) + _ROUNDING
    uneven = (uneven | (parameters.arrivals == "batch")) & (parameters.trace is None)
    overloaded = loads > np.where(uneven, 1 - _ROUNDING, 1 + _ROUNDING)
    if not overloaded.any():
        return None
    link = int(np.argmax(np.round(loads * overloaded, 9)))
    start, end = parameters.switch.links[link]
    return (
        f"the link from {start} to {end} is offered {loads[link]:.3g} cells a slot, and can carry 1"
    )


def _grows_steadily(times: Floats, sizes: Floats) -> bool:
    """An overloaded queue grows as t. One that is only filling grows as √t at most."""
    steps, quarter = np.diff(sizes), len(sizes) // 4
    if steps.mean() * np.sqrt(len(steps)) <= 5 * steps.std(ddof=1):
        return False
    first, _, third, last = sizes.reshape(-1, quarter).mean(axis=1)
    at_first, _, at_third, at_last = times.reshape(-1, quarter).mean(axis=1)
    return bool(
        last > first * (at_last / at_first) ** 0.8 and last > third * (at_last / at_third) ** 0.8
    )


def _drifts(sizes: Floats, correlation: float, factor: float) -> bool:
    """Whether each batch follows the one before, and the run ends well above where it began."""
    third, swings = len(sizes) // 3, sizes - sizes.mean()
    early, late = sizes[:third].mean(), sizes[-third:].mean()
    follows = swings[1:] @ swings[:-1] > correlation * (swings @ swings)
    return bool(follows and late > factor * early and late > early + 1)
