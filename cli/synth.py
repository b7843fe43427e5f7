"""`neuroswitch synth`."""

from typing import Annotated

from cyclopts import Parameter

from neuroswitch import api
from neuroswitch.hdl.parameters import Parameters

from .core_command import core_command
from .options import BoardName, Json, Logs
from .report import report, waiting


@core_command
def synth(
    parameters: Parameters,
    *,
    board: BoardName,
    seeds: Annotated[int, Parameter(help="Placements to take the median of.")] = 3,
    output: Logs = None,
    json: Json = False,
) -> None:
    with waiting("Synthesizing, placing and routing"):
        result = api.synth(parameters, board=board, seeds=seeds, output=output)
    report(result, json)
