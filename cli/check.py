"""`neuroswitch check`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from neuroswitch import api
from neuroswitch.api.check import DEFAULT_CYCLES
from neuroswitch.hdl.parameters import Parameters
from neuroswitch.sim.runner import Simulator

from .core_command import core_command
from .options import Json, Logs
from .report import print_table, report


@core_command
def check(
    parameters: Parameters,
    *,
    seed: Annotated[int, Parameter(help="Seed of the random traffic.")] = 1,
    cycles: Annotated[int, Parameter(help="Length of each test.")] = DEFAULT_CYCLES,
    simulator: Annotated[Simulator, Parameter(help="What runs the Verilog.")] = "icarus",
    waves: Annotated[bool, Parameter(help="Record the waveforms.")] = False,
    output: Logs = None,
    json: Json = False,
) -> int:
    result = api.check(
        parameters, seed=seed, cycles=cycles, simulator=simulator, waves=waves, output=output
    )
    if json:
        report(result, json)
    else:
        print_table([(test.name, test.outcome) for test in result.tests])
        print(f"\n{result.passed} passed, {result.failed} failed")
        if result.waves:
            print(f"Waves: {result.waves}")
    for test in result.tests:
        if test.outcome == "failed":
            print(f"{test.name}: {test.message}", file=sys.stderr)
    return 1 if result.failed else 0
