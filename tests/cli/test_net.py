import csv
import json

import pytest

from neuroswitch.cli import main

FILES = {
    "links.csv": "\ufeffFrom;To;Delay\r\nOslo;Bern;2,5\r\nBern;Roma;3\r\nOslo;Roma;9\r\n",
    "demands.csv": "source,target,rate\nOslo,Roma,1\n",
    "hub.csv": "source,target\n" + "".join(f"hub,n{leaf}\n" for leaf in range(65)),
    "twins.gml": 'graph [ node [ id 1 label "None" ] node [ id 2 label "None" ] '
    'node [ id 3 label "Brno" ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] ]',
    "thin.csv": "source,target,capacity\na,b,1\nb,c,1\nc,d,0.0001\n",
}


@pytest.fixture
def neuroswitch(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return lambda line: (main(["net", *line.split()]), *capsys.readouterr())


def result_of(neuroswitch, line):
    status, text, errors = neuroswitch(f"{line} --json")
    assert (status, errors) == (0, "")
    return json.loads(text)


def test_it_runs_with_no_options(neuroswitch):
    result, (_, table, _) = result_of(neuroswitch, "links.csv"), neuroswitch("links.csv")
    assert result["offered"] == result["delivered"] + result["dropped"] + result["in_flight"] > 0
    assert 2.5 < result["mean_delay"] < 14 and table.index("total_loss") < table.index("mean_delay")
    assert "neuroswitch gen router" in table


def test_learning_carries_more_than_shortest_paths(neuroswitch):
    learned, shortest = (
        result_of(neuroswitch, f"sndlib/abilene --capacity --slots 20000 --routing {routing}")
        for routing in ("learned", "shortest")
    )
    assert 0.5 < shortest["capacity_share"] < learned["capacity_share"] - 0.15 < 0.85


def test_events_are_reported_in_order(neuroswitch):
    events = "--fail Oslo,Bern@9000 --fail roma,oslo@20000 --slow Bern,Roma@10:2"
    status, table, _ = neuroswitch(f"links.csv --demands demands.csv {events}")
    assert status == 0
    assert table.index("slow ×2 on") < table.index("fail Oslo") < table.index("1 with no path")
    assert "Oslo has no route to Roma" in table


def test_nodes_that_share_a_label_are_told_apart(neuroswitch):
    result = result_of(neuroswitch, "twins.gml --slots 1000 --flow 1,3 --slow 1,2@900:2")
    assert result["routes"][0]["nodes"] == ["1 (None)", "2 (None)", "Brno"]
    assert result["events"][0]["link"] == ["1 (None)", "2 (None)"]


def test_the_same_seed_gives_the_same_files(neuroswitch, tmp_path):
    def files(folder, seed):
        result_of(neuroswitch, f"ring:5 --slots 4000 --fail 0,1@900 --seed {seed} -o {folder}")
        return {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}

    first = files("one", 1)
    assert first == files("two", 1)
    assert {"net.json", "delay.png", "loss.png", "network.png", "net-links.csv"} <= set(first)
    result = json.loads(first["net.json"])["result"]
    steps = csv.DictReader(first["net-time.csv"].decode().splitlines())
    assert sum(int(step["offered"]) for step in steps) == result["offered"]
    assert result_of(neuroswitch, "ring:5 --slots 4000 --seed 2")["offered"] != result["offered"]


def test_a_run_in_which_nothing_arrives_still_reports(neuroswitch):
    result = result_of(neuroswitch, "ring:4 --slots 100 --load 0.0001 -o out")
    assert result["delivered"] == 0 and result["mean_delay"] is None


def test_a_run_that_is_too_short_says_so(neuroswitch):
    assert (
        "more --slots"
        in neuroswitch("ring:20 --slots 400 --routing source --router-timing ideal")[1]
    )
    assert "more --slots" not in neuroswitch("ring:20")[1]


def test_a_hub_too_wide_to_learn_still_has_shortest_paths(neuroswitch):
    assert result_of(neuroswitch, "hub.csv --routing shortest --slots 1000")["delivered"] > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ring:5 --fail 0,2@5", "No link joins 0 and 2"),
        ("ring:5 --fail 0,9@5", "has no node '9'"),
        ("ring:5 --fail 0,1", "give A,B@T,"),
        ("ring:5 --fail 0@5", "two nodes as A,B"),
        ("ring:5 --fail 0,1@60000", "after the run's 60,000 slots"),
        ("ring:5 --slow 0,1@5", "give A,B@T:F"),
        ("ring:5 --lose 0,1@5:2", "from 0 to 1"),
        ("ring:5 --flow 1,1", "sends nothing"),
        ("ring:5 --load 0", "--load is 0"),
        ("ring:5 --load nan", "--load is nan"),
        ("ring:5 --routing best", "one of: learned"),
        ("ring:5 --capacity --load 1", "--load does not go with --capacity"),
        ("ring:5 --capacity --slots 100", "more --slots"),
        ("ring:5 --routing ecmp --entries 4", "only source and paper have smart packets"),
        ("ring:5 --recompute 0", "never recomputes"),
        ("ring:5 --routing ecmp --recompute 0", "no link events"),
        ("ring:5 --fail 0,1@5 --restore 1,2@9", "nothing to undo between 1 and 2"),
        ("ring:5 --local-port line-rate", "add --router-timing ideal"),
        ("ring:5 --timeout 100", "--timeout does not go with --routing learned"),
        ("ring:5 --routing source --hop-limit 200", "at most 128; lower it, or give --routing"),
        ("ring:5 --streams 0", "from 1 to 65536"),
        ("ring:9 --hop-limit 3", "needs 4 hops"),
        ("hub.csv", "at most 64 ports"),
        ("thin.csv", "median capacity"),
    ],
)
def test_bad_input_gets_one_message(neuroswitch, line, message):
    status, text, errors = neuroswitch(line)
    assert (status, text, errors.count("\n")) == (1, "", 1)
    assert message in errors
