"""The networks and demands on which routing is measured."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import permutations, product
from pathlib import Path

import networkx as nx
import numpy as np

from neuroswitch.api.networks import read_network
from neuroswitch.sim.topology.network import Demands, Network

Cases = dict[str, Callable[[], Network]]
_BACKBONES = (
    "abilene geant nobel-eu germany50 cost266 janos-us "
    "atlanta france india35 nobel-us norway polska"
)


def _of_links(name: str, links: Iterable[tuple[object, object, float]]) -> Network:
    with tempfile.TemporaryDirectory() as folder:
        rows = "".join(f"{one},{other},{delay}\n" for one, other, delay in links)
        (path := Path(folder, f"{name}.csv")).write_text(f"source,target,delay\n{rows}")
        return read_network(path)


def _between(network: Network, pairs: Iterable[tuple[str, str]]) -> Network:
    """Return the network with equal demands between these pairs of nodes, and no others."""
    source, target = np.array(sorted((network.node(a), network.node(b)) for a, b in pairs)).T
    return replace(network, demands=Demands(source, target, np.ones(len(source))))


def _shifted(names: list[str], by: int) -> list[tuple[str, str]]:
    return list(zip(names, names[by:] + names[:by], strict=True))


def _permuted(name: str, seed: int) -> Network:
    """Return the network with each node sending to one other, chosen at random."""
    network = read_network(name)
    order = np.random.default_rng(seed).permutation(network.ids).tolist()
    return _between(network, _shifted(order, 1))


def _to_a_few(name: str, sinks: int, seed: int) -> Network:
    network = read_network(name)
    order = np.random.default_rng(seed).permutation(network.ids).tolist()
    return _between(network, product(order[sinks:], order[:sinks]))


def leaf_spine(pattern: str, leaves: int = 4, spines: int = 4, missing: int = 0) -> Network:
    """Return a fabric with demands between its leaves. The first few links may be missing."""
    names = [f"L{leaf}" for leaf in range(leaves)]
    links = [(leaf, f"S{spine}", 4) for leaf, spine in product(names, range(spines))]
    pairs = _shifted(names, 1) if pattern == "permutation" else permutations(names, 2)
    return _between(_of_links("leaf-spine", links[missing:]), pairs)


def _of_graph(name: str, graph: nx.Graph, delay: float) -> Network:
    edges = nx.convert_node_labels_to_integers(graph).edges
    return _of_links(name, ((one, other, delay) for one, other in edges))


def _far_apart(name: str, factor: float) -> Network:
    network = read_network(name)
    return replace(network, delay=network.delay * factor)


def _on_nobel_eu(*pairs: tuple[str, str]) -> Network:
    return _between(read_network("sndlib/nobel-eu"), pairs)


def _fat_tree_permutation() -> Network:
    return _between(read_network("fattree:4"), _shifted([f"edge{n}" for n in range(8)], 4))


def _diamond() -> Network:
    links = [(one, other, 20) for one, other in ("AB", "BD", "AC", "CD")]
    return _between(_of_links("diamond", links), [("A", "D")])


def _named(*names: str) -> Cases:
    return {f"`{name}`": partial(read_network, name) for name in names}


BACKBONES: Cases = {name: partial(read_network, f"sndlib/{name}") for name in _BACKBONES.split()}

FEW_LARGE_FLOWS: Cases = _named("fattree:4", "fattree:8", "torus:6x6") | {
    "`fattree:4`, permutation": _fat_tree_permutation,
    "4×4 leaf-spine, permutation": partial(leaf_spine, "permutation"),
    "4×4 leaf-spine, all to all": partial(leaf_spine, "all"),
    "one flow on two equal paths": _diamond,
    "nobel-eu, one flow": partial(_on_nobel_eu, ("Madrid", "Warsaw")),
    "nobel-eu, three flows": partial(
        _on_nobel_eu, ("Madrid", "Warsaw"), ("London", "Athens"), ("Oslo", "Rome")
    ),
    "germany50, permutation": partial(_permuted, "sndlib/germany50", 1),
}

UNSEEN: Cases = _named("sndlib/pioro40", "topozoo/Bics", "mesh:5x5", "ring:12") | {
    "5-dimensional hypercube": partial(_of_graph, "hypercube", nx.hypercube_graph(5), 3),
    "random 4-regular graph of 40": partial(
        _of_graph, "regular", nx.random_regular_graph(4, 40, seed=7), 6
    ),
    "6×3 leaf-spine less a link, all to all": partial(leaf_spine, "all", 6, 3, 1),
    "`torus:5x5`, permutation": partial(_permuted, "torus:5x5", 5),
    "cost266, all to three nodes": partial(_to_a_few, "sndlib/cost266", 3, 11),
    "janos-us with ten times the delays": partial(_far_apart, "sndlib/janos-us", 10),
}
"""These played no part in choosing the rules or their constants."""
