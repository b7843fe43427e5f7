"""A network and its demands, from a name or from the user's files."""

from dataclasses import replace
from pathlib import Path

from neuroswitch.sim.topology.draft import assemble
from neuroswitch.sim.topology.hub import hub_network
from neuroswitch.sim.topology.network import Network
from neuroswitch.sim.topology.shapes import is_shape, shape


def read_network(
    name_or_path: str | Path, demands: str | Path | None = None, seed: int = 1
) -> Network:
    name = str(name_or_path)
    network, note = assemble(shape(name) if is_shape(name) else hub_network(name), seed)
    return replace(network, assumptions=(*network.assumptions, note))
