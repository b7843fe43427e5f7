"""Check a core's exported Verilog against its golden model."""

from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from neuroswitch.fpga.cache import cached_file
from neuroswitch.fpga.files import publish
from neuroswitch.fpga.records import publish_run
from neuroswitch.fpga.sources import source_digest
from neuroswitch.fpga.trace import Trace
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.parameters import ParameterError, Parameters, checked_whole
from neuroswitch.sim.harness import Settings
from neuroswitch.sim.runner import Outcome, Simulator, run_bench
from neuroswitch.sim.stimulus import Pinout

from .cores import core_of, default_top

RECORD_FORMAT = 1
DEFAULT_CYCLES = 2000
MIN_CYCLES = 100
"""Fewer leave a bench no room for reset, traffic and draining its pipelines."""
MOST_CYCLES = 1_000_000
_MOST_TRACE_BYTES = 4 << 30


class CheckError(NeuroswitchError):
    """A core failed a check that it had to pass."""


@dataclass(frozen=True)
class CheckResult:
    """How many of the bench's tests passed and failed, and how each one ended."""

    passed: int
    failed: int
    tests: tuple[Outcome, ...]
    waves: Path | None


def check(
    parameters: Parameters,
    *,
    seed: int = 1,
    cycles: int = DEFAULT_CYCLES,
    simulator: Simulator = "icarus",
    waves: bool = False,
    output: str | Path | None = None,
) -> CheckResult:
    """Run the core's cocotb bench, each test for about `cycles` cycles.

    The folder `output` gets the simulator's log and the waves. It defaults to the working folder
    with `waves`, and otherwise to none.
    """
    seed = checked_whole("--seed", seed, 0, 2**32 - 1)
    cycles = checked_whole("--cycles", cycles, MIN_CYCLES, MOST_CYCLES)
    if waves and output is None:
        output = "."
    if output is not None:
        publish(output, {})
    bench, verilog, top, settings = _prepare(parameters, cycles)
    run = run_bench(bench, verilog, top, settings, seed=seed, simulator=simulator, waves=waves)
    paths = {}
    if output is not None:
        record = {"format": RECORD_FORMAT, "seed": seed, "cycles": cycles, "tests": run.tests}
        files: dict[str, str | bytes] = {f"{top}.log": run.log, **run.files}
        paths = publish_run(output, "check", files, f"{top}-check.json", record)
    return CheckResult(
        passed=sum(test.outcome == "passed" for test in run.tests),
        failed=len(run.failures),
        tests=run.tests,
        waves=next((paths[name] for name in run.files), None),
    )


def passing_trace(parameters: Parameters, cycles: int) -> Trace:
    """The ports of the core, from power-up, in a run that passed its bench's `selftest`."""
    bench, verilog, top, settings = _prepare(parameters, cycles)

    def run_selftest(_: Path) -> bytes:
        run = run_bench(bench, verilog, top, settings, only="selftest")
        if run.failures:
            raise CheckError(f"{top} failed its own bench: {run.failures[0].message}")
        if run.kept is None:
            raise CheckError(f"The selftest of {bench} kept no trace.")
        return run.kept

    sources = [verilog, str(cycles), version("numpy"), bench, _bench_digest(bench)]
    with np.load(cached_file("traces", ".npz", sources, run_selftest)) as columns:
        return dict(columns)


def _prepare(parameters: Parameters, cycles: int) -> tuple[str, str, str, Settings]:
    core, top = core_of(parameters), default_top(parameters)
    component = core.make(parameters)
    pinout = Pinout.of(component)
    _require_room(pinout, cycles)
    verilog = export_verilog(component, top, parameters=parameters)
    return core.bench_for(parameters), verilog, top, Settings(parameters, pinout, cycles)


def _require_room(pinout: Pinout, cycles: int) -> None:
    """A bench keeps every port's value in every cycle, as a Python integer and in an array."""
    most = _MOST_TRACE_BYTES // sum(48 + width // 2 for width in pinout.widths.values())
    if cycles > most:
        raise ParameterError(
            f"--cycles is {cycles}, for which this core's bench would need over "
            f"{_MOST_TRACE_BYTES >> 30} GB; give at most {most:,}, and try more seeds."
        )


def _bench_digest(bench: str) -> str:
    """Of all the code that the bench may use, so that an edit is never missed."""
    spec = find_spec(bench)
    assert spec and spec.origin, f"There is no module {bench}."
    return source_digest([Path(spec.origin).parent, "hdl", "fpga", "sim"])
