"""One point of a sweep, as plain data that any machine with this version can run."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...fpga.sources import source_digest
from ...hdl.errors import NeuroswitchError

Measures = dict[str, bool | int | float | str | None]


class SweepError(NeuroswitchError):
    """A sweep cannot start or cannot go on."""


class InputFile(NamedTuple):
    name: str
    content: bytes


class Job(NamedTuple):
    function: str
    """`module:name` of a function that takes one mapping, and returns `Measures`."""
    arguments: Mapping[str, Any]
    files: Mapping[str, InputFile]
    """Further arguments. The function gets the path of a copy of each."""


class Outcome(NamedTuple):
    measures: Measures
    error: str = ""


def perform(job: Job) -> Outcome:
    """Run a job in this process."""
    try:
        with TemporaryDirectory() as folder:
            paths = {key: Path(folder, key, file.name) for key, file in job.files.items()}
            for key, path in paths.items():
                path.parent.mkdir()
                path.write_bytes(job.files[key].content)
            return Outcome(resolve_name(job.function)({**job.arguments, **paths}))
    except NeuroswitchError as error:
        return Outcome({}, str(error))
    except Exception as error:  # One point's fault must not cost the others.
        return Outcome({}, f"{type(error).__name__}: {error}")


@cache
def code_version() -> str:
    """The release, and a digest of the source, which changes in a clone while the release stays."""
    return version("neuroswitch") + "+" + source_digest(["hdl", "fpga", "sim", "api"])[:12]
