"""`sweep`: a study over a grid of parameters and seeds."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from neuroswitch.fpga.files import publish
from neuroswitch.fpga.records import publish_run
from neuroswitch.fpga.tools import usable_cores
from neuroswitch.hdl.parameters import checked_whole
from neuroswitch.sim.study.files import csv_text
from neuroswitch.sim.study.plots import render
from neuroswitch.sim.study.progress import Progress, silent
from neuroswitch.sim.sweep import charts, tables
from neuroswitch.sim.sweep.cluster import run_on_cluster
from neuroswitch.sim.sweep.jobs import Outcome, SweepError, code_version
from neuroswitch.sim.sweep.processes import run_locally
from neuroswitch.sim.sweep.store import Store
from neuroswitch.sim.sweep.tables import Group, Setting

from .sweep_file import SweepFile, read_sweep
from .sweep_points import checked_points

RECORD_FORMAT = 1
MOST_JOBS = 1024
WAITING = "Waiting for the cluster's first worker"
_RECORD = "sweep.json"


@dataclass(frozen=True)
class Failure:
    setting: Setting
    seed: int
    error: str


@dataclass(frozen=True)
class SweepResult:
    study: str
    output: str
    points: int
    reused: int
    """Of the points, how many an earlier run had finished."""
    ran: int = 0
    """How many this run finished. The others are in `failures`."""
    failures: tuple[Failure, ...] = ()
    files: tuple[str, ...] = ()
    """The names of the tables and plots in `output`."""
    notes: tuple[str, ...] = ()
    groups: tuple[Group, ...] = field(default=(), repr=False)
    """For each setting, every seed's measures, and their means and intervals."""
    headlines: tuple[str, ...] = field(default=(), repr=False)
    """The measures that were chosen for showing."""


def sweep(
    file: str | Path,
    *,
    output: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    progress: Progress = silent,
) -> SweepResult:
    """Run every point of the TOML file's grid that the folder `output` does not hold yet.

    `output` is `build/NAME` for NAME.toml. Points run in `jobs` processes, by default one a core,
    or on the Dask cluster at the address `scheduler`. One that fails is listed in the result.
    With `dry_run`, the grid is only checked and counted.
    """
    _check_workers(jobs, scheduler)
    grid = read_sweep(file)
    points = checked_points(grid, progress)
    folder = Path("build", grid.path.stem) if output is None else Path(output)
    store = Store(folder / "finished")
    stored = (store.load(point.identity) for point in points)
    outcomes = {at: Outcome(found) for at, found in enumerate(stored) if found is not None}
    result = SweepResult(grid.study.name, str(folder), len(points), reused=len(outcomes))
    if dry_run:
        return result

    publish(folder, {})
    if places := [at for at in range(len(points)) if at not in outcomes]:
        todo, show = [points[at].job for at in places], partial(progress, "Running points")
        show(len(outcomes), len(points))
        if scheduler is None:
            ends = run_locally(todo, code_version(), jobs or usable_cores())
        else:
            waiting = partial(progress, WAITING, len(outcomes), len(points))
            ends = run_on_cluster(todo, code_version(), scheduler, waiting)
        with closing(ends):
            for at, outcome in ends:
                if not outcome.error:
                    store.save(points[places[at]].identity, outcome.measures)
                outcomes[places[at]] = outcome
                show(len(outcomes), len(points))
    return _concluded(grid, result, [outcomes[at] for at in range(len(points))], progress)


def _check_workers(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None:
        checked_whole("--jobs", jobs, 1, MOST_JOBS)
    if jobs is not None and scheduler is not None:
        raise SweepError("--jobs is for this machine's cores; with --scheduler, leave it out.")
    if scheduler is not None and not str(scheduler).strip():
        raise SweepError("--scheduler is empty; give an address, as in tcp://HOST:8786.")


def _concluded(
    grid: SweepFile, result: SweepResult, outcomes: Sequence[Outcome], progress: Progress
) -> SweepResult:
    """Write the tables and plots, which depend on the grid and its outcomes alone."""
    groups = list(_groups(grid, iter(outcomes)))
    measures = grid.study.headlines if grid.plot.y is None else grid.plot.y
    plots, notes = charts.plots(grid.study.name, groups, measures, grid.plot)
    notes += grid.study.cautions(outcome.measures for outcome in outcomes)
    files: dict[str, str | bytes] = {
        "points.csv": csv_text(tables.point_rows(groups)),
        "summary.csv": csv_text(tables.summary_rows(groups)),
    }
    for done, (name, plot) in enumerate(plots.items()):
        progress("Plotting", done, len(plots))
        files[f"{name}.png"] = render(plot)
    failures = tuple(
        Failure(group.setting, seed, outcome.error)
        for group in groups
        for seed, outcome in group.outcomes.items()
        if outcome.error
    )
    record = {
        "format": RECORD_FORMAT,
        "neuroswitch": code_version(),
        "study": grid.study.name,
        "settings": grid.settings,
        "seeds": grid.seeds,
        "failures": failures,
        "files": list(files),
    }
    publish_run(result.output, "sweep", files, _RECORD, record)
    return replace(
        result,
        ran=result.points - result.reused - len(failures),
        failures=failures,
        files=(*files, _RECORD),
        notes=tuple(notes),
        groups=tuple(groups),
        headlines=measures or grid.study.headlines,
    )


def _groups(grid: SweepFile, outcomes: Iterator[Outcome]) -> Iterator[Group]:
    for setting in grid.settings:
        by_seed = {
            seed: Outcome(grid.study.news(measures, [*setting, "seed"]), error)
            for seed, (measures, error) in zip(grid.seeds, outcomes, strict=False)
        }
        yield tables.grouped(setting, by_seed, grid.study.shares)
