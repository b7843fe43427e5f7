"""Checks of the traffic that users give as data: a matrix of rates, or a trace of cells."""

from collections.abc import Sequence

import numpy as np

from ...hdl.parameters import ParameterError
from ...hdl.wta.fabric import MOST_PORTS
from ..kernels import Integers

LEAST_LOAD = 1e-6
LARGEST_RATE = 1e15
MOST_TRACE_CELLS = 1_000_000
LAST_TRACE_SLOT = 100_000_000

_ROUNDED_FULL_LOAD = 1.005


def checked_rates(rates: Sequence[Sequence[float]]) -> tuple[tuple[float, ...], ...]:
    try:
        matrix = np.array(rates, float)
    except (OverflowError, TypeError, ValueError):
        matrix = np.zeros(0)
    if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1] <= MOST_PORTS:
        raise ParameterError(f"--rates must be a square of numbers, for 2 to {MOST_PORTS} ports.")
    if not (np.all((matrix >= 0) & (matrix <= LARGEST_RATE)) and matrix.max() >= 1 / LARGEST_RATE):
        raise ParameterError(f"--rates must be from 0 to {LARGEST_RATE:g}, and not all 0.")
    return tuple(map(tuple, matrix.tolist()))


def load_of(rates: Sequence[Sequence[float]]) -> float:
    """Of the busiest input, if the rates are to be used as they are."""
    loads = np.sum(rates, axis=1)
    if not LEAST_LOAD <= loads.max() <= _ROUNDED_FULL_LOAD:
        raise ParameterError(
            f"--rates offers input {loads.argmax()} {loads.max():.4g} cells a slot, but a load is "
            f"from {LEAST_LOAD:g} to 1; give --load, to which the rates are then scaled."
        )
    return min(1.0, round(float(loads.max()), 12))


def checked_trace(trace: Sequence[Sequence[int]]) -> Integers:
    """Rows of slot, input, output and priority. The last may be left out, and is then 0."""
    try:
        rows = np.array(trace)
    except ValueError:
        rows = np.zeros(0)
    if rows.ndim != 2 or rows.shape[1] not in (3, 4) or rows.dtype.kind not in "iu":
        raise ParameterError(
            "--trace must be rows of whole numbers: slot, input, output and perhaps priority."
        )
    if not 1 <= len(rows) <= MOST_TRACE_CELLS:
        raise ParameterError(f"--trace has {len(rows):,} cells; give 1 to {MOST_TRACE_CELLS:,}.")
    rows = np.pad(rows, ((0, 0), (0, 4 - rows.shape[1])))
    wrong = ((rows < 0) | (rows > [LAST_TRACE_SLOT, MOST_PORTS - 1, MOST_PORTS - 1, 1])).any(axis=1)
    if wrong.any():
        raise ParameterError(
            f"--trace has the cell {rows[wrong.argmax()].tolist()}; give a slot from 0 to "
            f"{LAST_TRACE_SLOT:,}, ports from 0 to {MOST_PORTS - 1}, and a priority of 0 or 1."
        )
    return rows.astype(np.int64)
