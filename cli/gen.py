"""`neuroswitch gen`."""

from typing import Annotated

from cyclopts import Parameter

from neuroswitch import api
from neuroswitch.hdl.parameters import Parameters

from .core_command import core_command
from .options import DEFAULT_OUTPUT, Json, Output
from .report import report


@core_command
def gen(
    parameters: Parameters,
    *,
    output: Output = DEFAULT_OUTPUT,
    name: Annotated[str | None, Parameter(help="Top module. By default neuroswitch_CORE.")] = None,
    reset_low: Annotated[bool, Parameter(help="Use aclk and aresetn, not clk and rst.")] = False,
    json: Json = False,
) -> None:
    report(api.gen(parameters, output=output, name=name, reset_low=reset_low), json)
