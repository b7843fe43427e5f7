"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from neuroswitch.fpga.boards import BOARDS

DEFAULT_OUTPUT = Path("build")

Json = Annotated[bool, Parameter(help="Print one JSON object instead of a table.")]
BoardName = Annotated[str, Parameter(help=f"One of: {', '.join(BOARDS)}.")]
Output = Annotated[Path, Parameter(alias="-o", help="Folder for the files.")]
Logs = Annotated[Path | None, Parameter(alias="-o", help="Folder in which to keep the logs.")]
