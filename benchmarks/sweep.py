"""A sweep's wall time on one process, on all cores and on a Dask cluster, and that of a rerun."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from neuroswitch.api.sweep import sweep
from neuroswitch.fpga.tools import usable_cores

from .page import table
from .timing import machine

_GRID = """\
format = 2
study = "queue"
fabric = "crossbar"
ports = 16
policy = ["proposing", "islip", "output"]
load = {{ from = 0.5, to = 0.9, step = 0.1 }}
seeds = {seeds}
slots = {slots}
"""
_SEEDS, _SLOTS = 8, 100_000


def scaling() -> str:
    from distributed import LocalCluster

    cores, runs = usable_cores(), {}
    with TemporaryDirectory() as name:
        grid, folder = Path(name, "grid.toml"), Path(name)
        grid.write_text(_GRID.format(seeds=1, slots=100))
        sweep(grid, output=folder / "warm", jobs=1)  # Compiling is left out of the times.
        grid.write_text(_GRID.format(seeds=_SEEDS, slots=_SLOTS))

        def measure(label: str, output: str, **options: object) -> None:
            start = time.perf_counter()
            result = sweep(grid, output=folder / output, **options)
            seconds = time.perf_counter() - start
            assert not result.failures, result.failures
            written = [(folder / output / f"{n}.csv").read_bytes() for n in ("points", "summary")]
            runs[label] = (result.ran, seconds, written)

        measure("one process", "one", jobs=1)
        measure(f"all {cores} cores", "all")
        with LocalCluster(
            n_workers=cores,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster:
            measure(f"{cores} local Dask workers", "dask", scheduler=cluster.scheduler_address)
        measure("a rerun", "one")

    _, alone, tables = runs["one process"]
    rows = [
        [label, ran, f"{seconds:.1f}", f"{alone / seconds:.2f}", "yes" if csv == tables else "no"]
        for label, (ran, seconds, csv) in runs.items()
    ]
    return f"""## Sweeps

The grid of [examples/policies.toml](../examples/policies.toml), with {_SEEDS} seeds and
{_SLOTS:,} slots. Wall times of one run, from reading the file to the last plot, on
{machine()}.

{table(["on", "points run", "seconds", "speed-up", "same CSV"], rows)}"""
