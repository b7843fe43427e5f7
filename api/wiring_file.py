"""A user's own fabric, from a CSV file with one link a row."""

from pathlib import Path

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.wta.fabric import Fabric, Wiring

from .table_cells import TableError
from .tables import read_columns

LONGEST_NAME = 64
_COLUMNS = {"from": ("source", "src", "start"), "to": ("target", "destination", "dst", "end")}


def read_wiring(path: str | Path) -> Wiring:
    """The links in the columns `from` and `to`, checked to give one route for each pair of ports.

    Letter case in names does not matter.
    """
    columns = read_columns(path, _COLUMNS)
    starts, ends = (map(str.casefold, columns[name].texts(LONGEST_NAME)) for name in _COLUMNS)
    wiring = tuple(zip(starts, ends, strict=True))
    try:
        return Fabric(wiring).links
    except ParameterError as error:
        raise TableError(f"{path}: {error}") from None
