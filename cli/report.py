"""Printing a command's progress and result."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import Any

from rich.console import Console


def waiting(activity: str) -> AbstractContextManager[object]:
    """A spinner on standard error, if that is a terminal."""
    return Console(stderr=True).status(activity)


def report(result: Any, as_json: bool) -> None:
    """Print a result dataclass as one JSON object, or as a table of its fields."""
    if as_json:
        print(json.dumps(asdict(result), default=str, indent=2))
    else:
        print_table(list(_rows(asdict(result))))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns. Nothing is wrapped or cut, so that a path can be copied."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _rows(values: Mapping[str, Any], indent: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield indent + name, ""
            yield from _rows(value, indent + "  ")
        elif isinstance(value, list | tuple):
            if value:
                yield indent + name, ", ".join(map(str, value))
        elif value is not None:
            yield indent + name, str(value)
