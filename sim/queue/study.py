"""A queueing study: a run that is long enough to settle, and runs at further loads."""

from collections.abc import Iterable
from dataclasses import replace

from ..study.progress import Progress, silent
from .documents import LEAST_LOAD
from .parameters import FEWEST_SLOTS, QueueParameters
from .result import Point, QueueResult, summarize
from .run import run
from .stability import TOO_SHORT

_USUAL_SLOTS = 100_000
THESIS_SLOTS = 10_000
"""For the analog network, which takes a hundred times as long as any other policy."""
_LENGTHENINGS = (1, 4, 16)
_SKETCHED_SHARES = (0.2, 0.4, 0.6, 0.8, 0.9)


def study(parameters: QueueParameters, progress: Progress = silent) -> QueueResult:
    """Without a given number of slots, a run that has not settled is made again, longer."""
    usual = THESIS_SLOTS if parameters.policy == "analog" else _USUAL_SLOTS
    for slots in [parameters.slots] if parameters.slots else [usual * n for n in _LENGTHENINGS]:
        result = _study_once(parameters, slots, progress)
        if result.verdict != TOO_SHORT.text:
            break
    return result


def _study_once(parameters: QueueParameters, slots: int, progress: Progress) -> QueueResult:
    if parameters.fabric == "hybrid":
        from ..switch.hybrid.study import study_hybrid

        return study_hybrid(parameters, slots, progress)
    return summarize(parameters, run(parameters, slots, progress))


def curve(
    parameters: QueueParameters, known: QueueResult, loads: Iterable[float], progress: Progress
) -> tuple[Point, ...]:
    others = (study(replace(parameters, load=load), progress) for load in {*loads} - {known.load})
    return tuple(sorted((result.point for result in (known, *others)), key=lambda p: p.load))


def sketched_curve(
    parameters: QueueParameters, known: QueueResult, progress: Progress
) -> tuple[Point, ...]:
    """Up to the known load, at about the cost of the known run."""
    short = replace(parameters, slots=max(FEWEST_SLOTS, known.slots // len(_SKETCHED_SHARES)))
    loads = (max(LEAST_LOAD, round(known.load * share, 9)) for share in _SKETCHED_SHARES)
    return curve(short, known, loads, progress)
