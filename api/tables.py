"""The one reader of users' CSV-like files, as people and spreadsheets save them.

Cells may be separated by commas, semicolons, tabs, bars or spaces. Empty rows, rows that start
with `#`, and titles above the table are skipped. Headings may be in any order and letter case.
A spreadsheet's error, such as `#N/A`, is a bad cell and does not start a comment.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .table_cells import Column, TableError, is_number, is_value

MOST_BYTES = 64 << 20
_SEPARATORS = ("\t", ";", "|", ",", " ")
"""The likeliest to be a separator wherever it occurs comes first."""
_ROWS_SAMPLED = 100
_TOTALS = ("total", "totals", "grandtotal", "sum")

Names = Mapping[str, Sequence[str]]
"""Columns by name, each with any other headings that it may go by."""


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_columns(
    path: str | Path, required: Names, optional: Names | None = None, *, need_header: bool = False
) -> dict[str, Column]:
    """The named columns. Others are ignored, and an optional one that is absent is left out.

    In a file with no header, the columns are taken to be in the order given here.
    """
    text, names = _read_text(path), {**required, **(optional or {})}
    header = _find_header(path, text, names, required)
    if header is None and need_header:
        raise TableError(f"{path} has no header; start it with the row `{','.join(names)}`.")
    if header is None:
        rows = _without_titles(_content(_rows(path, text, _separator(path, text))))
        places, width = {name: place for place, name in enumerate(names)}, len(names)
    else:
        separator, (line, headings), places = header
        rows = _content(row for row in _rows(path, text, separator) if row[0] > line)
        width = len(headings)

    lines: list[int] = []
    cells: list[str] = []
    for line, row in rows:
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise TableError(
                    f"{path}, line {line}: there are {len(row)} cells, {row!r:.80}, for {width} "
                    f"columns; give {', '.join(places)}, and quote a cell that holds a separator."
                )
            row = (row + [""] * width)[:width]
        lines.append(line)
        cells += row
    if not lines:
        raise TableError(f"{path} has no rows of data; give rows of {', '.join(required)}.")
    columns = {name: Column(path, name, cells[at::width], lines) for name, at in places.items()}
    return {n: column for n, column in columns.items() if n in required or not column.is_empty()}


def read_matrix(path: str | Path, name: str, low: float, high: float) -> NDArray[np.float64]:
    """A square of numbers from `low` to `high`, which messages call `name`. An empty cell is 0.

    A first row and a first column of labels are skipped. They may be numbers only if they count
    up from 0 or 1 and there are both, or if the square would otherwise be out of shape.
    A last row or column that is labelled as the total is skipped too.
    """
    rows = list(_without_titles(_content(iter(read_rows(path)))))
    stripped = [Row(line, [cell.strip() for cell in cells]) for line, cells in rows]
    grid = _without_labels(_without_totals(stripped))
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


def read_rows(path: str | Path) -> list[Row]:
    """Every row that is not empty, titles and comments included, with its line number."""
    text = _read_text(path)
    return [Row(*row) for row in _rows(path, text, _separator(path, text))]


def _read_text(path: str | Path) -> str:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
    except UnicodeDecodeError:
        raise TableError(f"{path} is not UTF-8 text; save it as “CSV UTF-8”.") from None
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(text) > MOST_BYTES:
        raise TableError(f"{path} is over {MOST_BYTES >> 20} MiB; give a smaller file.")
    return text


def _rows(path: str | Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise TableError(
            f"{path}, line {line}: a cell is over {csv.field_size_limit()} characters long; "
            "close its quotation mark."
        ) from None


def _sample(path: str | Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    opening = "\n".join(text[: csv.field_size_limit()].split("\n")[: 10 * _ROWS_SAMPLED])
    return islice(_rows(path, opening, separator), _ROWS_SAMPLED)


def _content(rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    return (row for row in rows if not row[1][0].startswith("#") or is_value(row[1][0]))


def _without_titles(rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    for line, cells in rows:
        if is_value(cells[0]) or "".join(cells[1:]).strip():
            yield line, cells
            break
    yield from rows


def _separator(path: str | Path, text: str) -> str:
    """The first that splits the later half of the opening rows, where there are no titles."""
    for separator in _SEPARATORS:
        widths = [len(cells) for _, cells in _content(_sample(path, text, separator))]
        later = widths[len(widths) // 2 :]
        if 2 * sum(width > 1 for width in later) >= len(later) > 0:
            return separator
    return ","


def _find_header(
    path: str | Path, text: str, names: Names, required: Names
) -> tuple[str, Row, dict[str, int]] | None:
    """The row, under any separator, that names the most columns."""
    known = {_plain(heading): name for name in names for heading in (name, *names[name])}
    found = []
    for separator in (",", *_SEPARATORS):
        for line, cells in _sample(path, text, separator):
            if cells[0].strip() == "#" and separator == " ":
                cells = cells[1:]
            named = [known.get(_plain(cell)) for cell in cells]
            found.append((separator, Row(line, cells), named))
    if not found:
        return None
    separator, header, named = max(found, key=lambda each: len(names.keys() & each[2]))
    missing = [name for name in required if name not in named]
    # A lone word of a title, a remark or a cell may chance to be a column's name.
    doubtful = separator == " " or header.cells[0].startswith("#") or header.line > 1
    if missing and (doubtful or len(missing) == len(required)):
        return None
    if missing:
        raise TableError(f"{path}, line {header.line}: the header has no {missing[0]}; add it.")
    for name in names:
        if named.count(name) > 1:
            raise TableError(f"{path}, line {header.line}: two columns give {name}; remove one.")
    return separator, header, {name: named.index(name) for name in names if name in named}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _without_totals(rows: list[Row]) -> list[Row]:
    if rows and _plain(rows[-1].cells[0]) in _TOTALS:
        rows = rows[:-1]
    for _, cells in rows:
        last = max(place for place, cell in enumerate(cells) if cell)
        if last and _plain(cells[last]) in _TOTALS:
            return [Row(line, each[:last] + each[last + 1 :]) for line, each in rows]
    return rows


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
