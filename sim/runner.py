"""Run a cocotb bench on exported Verilog, and read its results."""

import json
import os
import pickle
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from xml.etree import ElementTree

from neuroswitch.fpga.files import CACHE_VARIABLE, cache_folder
from neuroswitch.fpga.tools import find_program, python_path
from neuroswitch.hdl.errors import NeuroswitchError

from .harness import KEPT_FILE, SETTINGS_FILE, Settings
from .launch import DESIGN_FILE, SIMULATORS

Simulator = Literal["icarus", "verilator"]

# Settings of cocotb's that would override ours if they were inherited.
_INHERITED = re.compile(r"COCOTB_.*|GPI_.*|PYGPI_.*|PYTEST_CURRENT_TEST|WAVES|GUI|PYTHONOPTIMIZE")


@dataclass(frozen=True)
class Outcome:
    """How one test of a bench ended."""

    name: str
    outcome: Literal["passed", "failed", "skipped"]
    message: str = ""


@dataclass(frozen=True)
class BenchRun:
    """What a run left. A bench that could not run or finish has a failed test, "simulation"."""

    tests: tuple[Outcome, ...]
    log: str
    files: dict[str, bytes]
    """The wave file, if one was asked for, by a name that suits it."""
    kept: bytes | None
    """The trace handed to `Harness.keep`, as a NumPy .npz file."""

    @property
    def failures(self) -> list[Outcome]:
        return [test for test in self.tests if test.outcome == "failed"]


def run_bench(
    bench: str,
    verilog: str,
    top: str,
    settings: Settings,
    *,
    seed: int = 1,
    simulator: Simulator = "icarus",
    waves: bool = False,
    only: str | None = None,
) -> BenchRun:
    """Run the tests of the module `bench`, or `only` one of them, on the module `top`."""
    if simulator not in SIMULATORS:
        raise NeuroswitchError(
            f"--simulator is {simulator!r}; give one of: {', '.join(SIMULATORS)}."
        )
    test_filter = only and rf"\.{re.escape(only)}$"
    arguments = dict(
        simulator=simulator, top=top, bench=bench, seed=seed, waves=waves, test_filter=test_filter
    )
    with TemporaryDirectory(prefix="neuroswitch-") as name:
        folder = Path(name)
        (folder / DESIGN_FILE).write_text(verilog, encoding="utf-8")
        (folder / SETTINGS_FILE).write_bytes(pickle.dumps(settings))
        process = subprocess.run(
            [sys.executable, "-m", f"{__package__}.launch", json.dumps(arguments)],
            cwd=folder,
            env=_environment(simulator),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        tests = _read_results(folder / "results.xml")
        if process.returncode != 0 or all(test.outcome == "skipped" for test in tests):
            fault = "The simulator stopped." if process.returncode else "The bench ran no test."
            tests.append(Outcome("simulation", "failed", f"{fault}\n{_last_words(process.stdout)}"))
        wave_file, kept = folder / SIMULATORS[simulator].waves.format(top=top), folder / KEPT_FILE
        return BenchRun(
            tuple(tests),
            process.stdout,
            {top + wave_file.suffix: wave_file.read_bytes()} if wave_file.exists() else {},
            kept.read_bytes() if kept.exists() else None,
        )


def _environment(simulator: Simulator) -> dict[str, str]:
    inherited = {name: text for name, text in os.environ.items() if not _INHERITED.fullmatch(name)}
    # Last, so that an installed tool's folder hides nothing that is already on PATH.
    tools = [str(find_program(program).parent) for program in SIMULATORS[simulator].programs]
    return inherited | {
        "PATH": os.pathsep.join([*os.get_exec_path(), *tools]),
        "PYTHONPATH": python_path(),
        # The process has a working folder of its own.
        CACHE_VARIABLE: str(cache_folder()),
        "COCOTB_ANSI_OUTPUT": "0",
        # Rewriting assertions would recompile every module that the bench imports.
        "COCOTB_REWRITE_ASSERTION_FILES": "",
    }


def _read_results(path: Path) -> list[Outcome]:
    cases = ElementTree.parse(path).iter("testcase") if path.exists() else ()
    return [_outcome(case) for case in cases]


def _outcome(case: ElementTree.Element) -> Outcome:
    name = case.attrib["name"]
    for fault in (*case.iter("failure"), *case.iter("error")):
        kind, message = fault.get("type", "AssertionError"), fault.get("message", "").strip()
        if kind != "AssertionError":
            message = f"{kind}: {message}"
        # A bare `assert` has no message, but its traceback quotes it.
        return Outcome(name, "failed", message or _failed_assertion(fault.text or ""))
    return Outcome(name, "passed" if case.find("skipped") is None else "skipped")


def _failed_assertion(traceback: str) -> str:
    return "".join(re.findall(r"(?m)^ +(assert\b.*)", traceback)[-1:]) or "An assertion failed."


def _last_words(log: str) -> str:
    """The end of a log, without Python's stack frames."""
    frames = r"(?m)^( *)Traceback \(most recent call last\):\n(?:\1 .*\n)*"
    return "\n".join(re.sub(frames, "", log).strip().splitlines()[-8:])
