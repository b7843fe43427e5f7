"""A user's table as a square of numbers, whatever labels are round it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .table_cells import Column, TableError, is_number, is_value
from .tables import Row, read_grid


def read_matrix(path: str | Path, name: str, low: float, high: float) -> NDArray[np.float64]:
    """A square of numbers from `low` to `high`, which messages call `name`. An empty cell is 0.

    A first row and a first column of labels are skipped. They may be numbers only if they count
    up from 0 or 1 and there are both, or if the square would otherwise be out of shape.
    A last row or column that is labelled as the total is skipped too.
    """
    grid = _without_labels(read_grid(path))
    size = len(grid)
    if not size:
        raise TableError(f"{path} has no numbers; give a row for each input.")
    for line, row in grid:
        if len(row) < size or any(row[size:]):
            raise TableError(
                f"{path}, line {line}: there are {len(row)} cells, but {size} rows; "
                "give as many numbers in each row as there are rows."
            )
    cells = [cell or "0" for _, row in grid for cell in row[:size]]
    lines = [line for line, _ in grid for _ in range(size)]
    return Column(path, name, cells, lines).numbers(low, high).reshape(size, size)


def _without_labels(rows: list[Row]) -> list[Row]:
    def has_words(cells: Sequence[str]) -> bool:
        return any(cells) and not any(map(is_value, cells))

    def counts(cells: Sequence[str]) -> bool:
        filled = [cell for cell in cells if cell]
        runs = ([str(start + n) for n in range(len(filled))] for start in (0, 1))
        return len(filled) > 1 and filled in runs

    while rows and has_words(rows[0].cells):
        rows = rows[1:]
    if not rows:
        return rows
    (corner, *top), side = rows[0].cells, [cells[0] for _, cells in rows]
    width = max(len(cells) - (not cells[-1]) for _, cells in rows)
    framed = not is_number(corner) and counts(top) and (counts(side[1:]) or has_words(side[1:]))
    if framed and width == len(rows):
        return [Row(line, cells[1:]) for line, cells in rows[1:]]
    if has_words(side) or (width == len(rows) + 1 and counts(side)):
        return [Row(line, cells[1:]) for line, cells in rows]
    return rows[1:] if width == len(rows) - 1 and counts(rows[0].cells) else rows
