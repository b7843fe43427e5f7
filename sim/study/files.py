"""A study's output folder: one JSON record, tidy CSV tables and plots, the same bytes each time."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...fpga.records import json_text, publish_run
from .plots import Plot, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Rows", "csv_text", "json_text", "save_study"]

FORMAT = 1
"""Of the JSON record. It rises when a key is removed or changes its meaning."""

Rows = Iterable[Sequence[Any]]
"""A heading, and then one row for each observation."""


def save_study(
    folder: str | Path,
    study: str,
    *,
    parameters: Any,
    result: Any,
    tables: Mapping[str, Rows],
    plots: Mapping[str, "Plot | Figure"],
) -> None:
    """Write STUDY.json, and NAME.csv or NAME.png for each table and plot."""
    record = {
        "format": FORMAT,
        "neuroswitch": version("neuroswitch"),
        "study": study,
        "parameters": parameters,
        "result": result,
    }
    files: dict[str, str | bytes] = {f"{name}.csv": csv_text(rows) for name, rows in tables.items()}
    files |= {f"{name}.png": render(plot) for name, plot in plots.items()}
    publish_run(folder, study, files, f"{study}.json", record)


def csv_text(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run such text as a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell
