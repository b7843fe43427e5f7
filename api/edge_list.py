"""A network from a CSV file with one edge a row."""

import re
from pathlib import Path
from unicodedata import normalize

import numpy as np

from neuroswitch.sim.topology.draft import LONGEST_NAME, Draft, Edge, Node
from neuroswitch.sim.topology.network import Reals, check_size, listed

from .link_values import HEADINGS, RANGES
from .table_cells import Column, TableError, is_number, is_value
from .tables import plain_heading, read_columns

_PLACES = ("node", "site", "router")
ENDS = {
    "source": ("from", "src", "start", "origin", *(f"{p} {n}" for p in _PLACES for n in "a1")),
    "target": (
        *("to", "dst", "dest", "destination", "end"),
        *(f"{p} {n}" for p in _PLACES for n in "b2"),
    ),
}


def read_edge_list(path: Path) -> Draft:
    columns = read_columns(path, ENDS, {**HEADINGS, "weight": ("cost", "metric")})
    count, notes = len(columns["source"].cells), []
    check_size(str(path), 0, count)
    if "weight" in columns and not {"delay", "length"} & columns.keys():
        columns["length"] = columns["weight"]
        notes.append("The weights are taken as lengths.")
    pairs = list(zip(*(node_names(columns[end]) for end in ENDS), strict=True))
    _check_header(columns["source"], columns["target"], pairs)

    spellings: dict[str, str] = {}
    names = dict.fromkeys(name for pair in pairs for name in pair)
    id_of = {name: spellings.setdefault(normalize("NFKC", name).casefold(), name) for name in names}
    check_size(str(path), len(spellings))
    if respelled := [f"{name} for {id}" for name, id in id_of.items() if name != id]:
        notes.append(f"Took {listed(respelled)}, since only the case or form of letters differs.")
    ids = list(spellings.values())
    if all(map(str.isdecimal, ids)):
        ids.sort(key=int)

    def values(name: str) -> Reals:
        return columns[name].optional_numbers(*RANGES[name]) if name in columns else missing

    missing = np.full(count, np.nan)
    rows = zip(pairs, *map(values, HEADINGS), strict=True)
    edges = [Edge(id_of[source], id_of[target], *numbers) for (source, target), *numbers in rows]
    return Draft(path.name, [Node(id) for id in ids], edges, notes=notes)


def node_names(column: Column) -> list[str]:
    """A spreadsheet may write the node 7 as 7.0 in one column and not in the other."""
    names = column.texts(LONGEST_NAME)
    for row, name in enumerate(names):
        if name.startswith("#") and is_value(name):
            raise column.error(row, "give a node's name")
    return [re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", name) for name in names]


def _check_header(source: Column, target: Column, pairs: list[tuple[str, ...]]) -> None:
    """Any two words could be nodes, so a header and a first edge can pass for each other."""
    headings = [plain_heading(column.heading) for column in (source, target)]
    first, later = pairs[0], {name for pair in pairs[1:] for name in pair}
    if not source.heading:
        doubtful = first if later and later.isdisjoint(first) else ()
    elif headings != list(ENDS) and not {*map(plain_heading, (*first, *later))}.isdisjoint(
        headings
    ):
        doubtful = (source.heading, target.heading)
    else:
        return
    if not all(map(is_number, doubtful)):
        raise TableError(
            f"{source.path}: {','.join(doubtful)!r:.60} could be a header or an edge; "
            "start the file with the header `source,target`."
        )
