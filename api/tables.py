"""The one reader of users' CSV-like files, as people and spreadsheets save them.

Cells may be separated by commas, semicolons, tabs, bars or spaces. Empty rows, comments, and
titles above the table are skipped. Headings may be in any order and letter case.

A comment starts with `#`. A row such as `#1,0 1` could as well be data, and is refused.
A spreadsheet's error, such as `#N/A`, is a bad cell and does not start a comment.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from .table_cells import Column, TableError, is_value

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
    text, names = read_text(path), {**required, **(optional or {})}
    header = _find_header(path, text, names, required)
    if header is None and need_header:
        raise TableError(f"{path} has no header; start it with the row `{','.join(names)}`.")
    if header is None:
        places = {name: place for place, name in enumerate(names)}
        separator, line, headings = _separator(path, text), 0, [""] * len(names)
    else:
        separator, (line, headings), places = header
    width = len(headings)
    data_widths = range(1 + max(places[name] for name in required), width + 1)
    below = (row for row in _rows(path, text, separator) if row[0] > line)
    rows = _content(_unambiguous(path, below, separator, data_widths))
    rows = rows if header else _without_titles(rows)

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
    columns = {
        name: Column(path, name, cells[at::width], lines, headings[at].strip(), separator != ";")
        for name, at in places.items()
    }
    return {n: column for n, column in columns.items() if n in required or not column.is_empty()}


def read_grid(path: str | Path) -> list[Row]:
    """A matrix's rows with their labels, but without titles, comments and totals."""
    text = read_text(path)
    separator = _separator(path, text)
    # Above the numbers, `#a,b` can only be a heading.
    rows = dropwhile(
        lambda row: row[1][0].startswith("#") and not any(map(is_value, row[1])),
        _rows(path, text, separator),
    )
    content = _without_titles(_content(_unambiguous(path, rows, separator, range(2, len(text)))))
    return _without_totals([Row(line, [cell.strip() for cell in cells]) for line, cells in content])


def has_plain_points(path: str | Path) -> bool:
    """Spreadsheets separate with semicolons in the places where 2.500 is over two thousand."""
    return _separator(path, read_text(path)) != ";"


def has_header(path: str | Path, names: Names) -> bool:
    """Whether some row names all of these columns."""
    found = _heading_rows(path, read_text(path), names)
    return any(names.keys() <= {*named} for _, _, named in found)


def read_text(path: str | Path) -> str:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
    except UnicodeDecodeError:
        raise TableError(f"{path} is not UTF-8 text; save it as UTF-8, or “CSV UTF-8”.") from None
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


def _unambiguous(
    path: str | Path, rows: Iterator[tuple[int, list[str]]], separator: str, data_widths: range
) -> Iterator[tuple[int, list[str]]]:
    """The same rows, unless one would pass for a comment and also for data."""
    for line, cells in rows:
        first = cells[0]
        if first.startswith("#") and not is_value(first):
            is_spaced = first[1:2].isspace() or (first == "#" and separator == " ")
            filled = max(place + 1 for place, cell in enumerate(cells) if cell.strip())
            if not is_spaced and filled > 1 and filled in data_widths:
                raise TableError(
                    f"{path}, line {line}: {first!r:.60} could start a comment or a row of data; "
                    "remove the # to keep the row, or put a space after it to skip the row."
                )
        yield line, cells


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


def _heading_rows(
    path: str | Path, text: str, names: Names
) -> list[tuple[str, Row, list[str | None]]]:
    """Each opening row under each separator, with the column that each of its cells names."""
    known = {plain_heading(heading): name for name in names for heading in (name, *names[name])}
    found = []
    for separator in (",", *_SEPARATORS):
        for line, cells in _sample(path, text, separator):
            if cells[0].strip() == "#" and separator == " ":
                cells = cells[1:]
            named = [known.get(plain_heading(cell)) for cell in cells]
            found.append((separator, Row(line, cells), named))
    return found


def _find_header(
    path: str | Path, text: str, names: Names, required: Names
) -> tuple[str, Row, dict[str, int]] | None:
    """The row, under any separator, that names the most columns."""
    found = _heading_rows(path, text, names)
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


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _without_totals(rows: list[Row]) -> list[Row]:
    if rows and plain_heading(rows[-1].cells[0]) in _TOTALS:
        rows = rows[:-1]
    for _, cells in rows:
        last = max(place for place, cell in enumerate(cells) if cell)
        if last and plain_heading(cells[last]) in _TOTALS:
            return [Row(line, each[:last] + each[last + 1 :]) for line, each in rows]
    return rows
