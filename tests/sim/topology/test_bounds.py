from collections import Counter
from dataclasses import replace
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.sim.topology import bounds
from neuroswitch.sim.topology.assembly import assemble
from neuroswitch.sim.topology.draft import Draft, Edge, Node
from neuroswitch.sim.topology.network import Demands, NetworkError


def with_demands(network, *rows):
    return replace(network, demands=Demands(*map(np.array, zip(*rows, strict=True))))


def random_network(seed):
    """Sparse enough to have several components."""
    random, graph = np.random.default_rng(seed), nx.gnm_random_graph(16, 19, seed)
    edges = [Edge(str(a), str(b), *random.uniform(1, 9, 3)) for a, b in graph.edges]
    network, _ = assemble(Draft("random", [Node(str(node)) for node in graph], edges))
    for link, delay, capacity in zip(network.links, network.delay, network.capacity, strict=True):
        graph.add_edge(*link, delay=delay, capacity=capacity)
    rates = random.uniform(1, 5, len(network.demands.rate))
    return replace(network, demands=network.demands._replace(rate=rates)), graph


@pytest.mark.parametrize(
    ("demands", "shortest", "best"),
    [
        ([(0, 1, 4.0)], 1 / 4, 2 / 4),
        # Each direction has its own capacity.
        ([(0, 1, 1.0), (1, 0, 1.0)], 1, 2),
        # Node 0 has two links to send on.
        ([(0, 1, 3e9), (0, 4, 1e9)], 1 / 3e9, 2 / 4e9),
        # Two hops clockwise put 2 on a link, or three the other way put 3: split 3 to 2.
        ([(n, (n + 2) % 5, 1.0) for n in range(5)], 1 / 2, 1 / 2 + 1 / 3),
    ],
)
def test_a_ring_worked_by_hand(demands, shortest, best):
    ring = with_demands(read_network("ring:5"), *demands)
    assert bounds.shortest_path_scale(ring) / shortest == pytest.approx(1)
    assert bounds.max_concurrent_flow(ring) / best == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_shortest_paths_agree_with_networkx(seed):
    network, graph = random_network(seed)
    flows, hops = Counter(), bounds.next_hops(network)
    for source, target, rate in zip(*network.demands, strict=True):
        path = nx.shortest_path(graph, source, target, "delay")
        assert hops[target, path].tolist() == [*path[1:], -1]
        flows.update(dict.fromkeys(pairwise(path), rate))
    expected = [flows[a, b] / graph[a][b]["capacity"] for a, b in network.arcs]
    assert bounds.shortest_path_loads(network).ravel() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_of_one_demand_is_the_maximum_flow(seed):
    network, graph = random_network(seed)
    source, target = np.argsort(network.degrees)[-2:]
    best = bounds.max_concurrent_flow(with_demands(network, (source, target, 1.0)))
    assert best == pytest.approx(nx.maximum_flow_value(graph, source, target))


def test_a_mesh_is_bound_by_its_bisection():
    # Eight nodes send to eight others over four links.
    assert bounds.max_concurrent_flow(read_network("mesh:4x4")) == pytest.approx(4 / 64)


def test_too_large_a_bound_is_refused():
    with pytest.raises(NetworkError, match="the limit is"):
        bounds.max_concurrent_flow(read_network("torus:20x20"))
