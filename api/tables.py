"""The named columns of a user's table. Headings may be in any order and letter case."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from .table_cells import Column, TableError
from .table_rows import MOST_LINES, SEPARATORS, Row, Table, without_titles

_BATCH_ROWS = 512

Names = Mapping[str, Sequence[str]]
"""Columns by name, each with any other headings that it may go by."""


class _Header(NamedTuple):
    separator: str
    line: int
    """0 if the file has none."""
    cells: list[str]
    named: Sequence[str | None]
    """The column that each cell names."""


def read_columns(
    table: Table,
    required: Names,
    optional: Names | None = None,
    *,
    need_header: bool = False,
    most_rows: int = MOST_LINES,
    rows_are: str = "rows",
) -> dict[str, Column]:
    """The named columns. Others are ignored, and an optional one that is absent is left out.

    In a file with no header, the columns are taken to be in the order given here.
    """
    path, names = table.path, {**required, **(optional or {})}
    header = _find_header(table, names, required)
    if header is None and need_header:
        raise TableError(f"{path} has no header; start it with the row `{','.join(names)}`.")
    header = header or _Header(table.separator, 0, [""] * len(names), list(names))
    places = {name: header.named.index(name) for name in names if name in header.named}

    rows = _data_rows(table, header, places, 1 + max(places[name] for name in required))
    lines, cells = _gathered(islice(rows, most_rows), list(places.values()))
    if not lines:
        raise TableError(f"{path} has no rows of data; give rows of {', '.join(required)}.")
    if next(rows, None):
        raise TableError(f"{path} has more than {most_rows:,} {rows_are}; give fewer.")
    plain_points = has_plain_points(header.separator)
    columns = {
        name: Column(path, name, column, lines, header.cells[at].strip(), plain_points)
        for (name, at), column in zip(places.items(), cells, strict=True)
    }
    return {n: column for n, column in columns.items() if n in required or not column.is_empty()}


def has_header(table: Table, names: Names) -> bool:
    """Whether some row names all of these columns."""
    return any(names.keys() <= {*header.named} for header in _candidates(table, names))


def has_plain_points(separator: str) -> bool:
    """Spreadsheets separate with semicolons in the places where 2.500 is over two thousand."""
    return separator != ";"


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _data_rows(table: Table, header: _Header, places: dict[str, int], least: int) -> Iterator[Row]:
    """Each as wide as the header. A row of data has at least `least` cells."""
    width = len(header.cells)
    rows = table.rows(header.separator, range(least, width + 1), below=header.line)
    for row in rows if header.line else without_titles(rows):
        line, cells = row
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and "".join(cells[width:]).strip():
            raise TableError(
                f"{table.path}, line {line}: there are {len(cells)} cells, {cells!r:.80}, for "
                f"{width} columns; give {', '.join(places)}, and quote a cell that holds a "
                "separator."
            )
        yield row


def _gathered(rows: Iterator[Row], places: list[int]) -> tuple[Sequence[int], list[list[str]]]:
    """The rows' lines, and their cells at each place. Equal cells nearby share their memory."""
    lines, columns = array("i"), [list[str]() for _ in places]
    while batch := list(islice(rows, _BATCH_ROWS)):
        numbers, cells = zip(*batch, strict=True)
        lines.extend(numbers)
        for place, column in zip(places, columns, strict=True):
            texts = list(map(itemgetter(place), cells))
            column += map(dict[str, str]().setdefault, texts, texts)
    return lines, columns


def _candidates(table: Table, names: Names) -> Iterator[_Header]:
    """Each opening row under each separator, as if it were the header."""
    known = {plain_heading(heading): name for name in names for heading in (name, *names[name])}
    for separator in (",", *SEPARATORS):
        for line, cells in table.opening(separator):
            if cells[0].strip() == "#" and separator == " ":
                cells = cells[1:]
            yield _Header(separator, line, cells, [known.get(plain_heading(c)) for c in cells])


def _find_header(table: Table, names: Names, required: Names) -> _Header | None:
    """The row, under any separator, that names the most columns."""
    header = max(_candidates(table, names), key=lambda h: len(names.keys() & h.named), default=None)
    if header is None:
        return None
    where = f"{table.path}, line {header.line}"
    if missing := [name for name in required if name not in header.named]:
        # A lone word of a title, a remark or a cell may chance to be a column's name.
        doubtful = header.separator == " " or header.cells[0].startswith("#") or header.line > 1
        if doubtful or len(missing) == len(required):
            return None
        raise TableError(f"{where}: the header has no {missing[0]}; add it.")
    for name in names:
        if header.named.count(name) > 1:
            raise TableError(f"{where}: two columns give {name}; remove one.")
    return header
