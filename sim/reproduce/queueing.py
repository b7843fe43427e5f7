"""Runs of the queueing study, as the reproductions of Brown (1991) ask for them."""

from typing import Any

import numpy as np

from ...hdl.parameters import ParameterError
from ..queue.parameters import QueueParameters
from ..queue.result import QueueResult
from ..queue.study import THESIS_SLOTS, study
from ..queue.tails import fitted_buffers
from .comparison import Settings


def sizes(settings: Settings, in_thesis: tuple[int, ...]) -> tuple[int, ...]:
    if settings.ports not in (None, *in_thesis):
        raise ParameterError(
            f"--ports is {settings.ports}; give one of: {', '.join(map(str, in_thesis))}."
        )
    return in_thesis if settings.ports is None else (settings.ports,)


def size(settings: Settings, in_thesis: int, allowed: tuple[int, ...]) -> int:
    """For a figure of one switch, whose size the user may change."""
    return in_thesis if settings.ports is None else sizes(settings, allowed)[0]


def measure(settings: Settings, **options: Any) -> QueueResult:
    """The analog network runs for as long as it did in the thesis, and is not run again longer."""
    usual = THESIS_SLOTS if options.get("policy") == "analog" else None
    slots = usual if settings.slots is None else settings.slots
    parameters = QueueParameters(slots=slots, seed=settings.seed, **options)
    switch = f"{parameters.ports}-port {parameters.fabric}"
    return study(parameters, lambda doing, *steps: settings.progress(f"{switch}, {doing}", *steps))


def fitted_anyway(run: QueueResult) -> dict[str, int | None]:
    """The thesis fitted its runs whether they had settled or not."""
    return run.buffer if run.stable is False else fitted_buffers(np.array(run.queue_counts))
