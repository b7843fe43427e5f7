import csv
import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from neuroswitch.api import queue
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.wta.arbiter_parameters import ArbiterParameters
from neuroswitch.sim.queue import policies
from neuroswitch.sim.queue.parameters import QueueParameters
from neuroswitch.sim.queue.run import run


@pytest.mark.parametrize(
    "options", [{}, {"ports": 32}, {"ports": 5}, {"policy": "islip"}, {"rounds": 5}], ids=str
)
def test_the_policy_is_the_arbiter_that_gen_exports(options):
    assert QueueParameters(**options).arbiter == ArbiterParameters(**options)


@pytest.mark.parametrize(
    "options", [{}, {"buffer": 5}, {"traffic": "batch", "load": 0.6}, {"policy": "output"}], ids=str
)
def test_littles_law_holds_and_every_cell_is_accounted_for(options):
    result = queue(QueueParameters(slots=50_000, **options))
    # A cell is counted in the queue in the slot in which it leaves.
    assert result.mean_queue == pytest.approx(result.throughput * (result.mean_wait + 1), rel=0.005)
    assert result.offered == result.sent + result.lost + result.queued
    assert sum(flow.throughput for flow in result.flows) == pytest.approx(8 * result.throughput)


def test_intervals_cover_the_true_mean():
    options = {"policy": "output", "ports": 4, "load": 0.5, "slots": 5000}
    runs = [queue(QueueParameters(seed=seed, **options)) for seed in range(60)]
    intervals = [run.intervals["mean_wait"] for run in runs]
    assert sum(low < 0.375 < high for low, high in intervals) >= 52
    assert max(high - low for low, high in intervals) < 0.1


def test_a_trace_is_played_to_its_last_cell():
    trace = [(99, 0, 1, 0)] * 4 + [(99, 0, 1, 1), (3, 1, 0, 0)]
    result = queue(QueueParameters(trace=trace, policy="greedy"))
    assert (result.ports, result.slots, result.sent, result.queued) == (2, 104, 6, 0)
    assert (result.classes["high"].mean_wait, result.classes["low"].mean_wait) == (0, 2)
    assert (result.max_wait, result.max_queue) == (4, 5)


def test_a_cell_that_never_leaves_shows_in_the_longest_wait():
    trace = [(0, 0, 0, 0)] + [(slot, 0, 0, 1) for slot in range(300)]
    result = queue(QueueParameters(trace=trace, policy="greedy", slots=200))
    assert (result.classes["low"].sent, result.max_wait) == (0, 200)


def test_unequal_service_shows_as_unfairness():
    # Input 0's cells for output 0 take two slots each, and those for output 1 wait behind them.
    rates = [[0.9, 0.1], [1, 0]]
    result = queue(QueueParameters(rates=rates, policy="fifo", buffer=8, slots=50_000))
    assert result.fairness.least == pytest.approx(1 / (0.9 * 2 + 0.1), abs=0.02)
    assert result.fairness.jain < 0.96


def test_a_grant_to_an_empty_queue_stops_the_run(monkeypatch):
    def always_output_0(state, level, backlog, port, low):
        port[:] = 0

    monkeypatch.setattr(policies, "greedy", always_output_0)
    with pytest.raises(NeuroswitchError, match="empty queue"):
        run(QueueParameters(policy="greedy"), 100, compiled=False)


def test_the_same_seed_gives_the_same_files(tmp_path):
    def files(name, seed):
        queue(QueueParameters(slots=3000, seed=seed), loads=[0.5, 1], output=tmp_path / name)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    first = files("first", 1)
    assert set(first) == {
        "queue.json",
        "flows.csv",
        "tail.csv",
        "delay.csv",
        "tail.png",
        "delay.png",
    }
    assert files("again", 1) == first
    assert files("other", 2)["flows.csv"] != first["flows.csv"]

    points = csv.DictReader(first["delay.csv"].decode().splitlines())
    assert [(p["load"], p["stable"]) for p in points][::2] == [("0.5", "True"), ("1.0", "False")]
    record = json.loads(first["queue.json"])
    assert (record["format"], record["neuroswitch"]) == (1, version("neuroswitch"))
    del record["parameters"]["loads"]
    assert queue(QueueParameters(**record["parameters"])).digest == record["result"]["digest"]


@pytest.mark.parametrize(
    "options",
    [
        {"rates": [[1, 2], [3]]},
        {"rates": [[0, 0], [0, 0]]},
        {"rates": [[float("nan"), 0], [0, 1]]},
        {"trace": []},
        {"trace": [(0.5, 0, 0)]},
        {"trace": [(-1, 0, 0)]},
        {"trace": [(0, 0, 0, 2)]},
        {"load": "0.5"},
    ],
    ids=str,
)
def test_bad_data_is_refused(options):
    with pytest.raises(NeuroswitchError, match=f"--{next(iter(options))}"):
        QueueParameters(**options)


def test_the_manuals_python_runs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "queue.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("Stable.")
