"""`queue --fabric hybrid`, and Table 4.2."""

import json

import pytest

from neuroswitch.api import queue, reproduce
from neuroswitch.cli import main
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.queue.parameters import QueueParameters
from neuroswitch.sim.study.progress import silent
from neuroswitch.sim.switch.hybrid.study import study_hybrid


def study(slots=20_000, **options):
    return queue(QueueParameters(fabric="hybrid", slots=slots, **options))


def test_it_carries_the_load_and_obeys_littles_law():
    result = study(ports=32, load=0.8)
    assert (result.stable, result.banyan_ports, result.memory_ports) == (True, 8, 4)
    assert result.throughput == pytest.approx(0.8, abs=0.005)
    assert result.mean_queue == pytest.approx(result.throughput * (result.mean_wait + 1), rel=0.01)
    assert result.mean_memory < result.buffer["1e-3"] == 4 * result.buffer_per_port["1e-3"]


def test_compiled_and_interpreted_runs_agree():
    parameters = QueueParameters(fabric="hybrid", ports=8, buffer=6, traffic="bursts")
    compiled, plain = (study_hybrid(parameters, 300, silent, compiled=c) for c in (True, False))
    assert compiled == plain
    assert compiled.lost > 0


@pytest.mark.long
def test_the_arbiters_rtl_makes_the_same_decisions():
    assert study(engine="rtl") == study()


def test_the_memory_named_for_a_loss_keeps_the_real_loss_below_it():
    size = study(ports=64).buffer["1e-3"]
    tight = study(ports=64, buffer=size // 2)
    assert study(ports=64, buffer=size).loss < 1e-3 < tight.loss
    assert tight.max_queue <= size // 2


def test_an_overloaded_output_takes_half_of_each_memory_and_costs_the_others_nothing():
    result = study(traffic="hot-output", load=0.4, buffer=200)
    assert result.stable is False
    assert result.busiest_link == pytest.approx(16 * 0.2 + 0.2)
    assert 95 < result.mean_memory < 110
    assert result.throughput == pytest.approx((1 + 15 * 0.2) / 16, rel=0.02)


def test_a_shift_crosses_at_full_load():
    assert study(ports=64, traffic="shift", shift=11, load=1).throughput == 1


def test_table_4_2_is_set_beside_ours():
    result = reproduce("table-4.2", ports=256, slots=3000)
    assert [row[5] for row in result.rows[6:9]] == [370, 430, 480]
    assert len(result.rows) == 18
    assert result.claims[0].holds


@pytest.mark.long
def test_1024_ports_need_less_than_table_4_2():
    sizes = study(100_000, ports=1024).buffer.values()
    assert all(size < 0.8 * thesis for size, thesis in zip(sizes, (830, 900, 960), strict=True))


def test_the_command_prints_and_saves_the_memory_of_each_port(capsys, tmp_path):
    main(["queue", "--fabric", "hybrid", "--slots", "20000", "-o", str(tmp_path)])
    result = json.loads((tmp_path / "queue.json").read_text())["result"]
    assert f"{result['buffer_per_port']['1e-6']:.4g} a port" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"ports": 1000}, "give --ports 1024"),
        ({"ports": 2048}, "to 1024"),
        ({"policy": "islip"}, "--policy applies only"),
        ({"high_share": 0.1}, "--high-share applies only"),
        ({"trace": [[0, 0, 0]]}, "--trace applies only"),
        ({"traffic": "diagonal"}, "give shift"),
        ({"fabric": "banyan", "banyan_ports": 4}, "only to --fabric hybrid"),
    ],
    ids=str,
)
def test_what_does_not_apply_is_refused(options, fix):
    with pytest.raises(ParameterError, match=fix):
        QueueParameters(**{"fabric": "hybrid"} | options)
