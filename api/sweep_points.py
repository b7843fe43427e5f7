"""From a sweep's file to its jobs. Every setting is checked here, before any of them runs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.sim.study.progress import Progress
from neuroswitch.sim.sweep.jobs import InputFile, Job, SweepError, code_version
from neuroswitch.sim.sweep.tables import described, varied_options

from .sweep_file import SweepFile
from .sweep_studies import read_file, run_point
from .text_file import MOST_BYTES

_FUNCTION = f"{run_point.__module__}:{run_point.__name__}"


class Point(NamedTuple):
    job: Job
    identity: dict[str, Any]
    """All that decides its result."""


def checked_points(sweep: SweepFile, progress: Progress) -> list[Point]:
    """Setting by setting, each with every seed."""
    study, folder, varied = sweep.study, sweep.path.parent, varied_options(sweep.settings)
    read, snapshot, settle = lru_cache(maxsize=16)(read_file), cache(_snapshot), study.settler()
    points: list[Point] = []
    for place, setting in enumerate(sweep.settings):
        progress("Checking the grid", place, len(sweep.settings))
        with _blaming(sweep, described(setting, varied)):
            paths = {k: folder / v for k, v in setting.items() if study.is_file(k, v, folder)}
            copies = {name: snapshot(path) for name, path in paths.items()}
            # No limit on a seed depends on the other options.
            for seed in (min(sweep.seeds),) if place else (max(sweep.seeds), min(sweep.seeds)):
                options = {**setting, **paths, "seed": seed}
                parameters = study.make(options, read)
            settled = settle(parameters, options)
        files = {name: file for name, (file, _) in copies.items()}
        decisive = {**settled, **{name: digest for name, (_, digest) in copies.items()}}
        identity = {"neuroswitch": code_version(), "study": study.name, "options": decisive}
        for seed in sweep.seeds:
            job = Job(_FUNCTION, {"study": study.name, **setting, "seed": seed}, files)
            points.append(Point(job, identity | {"seed": seed}))
    return points


@contextmanager
def _blaming(sweep: SweepFile, setting: str) -> Iterator[None]:
    try:
        yield
    except NeuroswitchError as error:
        where = f", at {setting}" if setting else ""
        is_misplaced = setting and str(error).endswith("; leave it out.")
        advice = " Or give it in a [[case]], with the values that it suits." if is_misplaced else ""
        raise SweepError(f"{sweep.path}{where}: {error}{advice}") from None


def _snapshot(path: Path) -> tuple[InputFile, dict[str, str]]:
    """Every point gets these bytes, whatever happens to the file meanwhile."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise SweepError(
            f"Cannot read {path}: {error.strerror}. A path starts from the sweep's own folder."
        ) from None
    if len(content) > MOST_BYTES:
        raise SweepError(f"{path} is over {MOST_BYTES >> 20} MiB; give a smaller file.")
    # The suffix decides how a network is read.
    digest = {"suffix": path.suffix.lower(), "sha256": hashlib.sha256(content).hexdigest()}
    return InputFile(path.name, content), digest
