from math import nan

import networkx as nx
import numpy as np
import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.sim.study.plots import render
from neuroswitch.sim.topology.assembly import assemble
from neuroswitch.sim.topology.draft import Draft, Edge, Node
from neuroswitch.sim.topology.network import NetworkError
from neuroswitch.sim.topology.picture import draw_network


def chain(name, values, places=None):
    nodes = [Node(str(n), "", *(places[n] if places else ())) for n in range(len(values) + 1)]
    edges = [Edge(str(n), str(n + 1), **{name: value}) for n, value in enumerate(values)]
    return assemble(Draft("chain", nodes, edges))[0]


def pairs_of(network):
    return set(zip(network.demands.source.tolist(), network.demands.target.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "values", "delays"),
    [
        ("length", [0, 10, 50], [1, 5, 21]),
        ("length", [10, nan, 30], [5, 9, 13]),
        ("length", [0, 0], [9, 9]),
        ("length", [nan], [9]),
        ("delay", [0, 3, nan, 7], [1, 3, 3, 7]),
        ("delay", [0.001, 0.002], [6, 12]),
        ("delay", [0, 0], [1, 1]),
    ],
)
def test_delays(name, values, delays):
    assert chain(name, values).delay == pytest.approx(delays)


def test_a_missing_delay_comes_from_coordinates_and_else_from_the_median():
    network = chain("delay", [4, nan, nan], [(0, 0), (2, 0), (2, 5), (nan, nan)])
    assert network.delay == pytest.approx([4, 10, 7])


def test_capacities_are_relative_to_the_median():
    assert chain("capacity", [10, 40, nan, 100]).capacity == pytest.approx([0.25, 1, 1, 2.5])


def test_an_id_wins_over_a_label_and_an_ambiguous_label_lists_its_ids():
    nodes = [Node("0", "1"), Node("1", "Brno"), Node("2", "Brno"), Node("3", "Praha")]
    network, _ = assemble(Draft("n", nodes, [Edge("0", "1")]))
    assert [network.node(name) for name in ("1", "Praha", " praha")] == [1, 3, 3]
    with pytest.raises(NetworkError, match="ids: 1, 2"):
        network.node("Brno")
    with pytest.raises(NetworkError, match=r"no node 'Zlin'.*3 \(Praha\)"):
        network.node("Zlin")


@pytest.mark.parametrize(
    ("name", "graph"),
    [
        ("ring:5", nx.cycle_graph(5)),
        ("mesh:3x4", nx.grid_2d_graph(3, 4)),
        ("Torus:3X4", nx.grid_2d_graph(3, 4, periodic=True)),
        ("torus:2x3", nx.circular_ladder_graph(3)),
        ("fattree:2", nx.path_graph(5)),
    ],
)
def test_shapes(name, graph):
    network = read_network(name)
    assert nx.is_isomorphic(nx.Graph(network.links.tolist()), graph)
    assert {*network.delay} == {9} and {*network.capacity} == {1}


def test_a_fat_tree_has_a_path_through_each_core_switch_and_traffic_at_its_edge():
    network = read_network("fattree:6")
    ends = network.node("edge0"), network.node("edge17")
    assert len(list(nx.all_shortest_paths(nx.Graph(network.links.tolist()), *ends))) == 9
    assert {network.labels[node][:4] for node in network.demands.source} == {"edge"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((name, "can be generated") for name in ("ring", "ring:2", "mesh:4", "fattree:3")),
        *((name, "2,000 nodes") for name in ("ring:2001", "torus:99999x99999", "fattree:42")),
        ("backbone/world", "2,000 nodes"),
        ("mesh:1x1", "no link"),
        ("sndlib/abilen", "try sndlib/abilene"),
        ("sndlib/../sndlib/abilene", "topohub has no network"),
        ("geant", "such as sndlib/geant"),
        ("net.xlsx", "give .graphml"),
    ],
)
def test_a_bad_name_is_refused(name, message):
    with pytest.raises(NetworkError, match=message):
        read_network(name)


def test_sndlib_demands_are_made_symmetric():
    network = read_network("sndlib/abilene")
    matrix = np.zeros((12, 12))
    matrix[network.demands.source, network.demands.target] = network.demands.rate
    assert (matrix == matrix.T).all() and matrix.max() > 100 * matrix[matrix > 0].min()
    assert (len(network.links), network.delay.mean()) == (15, pytest.approx(9))


def test_generated_demands_are_all_pairs_and_then_a_few_for_each_node():
    assert len(pairs_of(read_network("ring:32"))) == 32 * 31
    large = read_network("ring:2000")
    assert {*np.bincount(large.demands.source)} == {8}
    assert pairs_of(large) == {pair[::-1] for pair in pairs_of(large)}
    first, same, other = (pairs_of(read_network("ring:99", seed=seed)) for seed in (1, 1, 2))
    assert first == same != other


def test_generated_demands_stay_within_a_component():
    draft = Draft("n", [Node(id) for id in "abcde"], [Edge("a", "b"), Edge("d", "e")])
    assert pairs_of(assemble(draft)[0]) == {(0, 1), (1, 0), (3, 4), (4, 3)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("placed", [0, 1, 3])
def test_a_picture_places_every_node_and_takes_labels_as_text(placed):
    labels = [r"$\bad{$", "東京", "c", "d", "alone"]
    nodes = [Node(str(n), text, *[n, n * n] * (n < placed)) for n, text in enumerate(labels)]
    network, _ = assemble(Draft("$^$", nodes, [Edge(str(n), str(n + 1)) for n in range(3)]))
    figure = draw_network(network, [[0.1, 0.5], [0.9, 0.2], [0, 0]], route=[0, 1, 2])
    links, dots = figure.axes[0].collections
    assert links.get_array().tolist() == [0.5, 0.9, 0]
    assert len({(x, y) for x, y in dots.get_offsets() if np.isfinite(x + y)}) == 5
    assert (figure.axes[0].lines[0].get_xydata() == dots.get_offsets()[:3]).all()
    assert render(figure).startswith(b"\x89PNG")
