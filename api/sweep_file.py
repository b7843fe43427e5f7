"""A sweep's TOML file. docs/sweep.md describes the format."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from neuroswitch.sim.sweep.charts import PlotChoices
from neuroswitch.sim.sweep.jobs import SweepError
from neuroswitch.sim.sweep.tables import Setting, described, names_in, varied_options

from .sweep_studies import STUDIES, Axes, Study
from .sweep_values import listed, read_values, shown, typed
from .text_file import read_text

FORMAT = 2
MOST_POINTS = 100_000
MOST_LETTERS = 2_000_000
USUAL_SEEDS = 5
OWN_KEYS = ("format", "study", "seeds", "case", "plot")
_COMMAND_LINE_ONLY = ("output", "json", "jobs", "scheduler")
_ABOVE = "belongs above the first [table]; move it up"


@dataclass(frozen=True)
class SweepFile:
    path: Path
    study: Study
    settings: tuple[Setting, ...]
    """Case by case, with the last key changing fastest. Paths are as the file has them."""
    seeds: tuple[int, ...]
    plot: PlotChoices


def read_sweep(path: str | Path) -> SweepFile:
    """Keys, types and the grid's size are checked here, and the values by the study."""
    text = read_text(path)
    try:
        return _sweep(Path(path), _parsed(text))
    except SweepError as error:
        raise SweepError(f"{path}: {error}") from None


def _parsed(text: str) -> dict[str, Any]:
    if len(text) > MOST_LETTERS:
        raise SweepError(f"It has over {MOST_LETTERS:,} letters; write long lists as ranges.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = f", in {text.split(chr(10))[int(place[1]) - 1]!r:.80}" if place else ""
        raise SweepError(
            f"This is not TOML: {error}{line}. Give each key once, as in load = [0.5, 0.9], with "
            'text in "straight quotes" and / in paths.'
        ) from None


def _sweep(path: Path, document: Mapping[str, Any]) -> SweepFile:
    top = _by_name(document)
    if "format" not in top:
        raise SweepError(f"It does not give its format; start it with the line format = {FORMAT}.")
    version = typed("format", top["format"], [int])
    if not 1 <= version <= FORMAT:
        raise SweepError(f"It has format {version}, but this version reads formats 1 to {FORMAT}.")
    study = STUDIES.get(typed("study", top["study"], [str]).lower()) if "study" in top else None
    if study is None:
        fault = f"There is no study {shown(top['study'])}" if "study" in top else "It has no study"
        raise SweepError(f'{fault}; write study = "NAME", with one of: {", ".join(STUDIES)}.')

    shared = _axes(study, {k: v for k, v in top.items() if k not in (*OWN_KEYS, "seed")})
    cases = top.get("case", [{}])
    if not (isinstance(cases, list) and cases and all(isinstance(case, dict) for case in cases)):
        raise SweepError("Each case is a table; start it with the line [[case]].")
    grids = [shared | _axes(study, _by_name(case)) for case in cases]
    if version == 1:
        grids = study.upgraded(grids)
    seeds = _seeds(top)
    _check_size(grids, len(seeds))
    settings = tuple(
        dict(zip(grid, values, strict=True)) for grid in grids for values in product(*grid.values())
    )
    if (twice := _repeat(frozenset(setting.items()) for setting in settings)) is not None:
        setting = described(dict(twice), varied_options(settings)) or "the same options"
        raise SweepError(f"Two cases have {setting}; give each setting once.")
    return SweepFile(path, study, settings, seeds, _plot(study, top.get("plot", {}), grids))


def _name(key: str) -> str:
    """`--hot-share`, `hot-share` and `Hot_Share` are all `hot_share`."""
    return re.sub(r"[-\s]", "_", key.strip().lstrip("-").lower())


def _by_name(table: Mapping[str, Any]) -> dict[str, Any]:
    if (name := _repeat(map(_name, table))) is not None:
        raise SweepError(f"{shown(name)} is given twice, in different spellings; give it once.")
    return {_name(key): value for key, value in table.items()}


def _repeat(values: Iterable[Any]) -> Any:
    return next((value for value, count in Counter(values).items() if count > 1), None)


def _axes(study: Study, table: Mapping[str, Any]) -> Axes:
    axes = {}
    for name, given in table.items():
        if name in (*OWN_KEYS, "seed"):
            raise SweepError(f"{name} is for the whole sweep, and {_ABOVE}.")
        if name in _COMMAND_LINE_ONLY:
            raise SweepError(f"{name} is not for the file; give --{name} on the command line.")
        if name not in study.types:
            known = [each.replace("_", "-") for each in (*study.types, *OWN_KEYS)]
            advice = _advice(name, known)
            if isinstance(given, dict) and _by_name(given).keys() & study.types.keys():
                advice = "options need no heading, so leave that line out."
            raise SweepError(f"{study.name} has no option {shown(name)}; {advice}")
        values = read_values(name, given, study.types[name])
        if name in study.specs and "choices" in study.specs[name].metadata:
            values = tuple(value.lower() for value in values)
        if name == "engine" and "board" in values:
            raise SweepError(
                "Points run side by side, and cannot share a board; give model or rtl."
            )
        axes[name] = _distinct(name, values)
    return axes


def _advice(name: str, known: Collection[str]) -> str:
    if close := get_close_matches(name, known, 1):
        return f"did you mean {close[0]}?"
    return f"give one of: {', '.join(known)}."


def _distinct(name: str, values: tuple[Any, ...]) -> tuple[Any, ...]:
    if (twice := _repeat(values)) is not None:
        raise SweepError(
            f"{name} has {shown(twice)} twice; give each value once, and decimals as in 0.5."
        )
    return values


def _seeds(top: Mapping[str, Any]) -> tuple[int, ...]:
    if "seed" in top and "seeds" in top:
        raise SweepError("It has both seed and seeds; give one of them.")
    key = "seed" if "seed" in top else "seeds"
    given = top.get(key, USUAL_SEEDS)
    seeds = _distinct(key, read_values(key, given, int))
    if key == "seed" or isinstance(given, list | dict):
        return seeds
    if not 1 <= seeds[0] <= MOST_POINTS:
        raise SweepError(f"seeds is {seeds[0]}; give how many, from 1 to {MOST_POINTS:,}.")
    return tuple(range(1, seeds[0] + 1))


def _check_size(grids: list[Axes], seeds: int) -> None:
    sizes = [prod(map(len, grid.values())) for grid in grids]
    if (points := sum(sizes) * seeds) > MOST_POINTS:
        largest = grids[sizes.index(max(sizes))]
        factors = [f"{len(values):,} of {k}" for k, values in largest.items() if len(values) > 1]
        cases = f", in the largest of {len(grids):,} cases" if len(grids) > 1 else ""
        raise SweepError(
            f"The grid has {points:,} points ({' × '.join([*factors, f'{seeds:,} seeds'])}{cases})"
            f", and the limit is {MOST_POINTS:,}; give fewer values, or split the sweep."
        )


def _plot(study: Study, given: Any, grids: list[Axes]) -> PlotChoices:
    if not isinstance(given, dict):
        raise SweepError("plot is a table; start it with the line [plot].")
    table = _by_name(given)
    for name in table:
        if name in (*study.types, *OWN_KEYS):
            raise SweepError(f"{name} is under [plot], but {_ABOVE}.")
        if name not in ("x", "y", "log"):
            raise SweepError(f"[plot] has no key {shown(name)}; give x, y or log.")
    x = _name(typed("x", table["x"], [str])) if "x" in table else None
    if x is not None and x not in names_in(grids):
        raise SweepError(
            f"x is {shown(x)}, not an option in the file; {_advice(x, names_in(grids))}"
        )
    y = tuple(_measure(study, each) for each in listed(table["y"])) if "y" in table else None
    return PlotChoices(x, y, typed("log", table["log"], [bool]) if "log" in table else None)


def _measure(study: Study, given: Any) -> str:
    # The hyphen of `buffer_1e-6` stays.
    name = re.sub(r"(?<!\de)-", "_", typed("y", given, [str]).strip().lower())
    known = study.result_fields
    if not any(f"{name.removeprefix('actual_')}_".startswith(f"{each}_") for each in known):
        raise SweepError(f"{study.name} measures no {shown(name)}; {_advice(name, sorted(known))}")
    return name
