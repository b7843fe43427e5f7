"""A network and its demands, from a name or from the user's files."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from neuroswitch.hdl.parameters import checked_whole
from neuroswitch.sim.topology.assembly import assemble
from neuroswitch.sim.topology.draft import Draft
from neuroswitch.sim.topology.hub import hub_network, is_hub_name, suggestions
from neuroswitch.sim.topology.network import Network, NetworkError
from neuroswitch.sim.topology.shapes import FORMS, is_shape, shape

from .demand_file import read_demands
from .edge_list import read_edge_list
from .graph_files import read_gml, read_graphml

_READERS = {".graphml": read_graphml, ".xml": read_graphml, ".gml": read_gml} | dict.fromkeys(
    (".csv", ".tsv", ".txt", ".edges", ".edgelist", ""), read_edge_list
)


def read_network(
    name_or_path: str | Path, demands: str | Path | None = None, seed: int = 1
) -> Network:
    """A topohub name, a generated shape, or a GraphML, GML or CSV file.

    `demands` is a CSV file to use in place of the network's own, or of those that `seed` generates.
    """
    seed = checked_whole("--seed", seed, 0, 2**32 - 1)
    network, note = assemble(_draft(name_or_path), seed)
    if demands is not None:
        network = replace(network, demands=read_demands(demands, network))
        note = f"The demands are from {Path(demands).name}, each one way."
    return replace(network, assumptions=(*network.assumptions, note))


def _draft(name_or_path: str | Path) -> Draft:
    name, path = str(name_or_path), Path(name_or_path)
    is_file = exists = False
    with suppress(OSError):  # The name may be too long for a file.
        is_file, exists = path.is_file(), path.exists()
    if is_shape(name) and not is_file:
        return shape(name)
    if is_hub_name(name) and not is_file:
        return hub_network(name)
    if not path.suffix and not exists:
        raise NetworkError(
            f"There is no network or file {name!r:.60}; give a topohub name such as "
            f"{suggestions(name)}, a GraphML, GML or CSV file, or {FORMS}."
        )
    if path.suffix.lower() not in _READERS:
        raise NetworkError(
            f"{path} is not a kind of file that holds a network; give .graphml, .gml or .csv."
        )
    return _READERS[path.suffix.lower()](path)
