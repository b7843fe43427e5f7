"""A network's demands, from a CSV file: a list of pairs, or a matrix."""

from pathlib import Path

import numpy as np

from neuroswitch.sim.topology.demands import merged_demands
from neuroswitch.sim.topology.draft import LARGEST_VALUE
from neuroswitch.sim.topology.network import Demands, Indices, Network, NetworkError, counted

from .edge_list import ENDS, node_names
from .link_values import RATE_UNITS, with_units
from .table_cells import Column, TableError, is_value
from .table_matrix import read_grid
from .table_rows import Row, Table, filled_width
from .tables import has_header, has_plain_points, read_columns

_RATES = ("rate", "demand", "traffic", "volume", "load", "value", "weight")
_COLUMNS = {**ENDS, "rate": (*with_units(_RATES, RATE_UNITS), *RATE_UNITS)}


def read_demands(path: str | Path, network: Network) -> Demands:
    """Each runs one way, as given."""
    table = Table(path)
    demands = _list(table, network) if has_header(table, ENDS) else _by_shape(table, network)
    try:
        return merged_demands(network, demands)
    except NetworkError as error:
        raise NetworkError(f"{path}: {error}") from None


def _by_shape(table: Table, network: Network) -> Demands:
    path, size = table.path, len(network.ids)
    rows = read_grid(table, size)
    while rows and not any(is_value(c) or network.knows(c) for c in rows[0][1]):
        rows = rows[1:]
    if not rows:
        raise TableError(f"{path} has no demands; give rows of source, target and rate.")
    (corner, *top), side = rows[0][1], [cells[0] for _, cells in rows[1:]]
    width = max(filled_width(cells) for _, cells in rows)
    is_square = len(rows) == size >= width and all(
        len(cells) >= size and all(map(is_value, {*cells} - {""})) for _, cells in rows
    )
    # A bare matrix may leave its diagonal empty, and then starts just as one with numbered labels.
    is_bare = is_square and {*top} - {""} != {*side}
    if side and not (is_bare or is_value(corner) or network.knows(corner)):
        top = (top + [""] * width)[: width - 1]
        targets = _nodes(Column(path, "a target", top, [rows[0][0]] * len(top)), network)
        sources = _nodes(Column(path, "a source", side, [line for line, _ in rows[1:]]), network)
        return _matrix(table, [(line, cells[1:]) for line, cells in rows[1:]], sources, targets)
    if is_square:
        if size == len(_COLUMNS) and any(rows[n][1][n].strip("0.,") for n in range(size)):
            raise TableError(
                f"{path} could be a list or a matrix; start a list with the header "
                "`source,target,rate`, or name a matrix's rows and columns."
            )
        return _matrix(table, rows, np.arange(size), np.arange(size))
    if width > len(_COLUMNS):
        height = counted(len(rows), "row") if len(rows) <= size else "too many rows"
        raise TableError(
            f"{path} has {height} of {width:,} cells, for {size:,} nodes; name the nodes "
            "in a first row and column, or give a list with the header `source,target,rate`."
        )
    return _list(table, network)


def _list(table: Table, network: Network) -> Demands:
    columns = read_columns(table, _COLUMNS)
    source, target = (_nodes(columns[end], network) for end in ENDS)
    return Demands(source, target, columns["rate"].numbers(0, LARGEST_VALUE))


def _matrix(table: Table, rows: list[Row], sources: Indices, targets: Indices) -> Demands:
    for role, nodes in (("rows", sources), ("columns", targets)):
        if len(np.unique(nodes)) < len(nodes):
            raise TableError(f"{table.path} has two {role} for one node; merge them.")
    width = len(targets)
    # A dash often marks the diagonal.
    cells = ["" if c == "-" else c for _, row in rows for c in (row + [""] * width)[:width]]
    lines = [line for line, _ in rows for _ in range(width)]
    column = Column(table.path, "a rate", cells, lines, "", has_plain_points(table.separator))
    rates = column.numbers(0, LARGEST_VALUE, default=0)
    return Demands(np.repeat(sources, width), np.tile(targets, len(sources)), rates)


def _nodes(column: Column, network: Network) -> Indices:
    nodes = {}
    for cell, name in dict(zip(column.cells, node_names(column), strict=True)).items():
        try:
            nodes[cell] = network.node(cell if network.knows(cell) else name)
        except NetworkError as error:
            line = column.lines[column.cells.index(cell)]
            raise NetworkError(f"{column.path}, line {line}: {error}") from None
    return np.fromiter(map(nodes.__getitem__, column.cells), np.int64, len(column.cells))
