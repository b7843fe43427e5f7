"""A user's own traffic, from a CSV file: a matrix of rates, or a trace of cells."""

from pathlib import Path

import numpy as np

from neuroswitch.hdl.wta.fabric import MOST_PORTS
from neuroswitch.sim.kernels import Integers
from neuroswitch.sim.queue.documents import LARGEST_RATE, LAST_TRACE_SLOT, MOST_TRACE_CELLS

from .table_matrix import read_matrix
from .table_rows import Table
from .tables import read_columns

_COLUMNS = {
    "slot": ("time", "cycle"),
    "input": ("in", "from", "source", "src"),
    "output": ("out", "to", "target", "destination", "dest", "dst"),
}
_PRIORITIES = {"low": 0, "high": 1, "0": 0, "1": 1, "": 0}


def read_rates(path: str | Path) -> list[list[float]]:
    """Cells a slot, with a row for each input and a column for each output."""
    return read_matrix(Table(path), "a rate", 0, LARGEST_RATE, MOST_PORTS).tolist()


def read_trace(path: str | Path) -> Integers:
    """A row for each cell: its slot, its input, its output, and 1 for high priority or else 0."""
    columns = read_columns(
        Table(path),
        _COLUMNS,
        {"priority": ("class",)},
        most_rows=MOST_TRACE_CELLS,
        rows_are="cells",
    )
    slots = columns["slot"].integers(0, LAST_TRACE_SLOT)
    ports = [columns[name].integers(0, MOST_PORTS - 1) for name in ("input", "output")]
    high = columns["priority"].choices(_PRIORITIES) if "priority" in columns else 0 * slots
    return np.column_stack([slots, *ports, high])
