"""`queue --frame-beats`."""

import json
import subprocess
import sys
import tracemalloc

import pytest

from neuroswitch.api import queue, queue_frames
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.queue.parameters import QueueParameters


def measured(**options):
    return queue_frames(QueueParameters(**{"ports": 2, "slots": 60_000} | options))


def test_a_light_load_is_carried_and_a_frame_is_stored_before_it_leaves():
    short, long = (measured(frame_beats=beats, load=0.2) for beats in (1, 30))
    assert short.throughput == pytest.approx(0.2, rel=0.05)
    assert long.throughput == pytest.approx(0.2, rel=0.15)
    assert (long.loss, long.stalled) == (0, 0)
    assert long.min_latency == pytest.approx(short.min_latency + 29, abs=2)
    assert long.min_latency <= long.latency_percentiles["50"] <= long.max_latency
    assert long == measured(frame_beats=30, load=0.2) != measured(frame_beats=30, load=0.2, seed=2)


def test_saturated_senders_either_send_or_are_stalled():
    result = measured(frame_beats="MIX", load=1, slots=200_000)
    assert result.throughput + result.stalled == pytest.approx(1, abs=0.02)
    assert result.throughput * 2 * 180_000 / result.frames == pytest.approx(1063 / 12, rel=0.1)


@pytest.mark.long
def test_dropping_loses_what_a_hot_output_cannot_take():
    result = measured(frame_beats=8, rates=[[1, 0], [1, 0]], when_full="drop")
    assert (result.stalled, result.loss) == (0, pytest.approx(0.5, abs=0.03))


@pytest.mark.long
def test_memory_does_not_grow_with_the_run():
    def peak(slots):
        tracemalloc.start()
        measured(frame_beats=4, load=1, slots=slots)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    measured(frame_beats=4)  # Building the RTL would count towards the first peak.
    assert peak(1_800_000) < 1.2 * peak(600_000)


def test_the_command_prints_json_and_writes_its_files(tmp_path):
    options = "queue --frame-beats 4 --ports 2 --slots 5000 --loads 0.000001,1 --json -o"
    command = [sys.executable, "-m", "neuroswitch.cli", *options.split(), tmp_path]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert (result["frame_beats"], result["fabric"]) == (4, "crossbar")
    assert [point["load"] for point in result["curve"]] == [1e-6, 0.9, 1]
    assert result["curve"][0]["mean_latency"] is None
    assert json.loads((tmp_path / "queue.json").read_text())["result"] == result
    assert {path.name for path in tmp_path.iterdir()} == {"queue.json", "delay.csv", "delay.png"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frame_beats": 0}, "from 1 to 4096, or mix"),
        ({"frame_beats": "imix"}, "from 1 to 4096, or mix"),
        ({"frame_beats": 3000}, "raise --buffer\\."),
        ({"frame_beats": 4, "buffer": 300}, "--buffer is 300; give a power of two"),
        ({"frame_beats": 4, "ports": 64}, "from 2 to 32"),
        ({"frame_beats": 4, "fabric": "hybrid"}, "give one of"),
        ({"frame_beats": 4, "policy": "islip"}, "--policy applies only to cells"),
        ({"frame_beats": 4, "traffic": "bursts"}, "Frames come singly"),
        ({"when_full": "drop"}, "applies only with --frame-beats"),
    ],
    ids=str,
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ParameterError, match=message):
        QueueParameters(**options)


def test_each_function_refuses_the_other_study():
    with pytest.raises(ParameterError, match="call `queue_frames`"):
        queue(QueueParameters(frame_beats=4))
    with pytest.raises(ParameterError, match="no frames"):
        queue_frames(QueueParameters())
