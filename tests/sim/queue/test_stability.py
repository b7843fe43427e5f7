import numpy as np
import pytest

from neuroswitch.api import queue
from neuroswitch.sim.queue.parameters import QueueParameters

NO_SIZES = {"1e-3": None, "1e-6": None, "1e-9": None}


def study(**options):
    return queue(QueueParameters(**options))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{"load": 0.9}, {"load": 0.95}, {"traffic": "batch"}], ids=str)
def test_a_heavy_load_that_is_carried_is_stable(options, seed):
    result = study(seed=seed, **options)
    assert result.stable
    assert result.buffer["1e-3"] < result.buffer["1e-6"] < result.buffer["1e-9"]


@pytest.mark.parametrize("slots", [100, 1000, 5000])
def test_queues_that_are_slow_to_fill_are_not_called_unstable(slots):
    for seed in range(5):
        result = study(policy="random", ports=16, load=0.95, slots=slots, seed=seed)
        assert (result.stable, result.buffer) == (None, NO_SIZES)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"load": 1}, "link"),
        ({"traffic": "hot-output", "hot_share": 0.02, "load": 0.88}, "to out0 is offered 1 "),
        ({"traffic": "bit-reversal", "ports": 32, "load": 0.26}, "offered 1.04"),
        ({"traffic": "identity", "fabric": "omega", "arrivals": "batch", "load": 1}, "link"),
        ({"trace": [(slot, port, 0) for slot in range(5000) for port in (0, 1)]}, "offered 2"),
        ({"policy": "fifo", "load": 0.6}, "the policy"),
    ],
)
def test_an_overloaded_run_gives_no_buffer(options, cause):
    result = study(slots=5000, **options)
    assert result.stable is False
    assert result.verdict.startswith("Unstable") and cause in result.verdict
    assert result.buffer == result.buffer_counted == NO_SIZES


def test_one_overloaded_input_among_many_is_found():
    # No link is full, but input 0's head cell is often blocked.
    rates = np.diag(np.full(32, 0.5))
    rates[0, :3] = 0, 0.45, 0.45
    assert study(rates=rates, fabric="crossbar", policy="fifo", slots=10_000).stable is False


def test_a_full_link_that_is_fed_evenly_is_stable():
    result = study(traffic="identity", fabric="omega", policy="greedy", load=1, slots=1000)
    assert (result.stable, result.throughput, result.max_wait) == (True, 1, 0)


def test_a_long_overloaded_run_stops_early():
    result = study(traffic="hot-output", hot_share=1, ports=32, slots=10**9)
    assert result.stable is False
    assert result.slots < 50_000
    assert result.throughput == pytest.approx(1 / 32, rel=0.05)


def test_a_buffer_that_overflows_gives_its_loss_and_no_size():
    unlimited = study()
    limited = study(buffer=unlimited.buffer["1e-3"] - 2)
    assert 0 < limited.loss < 1e-2
    assert limited.max_queue == unlimited.buffer["1e-3"] - 2
    assert (limited.stable, limited.buffer) == (None, NO_SIZES)


def overloading(slots, start=0):
    """One and a half cells a slot, all for output 0."""
    return [(start + slot, port, 0) for slot in range(slots) for port in range(1 + slot % 2)]


@pytest.mark.parametrize(("start", "slots"), [(0, None), (0, 5000), (5000, None)])
def test_a_short_trace_is_not_called_stable(start, slots):
    result = study(trace=overloading(200, start), slots=slots, policy="greedy")
    assert (result.offered, result.stable, result.buffer) == (300, None, NO_SIZES)
    assert "offered 1.5 cells" in result.verdict
    assert result.verdict.endswith(f"a buffer of {result.max_queue}. Give a longer trace.")


def test_idle_slots_round_a_trace_do_not_hide_its_overload():
    result = study(trace=overloading(2000, start=3000), slots=9000, policy="greedy")
    assert result.stable is False and "offered 1.5 cells" in result.verdict


def test_a_long_trace_that_is_carried_is_stable():
    assert study(trace=[(slot, 0, 1) for slot in range(2000)], policy="greedy").stable


@pytest.mark.parametrize(
    ("slots", "advice"), [(None, "Give a longer trace."), (3900, "Leave out --slots.")]
)
def test_a_trace_that_ends_on_growing_queues_gets_advice_that_applies(slots, advice):
    trace = [(slot, 0, 0) for slot in range(0, 3000, 4)] + overloading(1000, start=3000)
    result = study(trace=trace, slots=slots, policy="greedy")
    assert result.verdict == f"Not settled: the queues were still growing. {advice}"


def test_a_trace_cut_before_its_first_cell_says_where_that_is():
    result = study(trace=[(500, 0, 1)], slots=100, policy="greedy")
    assert result.verdict == "No cell arrived: the trace starts at slot 500. Leave out --slots."
