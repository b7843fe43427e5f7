"""Properties that every reader of tables and graphs has. The others have tests of their own."""

from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroswitch.api.networks import read_network
from neuroswitch.api.sets_file import read_sets
from neuroswitch.api.traffic_files import read_rates, read_trace
from neuroswitch.api.wiring_file import read_multistage, read_wiring
from neuroswitch.hdl.errors import NeuroswitchError

SEEDED = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def links(path):
    network = read_network(path)
    return network.ids, network.links.tolist(), network.delay.tolist()


def demands(path):
    return [column.tolist() for column in read_network("ring:3", demands=path).demands]


WIRING = "from,to\nin0,a\nin1,a\na,b\na,b\nb,out0\nb,out1"
TABLES = {
    "sets": (read_sets, "name,inputs,winners\nbus,0 1 2,1\npower,0-3,2"),
    "wiring": (read_wiring, "from,to\nin0,a\nin1,a\na,out0\na,out1"),
    "multistage": (read_multistage, WIRING),
    "rates": (read_rates, "0.5,0.25\n0,0.5"),
    "trace": (
        lambda path: read_trace(path).tolist(),
        "slot,input,output,priority\n0,0,1,low\n3,2,1,high",
    ),
    "links": (links, "source,target,delay\na,b,2\nb,c,3.5\nc,a,4"),
    "demands": (demands, "source,target,rate\n0,1,2\n1,2,0.5"),
}
GRAPH = nx.Graph([("a", "b", {"delay": 2.0}), ("b", "c", {"delay": 3.0})])
FILES = {f"{name}.csv": each for name, each in TABLES.items()} | {
    "links.graphml": (links, "\n".join(nx.generate_graphml(GRAPH))),
    "links.gml": (links, "\n".join(nx.generate_gml(GRAPH))),
}
SLIPS = ["", *",;\t\n\"'#-.[]<>/ 0\0é", "nan", "inf", "1e999", "9" * 30, "#N/A"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("readers")


def saved(path, text, encoding="utf-8"):
    Path(path).write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("name", TABLES)
@SEEDED
@given(
    separator=st.sampled_from([",", ";", "\t", ", "]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
    above=st.sampled_from(["", "\n", "# A note\n", "My table\n\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_table_reads_alike_however_it_is_saved(
    folder, name, separator, newline, above, case, encoding
):
    reader, text = TABLES[name]
    first, *rest = text.replace(",", separator).split("\n")
    other = saved(folder / "other.csv", above + newline.join([case(first), *rest]), encoding)
    assert reader(other) == reader(saved(folder / "clean.csv", text))


@pytest.mark.parametrize("name", FILES)
@SEEDED
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(SLIPS)), max_size=3))
def test_a_damaged_file_is_read_or_refused_in_one_line(folder, name, slips):
    reader, text = FILES[name]
    for where, lost, typed in slips:
        place = int(where * len(text))
        text = text[:place] + typed + text[place + lost :]
    try:
        assert reader(saved(folder / name, text))
    except NeuroswitchError as error:
        assert slips and "\n" not in str(error)
