"""`neuroswitch build`."""

from typing import Annotated

from cyclopts import Parameter

from neuroswitch import api
from neuroswitch.fpga.families import ECP5, ICE40
from neuroswitch.hdl.parameters import Parameters

from .core_command import core_command
from .options import DEFAULT_OUTPUT, BoardName, Json, Output
from .report import report, waiting

_CLOCK = (
    f"The core's clock. By default {ECP5.default_clock_mhz:g} on an ECP5 "
    f"and {ICE40.default_clock_mhz:g} on an iCE40."
)


@core_command
def build(
    parameters: Parameters,
    *,
    board: BoardName,
    output: Output = DEFAULT_OUTPUT,
    clock_mhz: Annotated[float | None, Parameter(help=_CLOCK)] = None,
    seeds: Annotated[int, Parameter(help="Placements to try if the clock is narrowly missed.")] = 3,
    json: Json = False,
) -> None:
    with waiting("Simulating, synthesizing, placing and routing"):
        result = api.build(parameters, board=board, output=output, clock_mhz=clock_mhz, seeds=seeds)
    report(result, json)
