"""A user's table as a square of numbers, whatever labels are round it."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile

import numpy as np
from numpy.typing import NDArray

from .table_cells import Column, TableError, is_number, is_value
from .table_rows import MOST_COLUMNS, OPENING_ROWS, Row, Table, filled_width, without_titles
from .tables import plain_heading

_TOTALS = ("total", "totals", "grandtotal", "sum")


def read_matrix(table: Table, name: str, low: float, high: float, most: int) -> NDArray[np.float64]:
    """Up to `most` rows of numbers from `low` to `high`, which messages call `name`.

    An empty cell is 0. A first row and a first column may hold labels. Those may be numbers only if
    they count up from 0 or 1 and there are both, or if the square would otherwise be out of shape.
    Labels such as `in3` set the order, and columns that are named as the rows take the rows' order.
    A last row or column that is labelled as the total is skipped.
    """
    grid, side, top = _labels_apart(read_grid(table, most))
    path, size = table.path, len(grid)
    if size > most:
        raise TableError(f"{path} has more than {most:,} rows; give a smaller matrix.")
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
    matrix = Column(path, name, cells, lines).numbers(low, high).reshape(size, size)
    rows = _order(side, size) or list(range(size))
    if len({*side}) == size and {*top} == {*side}:
        return matrix[np.ix_(rows, [top.index(side[row]) for row in rows])]
    return matrix[np.ix_(rows, _order(top, size) or range(size))]


def read_grid(table: Table, most: int) -> list[Row]:
    """A matrix's rows with their labels, but without titles, comments and totals.

    Reading stops soon after `most` rows, so a caller that gets more has not got them all.
    """
    # Above the numbers, `#a,b` can only be a heading.
    remarks = takewhile(
        lambda row: row[1][0].startswith("#") and not any(map(is_value, row[1])),
        table.opening(table.separator),
    )
    below = max((line for line, _ in remarks), default=0)
    rows = without_titles(table.rows(table.separator, range(2, MOST_COLUMNS + 1), below))
    return _without_totals(
        [(line, list(map(str.strip, cells))) for line, cells in islice(rows, most + OPENING_ROWS)]
    )


def _without_totals(rows: list[Row]) -> list[Row]:
    if rows and plain_heading(rows[-1][1][0]) in _TOTALS:
        rows = rows[:-1]
    for _, cells in rows:
        last = filled_width(cells) - 1
        if last and plain_heading(cells[last]) in _TOTALS:
            return [(line, each[:last] + each[last + 1 :]) for line, each in rows]
    return rows


def _labels_apart(rows: list[Row]) -> tuple[list[Row], list[str], list[str]]:
    """The numbers, and the labels in words of their rows and of their columns, if any."""

    def has_words(cells: Sequence[str]) -> bool:
        return any(cells) and not any(map(is_value, cells))

    def counts(cells: Sequence[str]) -> bool:
        filled = [cell for cell in cells if cell]
        runs = ([str(start + n) for n in range(len(filled))] for start in (0, 1))
        return len(filled) > 1 and filled in runs

    heading: list[str] = []
    while rows and has_words(rows[0][1]):
        (_, heading), *rows = rows
    if not rows:
        return [], [], []
    (corner, *top), side = rows[0][1], [cells[0] for _, cells in rows]
    width = max(len(cells) - (not cells[-1]) for _, cells in rows)
    framed = not is_number(corner) and counts(top) and (counts(side[1:]) or has_words(side[1:]))
    if framed and width == len(rows):
        return [(line, cells[1:]) for line, cells in rows[1:]], side[1:], []
    above = heading[: filled_width(heading)][-len(rows) :]
    if has_words(side) or (width == len(rows) + 1 and counts(side)):
        return [(line, cells[1:]) for line, cells in rows], side, above
    return (
        (rows[1:], [], []) if width == len(rows) - 1 and counts(rows[0][1]) else (rows, [], above)
    )


def _order(labels: list[str], size: int) -> list[int] | None:
    """Where `out0`, `out1` and so on are. Sorted as text, `out10` comes before `out2`."""
    found = [re.fullmatch(r"(\D*)(\d{1,9})", label) for label in labels]
    places = {int(match[2]): place for place, match in enumerate(found) if match}
    is_whole = len(labels) == size and places.keys() in ({*range(size)}, {*range(1, size + 1)})
    if is_whole and len({match[1].casefold() for match in found if match}) == 1:
        return [places[number] for number in sorted(places)]
    return None
