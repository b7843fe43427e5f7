"""The time and memory of every command, on small, usual and large inputs."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from neuroswitch.api import board_emulate
from neuroswitch.fpga.files import CACHE_VARIABLE, cache_folder
from neuroswitch.fpga.loader import LOADER
from neuroswitch.fpga.tools import python_path
from neuroswitch.hdl.wta import WtaParameters

from .page import table
from .timing import machine

_WTA_PORTS = (3, 6, 20)
"""Its logic grows with the square of its ports."""
_POINTS = (4, 40, 400)

# Each size of these leaves something of its own in the cache, or in its output folder.
_KEPT = (
    ("gen spp --ports 3 --entries {}", (5, 512, 8192)),
    ("gen clos --ports {}", (6, 24, 240)),
    ("synth wta --board icebreaker --seeds 1 --ports {}", _WTA_PORTS),
    ("build wta --board icebreaker --clock-mhz 18 --ports {}", _WTA_PORTS),
    ("board emulate wta --ports {}", _WTA_PORTS),
    ("board test --port wta-6 --cycles {}", (200, 2000, 20_000)),
    ("sweep {}-points.toml --jobs 1", _POINTS),
)
# All sizes of these share what the first one compiles.
_SHARED = (
    ("check wta --ports 7 --cycles {}", (200, 2000, 20_000)),
    ("queue --fabric crossbar --ports 12 --load 0.85 --slots {}", (2000, 300_000, 3_000_000)),
    ("queue --fabric crossbar --load 0.85 --slots 50000 --ports {}", (3, 6, 60)),
    ("topo {}", ("ring:7", "mesh:9x11", "mesh:30x33")),
    ("net sndlib/pdh --load 0.7 --slots {}", (3000, 100_000, 1_000_000)),
    ("net {} --slots 60000", ("ring:7", "gabriel/50/1", "gabriel/500/1")),
    ("calls --fabric clos --ports 90 --calls {}", (1000, 500_000, 5_000_000)),
    ("calls --ports {}", (12, 100, 1000)),
    ("calls --fabric clos --ports 12 --engine rtl --calls {}", (1000, 20_000, 200_000)),
    ("train --rows 5 --cols 3 --weight-error 6 --cycles {}", (300, 10_000, 100_000)),
    ("train --weight-error 3 --cols 2 --rows {}", (2, 3, 30)),
    ("reproduce table-4.1a --ports 8 --slots {}", (3000, 7000, 70_000)),
)
_UNCACHED = (
    ("board info --port wta-{}", _WTA_PORTS),
    ("board program build/wta-icebreaker.bin --board icebreaker", ("",)),
    ("doctor", ("",)),
)
_GRID = """\
format = 2
study = "queue"
fabric = "crossbar"
ports = 12
slots = 2000
load = {{ from = 0.5, to = 0.899, step = {step} }}
seeds = 2
"""


def by_size() -> str:
    heading = ["command", "first", "MB", "repeated", "from Python", "MB"]
    with TemporaryDirectory() as folder:
        rows = list(_rows(Path(folder)))
    return f"""## Time and memory of the commands

Seconds of processor time, tools included, on {machine()}.
Each command has a small, a usual and a ten times larger input, none of which anything was tuned on.

- "First" is with a cache that holds only what the rows above left in it. A study's first row
  includes compiling its model, which serves every size.
- "Repeated" is the same command line again. "From Python" is one more call of its function in that
  process, so it has no start-up.
- MB is the peak of the largest process, tools included.
- `board emulate` is timed until it serves. The port `wta-N` is an emulated `wta --ports N`, whose
  own time is left out. `board program` runs a loader that does nothing.

{table(heading, rows)}"""


def _rows(folder: Path) -> Iterator[list[str]]:
    environment = _prepare(folder)

    def run(line: str, times: int) -> list[str]:
        command = [sys.executable, "-m", f"{__package__}.one_command", str(times), *line.split()]
        printed = subprocess.check_output(command, cwd=folder, env=environment)
        seconds, kilobytes = json.loads(printed.splitlines()[-1])
        return [*(f"{each:.2f}" for each in seconds), f"{kilobytes / 1024:.0f}"]

    with ExitStack() as emulators:
        for ports in _WTA_PORTS:
            emulator = emulators.enter_context(board_emulate(WtaParameters(ports=ports)))
            (folder / f"wta-{ports}").symlink_to(emulator.port)
        for cases, firsts in [(_SHARED, 1), (_KEPT, 3), (_UNCACHED, 0)]:
            for pattern, sizes in cases:
                for place, line in enumerate(map(pattern.format, sizes)):
                    first = run(line, 1) if place < firsts else ["", ""]
                    yield [f"`{line}`", *first, *run(line, 2)]


def _prepare(folder: Path) -> dict[str, str]:
    """The commands' inputs, and an environment with an empty cache and a mock loader."""
    for points in _POINTS:
        (folder / f"{points}-points.toml").write_text(_GRID.format(step=0.8 / points))
    (folder / LOADER).write_text("#!/bin/sh\n")
    (folder / LOADER).chmod(0o700)
    (folder / "cache").mkdir()
    (folder / "cache" / "programs").symlink_to(cache_folder("programs"))
    return os.environ | {
        CACHE_VARIABLE: str(folder / "cache"),
        "PATH": os.pathsep.join([str(folder), *os.get_exec_path()]),
        "PYTHONPATH": python_path(),
    }
