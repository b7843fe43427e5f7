"""Line plots in one style. A study describes a plot as data; only `render` needs Matplotlib."""

import io
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>"
_MOST_MARKERS = 40
_MOST_TICK_LETTERS = 70


@dataclass(frozen=True)
class Line:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    band: Sequence[tuple[float, float]] = ()
    """A confidence interval for each point, or nothing."""
    dashed: bool = False
    """For a fit or a formula. It takes the colour of the line before it."""
    joined: bool = True
    """If not, the points stand alone, and `band` gives their error bars."""


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    log_y: bool = False
    note: str = ""
    """Shown under the axes."""
    marks: Sequence[tuple[float, str]] = ()
    """Labelled vertical lines."""
    log_x: bool = False
    x_ticks: Sequence[tuple[float, str]] = ()
    """Places and their labels, instead of the usual numbers."""


def plain_style() -> AbstractContextManager[None]:
    """In it, the user's Matplotlib settings have no effect, and no text is read as markup."""
    from matplotlib import style

    return style.context(["default", {"text.parse_math": False}])


def render(plot: "Plot | Figure") -> bytes:
    """As a PNG."""
    figure = _figure(plot) if isinstance(plot, Plot) else plot
    picture = io.BytesIO()
    with plain_style(), warnings.catch_warnings():
        # A user's label may be in a script that the font lacks, and then shows as boxes.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(picture, format="png")
    return picture.getvalue()


def _edges(plot: Plot, line: Line) -> tuple[list[float], list[float]]:
    """A logarithmic axis has no 0, so a band that reaches it stops a little below all else."""
    drawn = (y for each in plot.lines for y in (*each.y, *(low for low, _ in each.band)))
    least = min((y for y in drawn if y > 0), default=0)
    lows = [least / 2 if plot.log_y and low <= 0 < high else low for low, high in line.band]
    return lows, [high for _, high in line.band]


def _figure(plot: Plot) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    with plain_style():
        figure = Figure(figsize=(7.5, 4.8), dpi=130, layout="constrained")
        axes = figure.subplots()
        looks = cycle(zip(_COLOURS, _MARKERS, strict=True))
        colour = _COLOURS[-1]
        for line in plot.lines:
            colour, marker = (colour, "") if line.dashed else next(looks)
            if not line.joined:
                axes.plot(line.x, line.y, marker, color=colour, label=line.label, markersize=5)
                if line.band:
                    axes.vlines(line.x, *_edges(plot, line), color=colour)
                continue
            marker = marker if len(line.x) <= _MOST_MARKERS else ""
            pattern = marker + ("--" if line.dashed else "-")
            axes.plot(line.x, line.y, pattern, color=colour, label=line.label, markersize=4)
            if line.band:
                axes.fill_between(line.x, *_edges(plot, line), color=colour, alpha=0.2, linewidth=0)
        for x, label in plot.marks:
            axes.axvline(x, color="0.4", linestyle=":", linewidth=1)
            place = {"xycoords": ("data", "axes fraction"), "ha": "right", "va": "top"}
            axes.annotate(label, (x, 0.99), rotation=90, fontsize="small", **place)  # type: ignore[arg-type]
        if plot.log_y and any(y > 0 for line in plot.lines for y in line.y):
            axes.set_yscale("log", nonpositive="mask")
            bottom, top = axes.get_ylim()
            if top < 100 * bottom:
                axes.yaxis.set_major_locator(
                    LogLocator(subs=(1, 2, 5) if top > 5 * bottom else "all")
                )
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
        else:
            axes.set_ylim(bottom=0)
        if plot.log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        if plot.x_ticks:
            places, labels = zip(*plot.x_ticks, strict=True)
            crowded = len(labels) * max(map(len, labels)) > _MOST_TICK_LETTERS
            slant, side = (30, "right") if crowded else (0, "center")
            axes.set_xticks(places, labels, rotation=slant, ha=side)
            axes.set_xticks([], minor=True)
        axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        if plot.lines:
            axes.legend(frameon=False)
        if plot.note:
            figure.supxlabel(plot.note, fontsize="small", wrap=True)
    return figure
