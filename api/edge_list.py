"""A network from a CSV file with one edge a row."""

import re
from pathlib import Path

import numpy as np

from neuroswitch.sim.topology.draft import LONGEST_NAME, Draft, Edge, Node
from neuroswitch.sim.topology.network import MOST_EDGES, Reals, check_size, folded, listed

from .link_values import HEADINGS, RANGES
from .table_cells import Column, TableError, is_number, is_value
from .table_rows import Table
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
    optional = {**HEADINGS, "weight": ("cost", "metric")}
    columns = read_columns(Table(path), ENDS, optional, most_rows=MOST_EDGES, rows_are="edges")
    count, notes = len(columns["source"].cells), []
    if "weight" in columns and not {"delay", "length"} & columns.keys():
        columns["length"] = columns["weight"]
        notes.append("The weights are taken as lengths.")
    pairs = list(zip(*(node_names(columns[end]) for end in ENDS), strict=True))
    _check_header(columns["source"], columns["target"], pairs)

    spellings: dict[str, str] = {}
    names = dict.fromkeys(name for pair in pairs for name in pair)
    id_of = {name: spellings.setdefault(folded(name), name) for name in names}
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

    def name(text: str) -> str | None:
        is_error = text.startswith("#") and is_value(text)
        if is_error or not (0 < len(text) <= LONGEST_NAME and text.isprintable()):
            return None
        return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)

    return column.converted(
        name, f"give a node's name, of 1 to {LONGEST_NAME} printable characters"
    )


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
