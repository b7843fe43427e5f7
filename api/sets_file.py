"""Constraint sets, from a CSV file with one set a row."""

import re
from pathlib import Path

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.wta.constraints import ConstraintSet, checked_set
from neuroswitch.hdl.wta.wta_parameters import MOST_PORTS

from .table_cells import Column, TableError
from .table_rows import Table
from .tables import read_columns

MOST_MEMBERS = 65_536
"""Over all sets."""
_DASH = re.compile(r"\s*(?:[-–]|\.\.)\s*")
_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


def read_sets(path: str | Path) -> tuple[ConstraintSet, ...]:
    """The column `inputs` holds numbers and ranges, as in `0 2 4-7`. `winners` defaults to 1."""
    # With no header, the row `0,1` could be a set of two inputs, or one input with one winner.
    columns = read_columns(
        Table(path),
        {"inputs": ("members",)},
        {"winners": ("k", "capacity")},
        need_header=True,
        most_rows=MOST_MEMBERS,
        rows_are="sets",
    )
    inputs = columns["inputs"]
    winners = [1] * len(inputs.cells)
    if "winners" in columns:
        winners = columns["winners"].integers(1, MOST_PORTS, default=1).tolist()
    sets, total = [], 0
    for row, line in enumerate(inputs.lines):
        members = _members(inputs, row)
        if (total := total + len(members)) > MOST_MEMBERS:
            raise inputs.error(row, f"give at most {MOST_MEMBERS:,} members over all sets")
        try:
            sets.append(checked_set((members, winners[row]), "the set"))
        except ParameterError as error:
            raise TableError(f"{path}, line {line}: {error}") from None
    return tuple(sets)


def _members(inputs: Column, row: int) -> list[int]:
    members: list[int] = []
    for word in re.findall(r"[^\s,;]+", _DASH.sub("-", inputs.cells[row])):
        span = _RANGE.fullmatch(word)
        if not (span and int(span[1]) <= int(span[2] or span[1]) < MOST_PORTS):
            raise inputs.error(
                row, f"give numbers from 0 to {MOST_PORTS - 1} and rising ranges, as in 0 2 4-7"
            )
        members += range(int(span[1]), int(span[2] or span[1]) + 1)
        if len(members) > MOST_PORTS:
            raise inputs.error(row, "give each input once")
    return members
