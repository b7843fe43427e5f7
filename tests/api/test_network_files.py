import os
import re

import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.hdl.errors import NeuroswitchError

# A repeated label, a node with no place, an isolated node, parallel edges and a self-loop.
NODES = [("Pori", 0, 60), ("Oulu", 2, 60), ("Oulu", 2, 63), ("Ii", None, None), ("Utö", 5, 5)]
EDGES = [(0, 1), (1, 0), (1, 2), (2, 2), (2, 3)]
KEYS = "".join(
    f'<key id="{name[:2]}" for="node" attr.name="{name}"/>'
    for name in ("label", "Longitude", "Latitude")
)


def graphml(body, keys=KEYS):
    namespace = 'xmlns="http://graphml.graphdrawing.org/xmlns"'
    return f"<graphml {namespace}>{keys}<graph>{body}</graph></graphml>"


def quirky_graphml():
    body = ""
    for id, (label, x, y) in enumerate(NODES):
        place = f'<data key="Lo">{x}</data><data key="La">{y}</data>' if y else ""
        body += f'<node id="{id}"><data key="la">{label}</data>{place}</node>'
    return graphml(body + "".join(f'<edge source="{a}" target="{b}"/>' for a, b in EDGES))


def quirky_gml():
    body = ""
    for id, (label, x, y) in enumerate(NODES):
        body += f'node [ id {id} label "{label}" {f"Longitude {x} Latitude {y}" if y else ""} ]\n'
    body += "".join(f"edge [ source {a} target {b} ]\n" for a, b in EDGES)
    return f'Creator "a graph [ editor"\ngraph [\n{body}]'


@pytest.fixture
def saved(tmp_path):
    def save(text, name="net.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(("name", "text"), [("n.GraphML", quirky_graphml), ("n.gml", quirky_gml)])
def test_the_quirks_of_real_files(saved, name, text):
    network = read_network(saved(text(), name))
    assert network.labels == tuple(label for label, _, _ in NODES)
    assert network.links.tolist() == [[0, 1], [1, 2], [2, 3]]
    assert network.capacity.tolist() == [2, 1, 1]
    # At 60° north, two degrees of longitude are as long as one of latitude.
    assert network.delay == pytest.approx([5, 13, 9], abs=0.01)
    assert network.components.tolist() == [0, 0, 0, 0, 1]
    for fact in ("1 self-loop", "1 parallel edge", "coordinates", "length for 1 link"):
        assert fact in " ".join(network.assumptions)


def test_graphml_defaults_and_control_characters(saved):
    keys = KEYS + '<key id="d" for="edge" attr.name="delay"><default>4</default></key>'
    body = '<node id="a"><data key="la">x&#10;y</data></node><node id="b"/><node id="c"/>'
    body += '<edge source="a" target="b"/><edge source="b" target="c"><data key="d">7</data></edge>'
    network = read_network(saved(graphml(body, keys), "n.graphml"))
    assert (network.labels, network.delay.tolist()) == (("x y", "b", "c"), [4, 7])


@pytest.mark.parametrize(
    "text",
    [
        "source,target,delay,capacity\n1,2,2.5,10\n2,10,4,30\n",
        "\ufeffLinks;;;\r\n\r\nBandwidth (Gbps);To;From;Delay (ms)\r\n10;2;1;2,5\r\n30;10;2;4\r\n",
        "1,2.0,2.5,,10\n2,10.0,4,,30\n",
        "# node1 node2 latency bw\n10 2 4 30\n1 2 2.5 10\n",
    ],
)
def test_forms_of_one_edge_list(saved, text):
    network = read_network(saved(text))
    assert (network.ids, network.links.tolist()) == (("1", "2", "10"), [[0, 1], [1, 2]])
    assert (network.delay.tolist(), network.capacity.tolist()) == ([2.5, 4], [0.5, 1.5])


def test_weights_are_lengths_and_letter_case_is_ignored(saved):
    network = read_network(saved("source,target,weight\nPori,Oulu,1\nＯULU,Ii,3\n"))
    assert (network.ids, network.delay.tolist()) == (("Pori", "Oulu", "Ii"), [5, 13])


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("graphml", '<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "XML entities"),
        ("graphml", "<graphml><graph>", "not well-formed"),
        ("graphml", "<html/>", "0 graphs"),
        ("graphml", graphml("<node/>"), "<node> with no id"),
        ("graphml", graphml('<node id="a"/>' * 2), "two nodes with the id 'a'"),
        ("graphml", graphml('<node id="a"/><edge source="a" target="b"/>'), "edge to 'b'"),
        ("graphml", graphml('<node id="a"/>' * 2001), "2,000 nodes"),
        ("gml", "graph [" + "node [ ]" * 2001, "2,000 nodes"),
        ("gml", "graph [ node [ id 0 ]", "not valid GML"),
        ("gml", "graph [ node 3 ]", "not valid GML"),
        ("gml", "graph [" + "a [" * 5000, "not valid GML"),
        ("gml", 'graph [ node [ id 0 Latitude "north" ] ]', "node 0: latitude is 'north'"),
        ("gml", "graph [ node [ id 0 ] edge [ source 0 target 0 delay -1 ] ]", "delay is '-1'"),
        ("gml", "graph [ node [ id 0 ] ]", "no link"),
        ("csv", "".join(f"{n},{n + 1}\n" for n in range(2000)), "2,000 nodes"),
        ("csv", "source,target,capacity\na,b,0\n", "line 2: capacity is '0'"),
        ("csv", "source,target\na,#REF!\n", "line 2: target is '#REF!'"),
        ("csv", "source,target\na,b\n#1,b\n", "line 3: '#1' could start a comment"),
        ("csv", "left,right\na,b\n", "could be a header or an edge"),
        ("csv", "node1,node2\nnode2,node3\n", "could be a header or an edge"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_network_is_refused(saved, kind, text, message):
    with pytest.raises(NeuroswitchError, match=rf"n\.{kind}.*{re.escape(message)}"):
        read_network(saved(text, f"n.{kind}"))


@pytest.mark.parametrize(
    "text",
    [
        "source,target,rate\n0,1,2.5\n2,0,1\n",
        "Demands;;\nMbit/s;From;To\n2;pori;1\n1;2;Pori\n0,5;0;1\n7;Ii;Ii\n0;Pori;Utö\n",
        "0 1 2.5\n2 0 1\n",
        "0,1,2.5\n2,0,1\nUto\N{COMBINING DIAERESIS},0,0\n",
        "source,1,Pori\n2,,1\nPori,2.5,-\n",
        "Traffic\n,0,1,2,Total\n0,0,2.5,0,2.5\n1,0,0,0,0\n2,1,0,0,1\nTotal,1,2.5,0,3.5\n",
        ",2.5,0,0,0\n0,,0,0,0\n1,0,,0,0\n0,0,0,,0\n0,0,0,0,\n",
    ],
)
def test_forms_of_one_demand_table(saved, text):
    demands = read_network(saved(quirky_gml(), "n.gml"), saved(text)).demands
    assert list(zip(*demands, strict=True)) == [(0, 1, 2.5), (2, 0, 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,rate\nPori,Utö,1\n", "from 0 (Pori) to 4 (Utö), but no path"),
        ("source,target,rate\nPori,Oulu,1\n", "line 2: 'Oulu' names 2 nodes"),
        (",Pori,Kemi\nPori,0,1\n", "line 1: n.gml has no node 'Kemi'"),
        (",0,1\n0,0,1\nPori,0,1\n", "two rows for one node"),
        (",0,1\n0,0,-1\n", "line 2: a rate is '-1'"),
        (";0;1\n0;0;2.500\n1;900;0\n", "could mean two things"),
        ("source,target,speed\n0,1,1\n", "the header has no rate"),
        ("source,target,rate\n0,1,0\n", "No demand has a rate"),
        ("0,1,1,1\n" * 4, "4 rows of 4 cells, for 5 nodes"),
        ("", "no demands"),
    ],
)
def test_bad_demands_are_refused(saved, text, message):
    with pytest.raises(NeuroswitchError, match=rf"net\.csv.*{re.escape(message)}"):
        read_network(saved(quirky_gml(), "n.gml"), saved(text))


def test_demands_may_come_through_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, b"0,1,2.5\n")
    os.close(writing)
    with os.fdopen(reading):
        assert read_network("ring:4", f"/dev/fd/{reading}").demands.rate.tolist() == [2.5]


def test_three_bare_rows_for_three_nodes_are_a_matrix_only_with_an_empty_diagonal(saved):
    assert read_network("ring:3", saved("0,1,2\n0,0,0\n3,0,0\n")).demands.rate.tolist() == [1, 2, 3]
    with pytest.raises(NeuroswitchError, match="a list or a matrix"):
        read_network("ring:3", saved("0,1,5\n1,2,5\n2,0,5\n"))
