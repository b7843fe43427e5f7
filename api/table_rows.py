"""The rows of a user's CSV-like file, as people and spreadsheets save them.

Cells may be separated by commas, semicolons, tabs, bars or spaces. Empty rows and comments are
skipped. A comment starts with `#`. A row such as `#1,0 1` could as well be data, and is refused.
A spreadsheet's error, such as `#N/A`, is a bad cell and does not start a comment.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path

from .table_cells import TableError, is_value
from .text_file import read_text

MOST_LINES = 5_000_000
MOST_COLUMNS = 16_384
"""As in a spreadsheet."""
OPENING_ROWS = 100
"""Titles and the header are among these."""
SEPARATORS = ("\t", ";", "|", ",", " ")
"""The likeliest to be a separator wherever it occurs comes first."""

Row = tuple[int, list[str]]
"""Its line in the file, and its cells."""


class Table:
    """A file's text, before it is known which columns or what matrix it should hold."""

    def __init__(self, path: str | Path) -> None:
        self.path = path
        text = read_text(path)
        # A spreadsheet may write a million empty rows below the last.
        end = text.find("\n", len(text.rstrip("".join(SEPARATORS) + "\n")))
        text = text[:end] if end >= 0 else text
        if text.count("\n") >= MOST_LINES:
            raise TableError(f"{path} has over {MOST_LINES:,} lines; give a smaller file.")
        self._bytes = text.encode()
        self._opening = list(islice(io.StringIO(text[: csv.field_size_limit()]), 10 * OPENING_ROWS))

    @cached_property
    def separator(self) -> str:
        """The first that splits the later half of the opening rows, where there are no titles."""
        for separator in SEPARATORS:
            widths = [len(cells) for _, cells in self.opening(separator) if not _is_remark(cells)]
            later = widths[len(widths) // 2 :]
            if 2 * sum(width > 1 for width in later) >= len(later) > 0:
                return separator
        return ","

    def opening(self, separator: str) -> Iterator[Row]:
        """With the comments, since a header may be one."""
        return islice(self._split(self._opening, separator), OPENING_ROWS)

    def rows(self, separator: str, data_widths: range, below: int = 0) -> Iterator[Row]:
        """Those after the line `below`. A comment that has one of `data_widths` is refused."""
        lines = io.TextIOWrapper(io.BytesIO(self._bytes), "utf-8")
        for row in self._split(lines, separator):
            line, cells = row
            if line <= below:
                continue
            if len(cells) > MOST_COLUMNS:
                raise TableError(
                    f"{self.path}, line {line}: there are {len(cells):,} cells; "
                    f"give at most {MOST_COLUMNS:,}, and each row a line of its own."
                )
            if cells[0][:1] != "#" or not _is_remark(cells):
                yield row
            elif _could_be_data(cells, separator, data_widths):
                raise TableError(
                    f"{self.path}, line {line}: {cells[0]!r:.60} could start a comment or a row of "
                    "data; remove the # to keep the row, or put a space after it to skip the row."
                )

    def _split(self, lines: Iterable[str], separator: str) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            raise TableError(
                f"{self.path}, line {line}: a cell is over {csv.field_size_limit()} characters "
                "long; close its quotation mark."
            ) from None


def without_titles(rows: Iterator[Row]) -> Iterator[Row]:
    """A title is one cell of words."""
    return dropwhile(lambda row: not (is_value(row[1][0]) or "".join(row[1][1:]).strip()), rows)


def filled_width(cells: list[str]) -> int:
    """Up to the last cell that is not empty."""
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)


def _is_remark(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not is_value(cells[0])


def _could_be_data(cells: list[str], separator: str, data_widths: range) -> bool:
    is_spaced = cells[0][1:2].isspace() or (cells[0] == "#" and separator == " ")
    filled = filled_width(cells)
    return not is_spaced and filled > 1 and filled in data_widths
