"""Generate a core: its Verilog, and what a user needs to take it into a design."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from neuroswitch.fpga.c_header import c_header
from neuroswitch.fpga.files import publish
from neuroswitch.fpga.identifiers import check_module_name
from neuroswitch.fpga.records import publish_run
from neuroswitch.fpga.testbench import bench_module_name, replay_testbench
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.parameters import Parameters
from neuroswitch.hdl.registers import register_map

from .check import passing_trace
from .cores import core_of, default_top
from .datasheet import datasheet, manifest

TESTBENCH_CYCLES = 1000

# Names and text are quoted, or YAML would read a module called `on` or `null` as something else.
_FUSESOC_CORE = """\
CAPI=2:
name: "::{top}:{version}"
description: {summary}

filesets:
  rtl:
    files: ["{verilog}"]
    file_type: verilogSource-2005
  testbench:
    files: ["{testbench}"]
    file_type: verilogSource-2005
{header_fileset}
targets:
  default:
    filesets: [rtl{also_header}]
    toplevel: "{top}"
  sim:
    description: Run the self-checking testbench in Icarus Verilog
    filesets: [rtl, testbench{also_header}]
    toplevel: "{bench_module}"
    flow: sim
    flow_options:
      tool: icarus
  lint:
    description: Lint with Verilator
    filesets: [rtl]
    toplevel: "{top}"
    flow: lint
    flow_options:
      tool: verilator
"""
# As a `user` file, it is copied with the core and no simulator tries to compile it.
_HEADER_FILESET = """\
  header:
    files: ["{header}"]
    file_type: user
"""


@dataclass(frozen=True)
class GenResult:
    """The name of the generated module, and the files written."""

    top: str
    verilog: Path
    testbench: Path
    fusesoc: Path
    manifest: Path
    datasheet: Path
    header: Path | None = None
    """For C, if the core has registers."""


def gen(
    parameters: Parameters, *, output: str | Path, name: str | None = None, reset_low: bool = False
) -> GenResult:
    """Write the core into the folder `output`, as the module `name` (`neuroswitch_<core>`).

    The testbench replays a run that passed the core's bench, so a failing core is not written.
    """
    core = core_of(parameters)
    top = default_top(parameters) if name is None else name
    check_module_name(top, ())
    publish(output, {})
    component = core.make(parameters)
    verilog = export_verilog(component, top, parameters=parameters, reset_low=reset_low)
    trace = passing_trace(parameters, TESTBENCH_CYCLES)

    names = {
        "verilog": f"{top}.v",
        "testbench": f"{bench_module_name(top)}.v",
        "fusesoc": f"{top}.core",
        "manifest": f"{top}.json",
        "datasheet": f"{top}.md",
    }
    if registers := register_map(parameters):
        names["header"] = f"{top}.h"
    facts = manifest(component, parameters, top, reset_low, names)
    texts = {
        "verilog": verilog,
        "testbench": replay_testbench(component, top, parameters, trace, reset_low),
        "fusesoc": _FUSESOC_CORE.format(
            top=top,
            version=version("neuroswitch"),
            summary=json.dumps(core.summary),
            bench_module=bench_module_name(top),
            header_fileset=_HEADER_FILESET.format(**names) if registers else "",
            also_header=", header" if registers else "",
            **names,
        ),
        "datasheet": datasheet(component, parameters, facts),
    }
    if registers:
        texts["header"] = c_header(registers, top)
    files = {names[role]: text for role, text in texts.items()}
    paths = publish_run(output, "gen", files, names["manifest"], facts)
    return GenResult(top, **{role: paths[file] for role, file in names.items()})
