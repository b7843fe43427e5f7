"""Running Verilog files as a user would, and Amaranth's own simulator as a reference."""

import subprocess

from amaranth.hdl import ClockDomain, Module
from amaranth.sim import Simulator

from neuroswitch.fpga.tools import find_program
from neuroswitch.fpga.trace import to_column, to_integers
from neuroswitch.hdl.ports import flat_ports


def _run(program, *arguments, folder):
    command = [find_program(program), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def icarus(folder, *sources, standard="2005"):
    """Compile without a warning, and run in `folder`."""
    compiler = _run("iverilog", f"-g{standard}", "-o", "run.vvp", *sources, folder=folder)
    assert (compiler.returncode, compiler.stderr) == (0, "")
    return _run("vvp", "-n", "run.vvp", folder=folder)


def assert_lint_free(folder, verilog):
    assert "lint_off" not in verilog
    (folder / "linted.v").write_text(verilog)
    lint = _run("verilator", "--lint-only", "linted.v", folder=folder)
    assert (lint.returncode, lint.stderr) == (0, "")


def amaranth_trace(component, inputs):
    """Apply row t of every input in cycle t, and record all ports."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.component = component
    signals = {"rst": domain.rst} | {port.name: port.value for port in flat_ports(component)}
    rows = {name: to_integers(column) for name, column in inputs.items()}
    history = {name: [] for name in signals}

    async def drive(context):
        for cycle in range(len(rows["rst"])):
            for name, values in rows.items():
                context.set(signals[name], values[cycle])
            for name, signal in signals.items():
                history[name].append(context.get(signal.as_unsigned()))
            await context.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(drive)
    simulator.run()
    return {name: to_column(history[name], len(signal)) for name, signal in signals.items()}


def as_lists(trace):
    return {name: to_integers(column) for name, column in trace.items()}
