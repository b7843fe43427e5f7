"""A column of a user's table as text or numbers, or else a message that names the bad cell."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from neuroswitch.hdl.errors import NeuroswitchError

_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(%?)", re.IGNORECASE)
_ONE_GROUP = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""1,234 may be a little over one, or over a thousand."""
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#(?:[\w/¡¿.]+[!?]|\w/\w|NV|NB|SAKNAS|GETTING_DATA)")
"""#DIV/0!, #NAME?, #N/A and the like, also as other languages spell them."""
_TYPOGRAPHY = str.maketrans(
    "\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}’\N{FULLWIDTH FULL STOP}", "-  '."
)

Value = TypeVar("Value")


class TableError(NeuroswitchError, ValueError):
    """A file cannot be read as the table that it should be."""


@dataclass(frozen=True)
class Column:
    path: str | Path
    name: str
    cells: Sequence[str]
    lines: Sequence[int]
    """Where in the file each cell is."""
    heading: str = ""
    """As the file spells it, if it has a header."""
    plain_points: bool = True
    """Whether 2.500 is two and a half, unless another cell shows otherwise."""

    def error(self, row: int, fix: str) -> TableError:
        """The error to raise about the cell in `row`, which counts from 0."""
        cell = self.cells[row].strip()
        value = f"{cell!r:.60}" if cell else "empty"
        return TableError(f"{self.path}, line {self.lines[row]}: {self.name} is {value}; {fix}.")

    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))

    def texts(self, longest: int) -> list[str]:
        """The cells, without the spaces round them."""
        return self.converted(
            lambda text: text if 0 < len(text) <= longest and text.isprintable() else None,
            f"give 1 to {longest} printable characters",
        )

    def choices(self, meanings: Mapping[str, int]) -> NDArray[np.int64]:
        """What each cell means. The keys are in lower case; a key "" allows empty cells."""
        fix = f"give one of: {', '.join(filter(None, meanings))}"
        return np.array(self.converted(lambda text: meanings.get(text.casefold()), fix), np.int64)

    def converted(self, convert: Callable[[str], Value | None], fix: str) -> list[Value]:
        """`convert` gets each distinct text once, and gives None for a bad one."""
        values = {}
        for cell in dict.fromkeys(self.cells):
            if (value := convert(cell.strip())) is None:
                raise self.error(self.cells.index(cell), fix)
            values[cell] = value
        return list(map(values.__getitem__, self.cells))

    def numbers(self, low: float, high: float, default: float | None = None) -> NDArray[np.float64]:
        """`default` stands in for an empty cell."""
        values = self._parse(default, plain_marks=self.plain_points)
        self._require((low <= values) & (values <= high), f"a number from {low:g} to {high:g}")
        return values

    def optional_numbers(self, low: float, high: float) -> NDArray[np.float64]:
        """As `numbers`, with NaN for an empty cell."""
        is_filled = [bool(cell.strip()) for cell in self.cells]
        return np.where(is_filled, self.numbers(low, high, default=low), np.nan)

    def integers(self, low: int, high: int, default: int | None = None) -> NDArray[np.int64]:
        """As `numbers`. They are exact up to 2^53."""
        values = self._parse(default, plain_marks="." not in "".join(self.cells))
        good = (low <= values) & (values <= min(high, 2**53 - 1)) & (values == np.floor(values))
        self._require(good, f"a whole number from {low} to {high}")
        return values.astype(np.int64)

    def _require(self, good: NDArray[np.bool_], wanted: str) -> None:
        if not good.all():
            raise self.error(int(good.argmin()), f"give {wanted}")

    def _parse(self, default: float | None, plain_marks: bool) -> NDArray[np.float64]:
        """NaN where a cell is no number. With `plain_marks`, 1.234 is a little over one."""
        if plain_marks:
            with suppress(ValueError):
                cells = self.cells if default is None else (c or default for c in self.cells)
                return np.fromiter(map(float, cells), np.float64, len(self.cells))
        texts = {cell: cell.translate(_TYPOGRAPHY).strip() for cell in dict.fromkeys(self.cells)}
        marks = set(filter(None, map(_decimal_mark, texts.values())))
        values = {}
        for cell, text in texts.items():
            if _ONE_GROUP.fullmatch(text) and len(marks) != 1:
                whole, part = text[:-4], text[-3:]
                fix = f"that could mean two things, so write {whole}{part} or {whole}.{part}0"
                if marks or not (plain_marks and "." in text):
                    raise self.error(self.cells.index(cell), fix)
            values[cell] = _number(text, marks or {"."}) if text or default is None else default
        return np.fromiter(map(values.__getitem__, self.cells), np.float64, len(self.cells))


def is_number(cell: str) -> bool:
    return not np.isnan(_number(cell.translate(_TYPOGRAPHY).strip(), {"."}))


def is_value(cell: str) -> bool:
    """A number, or the error that a spreadsheet left in its place. Neither is a label or remark."""
    text = cell.strip()
    if _NUMBER.fullmatch(text):
        return True
    return is_number(text) or bool(text.isupper() and _SPREADSHEET_ERROR.fullmatch(text))


def _decimal_mark(text: str) -> str | None:
    """The decimal mark that this cell shows its file to use, if it leaves no doubt."""
    if _ONE_GROUP.fullmatch(text):
        return None
    if grouped := _GROUPED.fullmatch(text):
        return {",": ".", ".": ","}.get(grouped[1])
    return next((mark for mark in ".," if mark in text and _NUMBER.fullmatch(text)), None)


def _number(text: str, decimal_marks: set[str]) -> float:
    grouped = _GROUPED.fullmatch(text)
    if grouped and not (grouped[1] in decimal_marks and _ONE_GROUP.fullmatch(text)):
        text = text.replace(grouped[1], "")
    plain = _NUMBER.fullmatch(text)
    return float(plain[1].replace(",", ".")) / (100 if plain[2] else 1) if plain else np.nan
