"""Fabrics against the thesis's operators (§4.3, §4.4), and against NetworkX."""

from itertools import permutations, product

import networkx as nx
import pytest

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.wta.fabric import BANYAN_FAMILY, FABRICS, MOST_LINKS, Fabric, standard_fabric

SWITCH = [("in0", "a"), ("in1", "a"), ("a", "out0"), ("a", "out1")]
UNEVEN = [("in0", "a"), ("in1", "a"), ("a", "b"), ("in2", "b"), ("b", "out0"), ("b", "c")]
UNEVEN += [("c", "out1"), ("c", "out2")]


def locators(source, target, stages):
    """The label after each R and B operator of §4.3, as bits with the highest first."""
    label, destination, labels = list(f"{source:0{stages}b}"), f"{target:0{stages}b}", []
    for k in range(stages):
        label[-1] = destination[k]
        labels.append("".join(label))
        if k < stages - 1:
            label[k], label[-1] = label[-1], label[k]
            labels.append("".join(label))
    return labels


def carries(fabric, targets):
    links = [
        link for source, target in enumerate(targets) for link in fabric.routes[source][target]
    ]
    return len(links) == len(set(links))


def test_the_thesis_s_example():
    assert locators(0b010, 0b101, 3) == ["011", "110", "110", "101", "101"]
    banyan = standard_fabric("banyan", 8)
    nodes = [banyan.links[link][1] for link in banyan.routes[0b010][0b101]]
    assert nodes == ["s1.1", "s2.3", "s3.2", "out5"]


@pytest.mark.parametrize("stages", [1, 2, 3, 4, 5])
def test_the_banyan_follows_the_r_and_b_operators(stages):
    ports = 1 << stages
    banyan, users = standard_fabric("banyan", ports), {}
    for source, target in product(range(ports), repeat=2):
        outlets = [int(label, 2) for label in locators(source, target, stages)[::2]]
        starts = [banyan.links[link][0] for link in banyan.routes[source][target][1:]]
        assert starts == [f"s{k}.{line // 2}" for k, line in enumerate(outlets, 1)]
        for link in enumerate([source, *outlets]):
            users.setdefault(link, []).append((source, target))
    assert sorted(banyan.constraint_sets) == sorted(map(tuple, users.values()))


@pytest.mark.parametrize(("name", "ports"), [*product(BANYAN_FAMILY, (2, 4)), ("banyan", 8)])
def test_equation_4_2_counts_the_permutations_carried(name, ports):
    fabric = standard_fabric(name, ports)
    assert sum(carries(fabric, each) for each in permutations(range(ports))) == ports ** (
        ports // 2
    )


def test_a_crossbar_carries_every_permutation():
    assert all(carries(standard_fabric("crossbar", 5), each) for each in permutations(range(5)))


@pytest.mark.parametrize("ports", [2, 4, 8, 16, 32, 64])
def test_the_omega_carries_every_shift(ports):
    omega = standard_fabric("omega", ports)
    assert all(
        carries(omega, [(i + shift) % ports for i in range(ports)]) for shift in range(ports)
    )


ALL = [*(standard_fabric(name, 16) for name in FABRICS), Fabric(UNEVEN)]
NAMES = [*FABRICS, "uneven"]


@pytest.mark.parametrize("fabric", ALL, ids=NAMES)
def test_routes_are_the_only_paths_that_networkx_finds(fabric):
    graph = nx.DiGraph(fabric.links)
    for source, target in product(range(fabric.ports), repeat=2):
        paths = list(nx.all_simple_edge_paths(graph, f"in{source}", f"out{target}"))
        assert paths == [[fabric.links[link] for link in fabric.routes[source][target]]]


@pytest.mark.parametrize("fabric", ALL, ids=NAMES)
def test_the_rota_is_legal_and_covers_every_pair_once(fabric):
    turns = [[(i, d) for i, d in enumerate(turn) if d is not None] for turn in fabric.rota]
    pairs = sorted(pair for turn in turns for pair in turn)
    assert pairs == list(product(range(fabric.ports), repeat=2))
    assert all(
        len(set(turn) & set(users)) <= 1 for turn in turns for users in fabric.constraint_sets
    )


@pytest.mark.parametrize("name", BANYAN_FAMILY[1:])
def test_the_family_is_one_graph_with_its_ports_in_other_orders(name):
    banyan, other = standard_fabric("banyan", 8), standard_fabric(name, 8)
    assert nx.vf2pp_is_isomorphic(nx.DiGraph(banyan.links), nx.DiGraph(other.links))
    assert set(banyan.links) != set(other.links)


@pytest.mark.parametrize(
    ("wiring", "message"),
    [
        ([], "has 0 ports"),
        ([("in0", "out0")], "has 1 ports"),
        ([*SWITCH, ("in64", "a")], "has 65 ports"),
        (SWITCH[:-1], "0 links from out1 and 0 to it"),
        ([*SWITCH, ("in0", "a")], "2 links from in0"),
        ([*SWITCH, ("a", "in1")], "1 links from in1 and 1 to it"),
        ([*SWITCH, ("a", "b"), ("b", "a")], "has a loop"),
        ([*SWITCH, ("a", "typo")], "no link from node 'typo'"),
        ([*SWITCH, ("typo", "a")], "no link to node 'typo'"),
        ([("in0", "out0"), ("in1", "out1")], "0 routes from in0 to out1"),
        ([*UNEVEN, ("a", "c")], "2 routes from in0 to out1"),
        ([*UNEVEN, ("a", "b")], "2 routes from in0 to out0"),
        ([("a", "b")] * (MOST_LINKS + 1), "at most 4096"),
    ],
)
def test_a_bad_wiring_is_refused(wiring, message):
    with pytest.raises(ParameterError, match=message):
        Fabric(wiring)


def test_the_family_needs_a_power_of_two():
    with pytest.raises(ParameterError, match="--ports 8 or --fabric crossbar"):
        standard_fabric("omega", 6)
