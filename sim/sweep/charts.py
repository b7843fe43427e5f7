"""A sweep's plots: a measure against one option, with a line for each setting of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan, sqrt
from operator import itemgetter
from statistics import median
from textwrap import fill
from typing import Any

from ..study.plots import Line, Plot
from .tables import Estimate, Group, cell, described, names_in, varied_options

MOST_LINES = 7
"""As many as there are colours. More go on further pictures."""
MOST_PICTURES = 12
"""Of one measure."""
_MOST_TICKS = 12
_TITLE_LETTERS = 70
_WIDE_RANGE = 100


@dataclass(frozen=True)
class PlotChoices:
    """What is None is chosen to suit the sweep."""

    x: str | None = None
    y: tuple[str, ...] | None = None
    log: bool | None = None


def plots(
    study: str, groups: Sequence[Group], measures: Sequence[str], choices: PlotChoices
) -> tuple[dict[str, Plot], list[str]]:
    """By file name, with a note on whatever was left out."""
    varied = varied_options([group.setting for group in groups])
    x = choices.x or _best_x(groups, varied)
    axis = _Axis([group.setting.get(x) for group in groups])
    pictures = _pictures(groups, [name for name in varied if name != x])
    fixed = described(groups[0].setting, [k for k in groups[0].setting if k not in (*varied, x)])
    found = names_in(group.estimates for group in groups)
    made, notes = {}, []
    for measure in measures:
        if measure not in found:
            if choices.y:
                notes.append(f"No point has a number for {measure}; see the columns of points.csv.")
            continue
        for number, (heading, lines) in enumerate(pictures[:MOST_PICTURES], 1):
            name = measure if len(pictures) == 1 else f"{measure}-{number}"
            facts = ", ".join(filter(None, [heading, fixed]))
            title = fill(f"{study}: {facts}" if facts else study, _TITLE_LETTERS, max_lines=3)
            made[name] = _plot(title, x, axis, measure, lines, choices.log)
    if len(pictures) > MOST_PICTURES and made:
        notes.append(
            f"Only {MOST_PICTURES} of each measure's {len(pictures):,} pictures were drawn; "
            "summary.csv has every setting."
        )
    return made, notes


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _best_x(groups: Sequence[Group], varied: Sequence[str]) -> str:
    """Best is a number that every setting has, then the most values, then the last in the file."""

    def merit(name: str) -> tuple[bool, bool, int]:
        values = {group.setting.get(name) for group in groups}
        return None not in values, all(map(_is_number, values)), len(values)

    return max(reversed(varied), key=merit, default="")


class _Axis:
    """Where each value of an option lies. Names are spaced evenly."""

    def __init__(self, values: Sequence[Any]) -> None:
        values = list(dict.fromkeys(values))
        self.numeric = all(map(_is_number, values))
        self.places = {value: value if self.numeric else at for at, value in enumerate(values)}
        self.log = self.numeric and _grows_by_factors(values)
        whole = all(type(value) is int for value in values)
        labelled = not self.numeric or ((whole or self.log) and len(values) <= _MOST_TICKS)
        self.ticks = [(at, _tick(value)) for value, at in self.places.items() if labelled]


def _grows_by_factors(values: Sequence[float]) -> bool:
    """Such as 4, 8, 16, 32, whose median is nearer the ends' geometric mean than their mean."""
    least, most = min(values), max(values)
    return 0 < 8 * least <= most and median(values) < (sqrt(least * most) + (least + most) / 2) / 2


def _tick(value: Any) -> str:
    return {None: "default", (): "none"}.get(value) or str(cell(value))


_Lines = dict[str, list[Group]]


def _pictures(groups: Sequence[Group], options: Sequence[str]) -> list[tuple[str, _Lines]]:
    """Each with its heading. The first options tell pictures apart, and the rest tell lines."""
    for split in range(max(1, len(options))):
        pictures: dict[str, _Lines] = {}
        for group in groups:
            lines = pictures.setdefault(described(group.setting, options[:split]), {})
            lines.setdefault(described(group.setting, options[split:]), []).append(group)
        if all(len(lines) <= MOST_LINES for lines in pictures.values()):
            break
    return [
        (heading, dict(list(lines.items())[first : first + MOST_LINES]))
        for heading, lines in pictures.items()
        for first in range(0, len(lines), MOST_LINES)
    ]


def _plot(title: str, x: str, axis: _Axis, measure: str, lines: _Lines, log: bool | None) -> Plot:
    def placed(group: Group) -> tuple[float, Estimate]:
        return axis.places[group.setting.get(x)], group.estimates.get(measure, Estimate(0, nan))

    rows = {label: sorted(map(placed, each), key=itemgetter(0)) for label, each in lines.items()}
    found = [each for row in rows.values() for _, each in row if each.seeds]
    means = [each.mean for each in found]
    if log is None:
        log = bool(means) and 0 < _WIDE_RANGE * min(means) < max(means)
    # With nothing above 0, the axis is drawn linear.
    log = log and any(mean > 0 for mean in means)

    drawn = []
    for number, (label, row) in enumerate(rows.items()):
        aside = 0 if axis.numeric else 0.08 * (number - (len(lines) - 1) / 2)
        shown = [Estimate(0, nan) if log and each.mean <= 0 else each for _, each in row]
        line = Line(
            label or ("default" if len(lines) > 1 else "mean"),
            [place + aside for place, _ in row],
            [each.mean for each in shown],
            [_band(each) for each in shown],
            joined=axis.numeric and sum(each.seeds > 0 for each in shown) > 1,
        )
        drawn.append(line)
    return Plot(
        title, x, measure, drawn, log, _note(found, log), log_x=axis.log, x_ticks=axis.ticks
    )


def _band(found: Estimate) -> tuple[float, float]:
    return (nan, nan) if found.low is None or found.high is None else (found.low, found.high)


def _note(found: Sequence[Estimate], log: bool) -> str:
    seeds, sentences = sorted({each.seeds for each in found}), []
    if max(seeds, default=1) > 1:
        count = " to ".join(map(str, sorted({seeds[0], seeds[-1]})))
        sentences.append(f"Means of {count} seeds, with 95% confidence intervals.")
    if log and any(_band(each)[0] <= 0 < each.mean for each in found):
        sentences.append("Those that reach 0 are cut off below.")
    if log and any(each.mean <= 0 for each in found):
        sentences.append("Means of 0 are not drawn.")
    return " ".join(sentences)
