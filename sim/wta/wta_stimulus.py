"""Traffic for a winner-take-all core."""

import numpy as np
from numpy.typing import ArrayLike

from ...fpga.trace import Trace, pack_fields
from ...hdl.wta.wta_parameters import WtaParameters
from ..columns import narrow_column

_SPELL = 24
"""Cycles for which the kind of traffic stays the same."""


def steady_stimulus(parameters: WtaParameters, masks: ArrayLike, priorities: ArrayLike) -> Trace:
    """A cycle of reset, then a request for each row of `masks`. Answers are taken at once."""
    masks = np.pad(np.asarray(masks, np.int64), [(1, 0), (0, 0)])
    running = np.arange(len(masks)) > 0
    stimulus = {
        "rst": narrow_column(~running),
        "request_valid": narrow_column(running),
        "request_mask": pack_fields(masks, 1),
        "winners_ready": narrow_column(running),
    }
    if parameters.priority_bits:
        rows = np.zeros_like(masks)
        rows[1:] = priorities
        stimulus["request_priority"] = pack_fields(rows, parameters.priority_bits)
    return stimulus


def random_stimulus(
    parameters: WtaParameters, rng: np.random.Generator, cycles: int, *, resets: int = 0
) -> Trace:
    """Spells of sparse and dense requests, of tied and varied priorities, and of stalls."""

    def spells(*options: float) -> np.ndarray:
        return rng.choice(options, cycles // _SPELL + 1).repeat(_SPELL)[: cycles - 1]

    shape, levels = (cycles - 1, parameters.ports), 1 << parameters.priority_bits
    masks = rng.random(shape) < spells(2 / parameters.ports, 0.3, 0.7, 1)[:, None]
    # Priorities that differ in few bits put every bit of the comparison to work.
    common, flips = rng.integers(levels, size=(cycles - 1, 1)), rng.integers(levels, size=shape)
    varied = rng.integers(levels, size=(cycles - 1, 1)) | spells(0, levels - 1)[:, None]
    priorities = common ^ flips & varied * spells(0, 1, 1)[:, None]
    stimulus = steady_stimulus(parameters, masks, priorities)
    stimulus["request_valid"][1:, 0] = rng.random(cycles - 1) < spells(0.2, 0.8, 1, 1)
    stimulus["winners_ready"][1:, 0] = rng.random(cycles - 1) < spells(0.1, 0.6, 1, 1)
    stimulus["rst"][rng.integers(1, cycles, resets)] = 1
    return stimulus
