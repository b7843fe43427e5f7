"""`topo`: what was read from a network, and what was assumed."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from neuroswitch.fpga.files import publish
from neuroswitch.sim.study.files import Rows, save_study
from neuroswitch.sim.topology.bounds import shortest_path_loads
from neuroswitch.sim.topology.network import Network, Reals
from neuroswitch.sim.topology.picture import draw_network

from .networks import read_network


@dataclass(frozen=True)
class TopoResult:
    name: str
    nodes: int
    links: int
    components: int
    max_degree: int
    diameter: int
    """In hops, within a component."""
    demands: int
    """Ordered pairs of nodes that have traffic."""
    min_delay: float
    """Of a link, in slots."""
    mean_delay: float
    max_delay: float
    assumptions: tuple[str, ...]
    network: Network = field(repr=False)


def topo(
    network: str | Path,
    *,
    demands: str | Path | None = None,
    seed: int = 1,
    output: str | Path | None = None,
) -> TopoResult:
    """Read a network as `net` would. `output` is a folder for its tables and its picture."""
    read = read_network(network, demands, seed)
    hops = read.hop_counts()
    result = TopoResult(
        name=read.name,
        nodes=len(read.ids),
        links=len(read.links),
        components=int(read.components.max()) + 1,
        max_degree=int(read.degrees.max()),
        diameter=int(hops[np.isfinite(hops)].max()),
        demands=len(read.demands.rate),
        min_delay=float(read.delay.min()),
        mean_delay=float(read.delay.mean()),
        max_delay=float(read.delay.max()),
        assumptions=read.assumptions,
        network=read,
    )
    if output is not None:
        publish(output, {})
        loads = shortest_path_loads(read)
        loads /= loads.max()
        save_study(
            output,
            "topo",
            parameters={"network": str(network), "demands": demands and str(demands), "seed": seed},
            result=result,
            tables=_tables(read, loads),
            plots={"network": draw_network(read, loads)},
        )
    return result


def _tables(network: Network, loads: Reals) -> dict[str, Rows]:
    """Named apart from the likely inputs, which they would otherwise overwrite."""
    ids, demands = np.array(network.ids), network.demands
    tables = {
        "topo-nodes": {
            "id": ids,
            "label": np.array(network.labels),
            "degree": network.degrees,
            "component": network.components,
        },
        "topo-links": {
            "source": ids[network.links[:, 0]],
            "target": ids[network.links[:, 1]],
            "delay": network.delay,
            "capacity": network.capacity,
            "load_forward": loads[:, 0],
            "load_back": loads[:, 1],
        },
        "topo-demands": {
            "source": ids[demands.source],
            "target": ids[demands.target],
            "rate": demands.rate,
        },
    }
    return {
        name: [list(columns), *zip(*(each.tolist() for each in columns.values()), strict=True)]
        for name, columns in tables.items()
    }
