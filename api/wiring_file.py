"""A user's own fabric or multistage switch, from a CSV file with one link a row."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neuroswitch.hdl.circuit import multistage
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.wta.fabric import MOST_LINKS, Fabric, Wiring

from .table_cells import TableError
from .table_rows import Table
from .tables import read_columns

LONGEST_NAME = 64
_COLUMNS = {"from": ("source", "src", "start"), "to": ("target", "destination", "dst", "end")}


def read_wiring(path: str | Path) -> Wiring:
    """An arbiter's links, checked to give one route for each pair of ports."""
    with _links(path, MOST_LINKS) as wiring:
        return Fabric(wiring).links


def read_multistage(path: str | Path) -> Wiring:
    """A path finder's links, checked to form stages."""
    with _links(path, multistage.MOST_LINKS + 2 * multistage.MOST_PORTS) as wiring:
        multistage.Multistage.of_wiring(wiring)
        return wiring


@contextmanager
def _links(path: str | Path, most: int) -> Iterator[Wiring]:
    """The columns `from` and `to`, in any letter case. A fault found in them names the file."""
    columns = read_columns(Table(path), _COLUMNS, most_rows=most, rows_are="links")
    starts, ends = (map(str.casefold, columns[name].texts(LONGEST_NAME)) for name in _COLUMNS)
    wiring = tuple(zip(starts, ends, strict=True))
    try:
        yield wiring
    except ParameterError as error:
        raise TableError(f"{path}: {error}") from None
