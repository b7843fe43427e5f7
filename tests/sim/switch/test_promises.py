"""Each promise of the switch, on its compiled RTL. The rig checks every beat besides."""

import numpy as np
import pytest

from neuroswitch.hdl.switch.frame_scheduler import AGE_BITS, EPOCH_BITS
from neuroswitch.hdl.switch.parameters import PAGE_BEATS, SPARE_PAGES
from neuroswitch.sim.switch.stimulus import Frames
from tests.sim.switch.rigs import CELL_CROSSBAR, DROPPING, LOSSLESS, fresh, label

BOTH = pytest.mark.parametrize("switch", [LOSSLESS, DROPPING], ids=label)


def age(switch):
    """Cycles between the moments at which passed-over queues become owed a turn."""
    return switch.decision_period << EPOCH_BITS + AGE_BITS


def saturate(rig, port, target, cycles, beats=8, high=0):
    rig.senders.add(port, Frames.of(beats, target, high, times=cycles // beats + 1))


def of_flow(left, source, target):
    return left[(left["source"] == source) & (left["target"] == target)]


def stalling(switch, cycles, port, since=0):
    ready = np.ones((cycles, switch.ports), int)
    ready[since:, port] = 0
    return ready


@BOTH
@pytest.mark.parametrize("beats", [1, 2, 7, 8, 40])
def test_frames_leave_back_to_back(switch, beats):
    rig = fresh(switch)
    saturate(rig, 0, 1, 3000, beats)
    left = rig.drain()
    settled = left[left["first"] > 1000]
    assert rig.scoreboard.frames_out == rig.scoreboard.frames_in
    assert (settled["first"][1:] == settled["last"][:-1] + 1).all() and len(settled) > 20


@BOTH
def test_equal_rivals_get_equal_shares_of_a_busy_output(switch):
    rig, cycles = fresh(switch), 60_000
    for port in range(switch.ports):
        saturate(rig, port, 0, cycles)
    left = rig.run(cycles)
    shares = np.bincount(left["source"], left["beats"], switch.ports) / cycles
    assert shares.sum() > 0.85
    assert shares.min() > 0.7 * shares.max()


@BOTH
@pytest.mark.parametrize("rivals", ["low", "high", "slow"])
def test_a_light_flow_does_not_starve_beside_a_saturated_permutation(switch, rivals):
    """Its input and its output are both busy: in its own class, a higher one, or to slow sinks."""
    rig, cycles, high = fresh(switch), 100_000, int(rivals == "high")
    ready = np.arange(cycles)[:, None] % (3 if rivals == "slow" else 1) == 0
    for port in range(1, switch.ports):
        saturate(rig, port, port, cycles, high=high)
    light = np.arange(cycles // 8) % 1500 == 2
    rig.senders.add(0, Frames.of(np.where(light, 1, 8), light, high & ~light))
    left = rig.run(cycles, ready)
    served = of_flow(np.concatenate([left, rig.drain()]), 0, 1)
    assert len(of_flow(left, 0, 1)) > 0
    assert (served["first"] - served["stored"]).max() < 3 * age(switch)


@BOTH
def test_low_priority_does_not_starve_behind_high_priority_of_the_same_ports(switch):
    rig, cycles = fresh(switch), 4 * age(switch)
    rig.senders.add(0, Frames.of(8, 1, np.arange(cycles // 8) != 10))
    left = rig.run(cycles)
    (low,) = left[left["high"] == 0]
    assert low["first"] - low["stored"] < 3 * age(switch)


@BOTH
def test_high_priority_overtakes(switch):
    rig, cycles = fresh(switch), 40_000
    for port in range(switch.ports):
        rig.senders.add(port, Frames.of(8, 0, rig.rng.random(cycles // 8) < 0.01))
    left = rig.run(cycles)
    waits, high = left["first"] - left["stored"], left["high"] == 1
    assert high.sum() > 20
    assert waits[high].mean() < waits[~high].mean() / 2


@BOTH
def test_an_output_stalled_in_mid_frame_holds_up_nothing_else(switch):
    rig, cycles = fresh(switch), 2000
    rig.senders.add(0, Frames.of(40, 0))
    rig.senders.add(0, Frames.of(8, 2, times=100))
    rig.senders.add(1, Frames.of(8, 1, times=100))
    rig.senders.add(2, Frames.of(8, 0, gap=100))
    ready = stalling(switch, cycles, 0)
    left = rig.run(cycles, ready)
    assert rig.trace["m00_axis_tvalid"][-1] and not rig.trace["m00_axis_tlast"][-1]
    assert (len(of_flow(left, 0, 2)), len(of_flow(left, 1, 1)), len(left)) == (100, 100, 200)
    assert rig.drain()["source"].tolist() == [0, 2]


@BOTH
def test_a_sender_that_pauses_in_mid_frame_holds_up_nothing(switch):
    """Not its own earlier frame, nor another input's frames for the same output."""
    rig, cycles = fresh(switch), 2000
    rig.senders.add(0, Frames.of([5, 20], 1), pauses=cycles * (np.arange(25) == 15))
    rig.senders.add(1, Frames.of(8, 1, times=100))
    left = rig.run(cycles)
    assert (len(of_flow(left, 0, 1)), len(of_flow(left, 1, 1))) == (1, 100)
    assert rig.drain()["beats"].tolist() == [20]


@pytest.mark.parametrize("switch", [LOSSLESS, DROPPING, CELL_CROSSBAR], ids=label)
@pytest.mark.parametrize("excess", [1, 2, PAGE_BEATS, 3000])
def test_oversize_frames_are_counted_and_leave_no_trace(switch, excess):
    """One-beat frames move the queues on, so that the next frame meets every place in a page."""
    rig, limit, times = fresh(switch), switch.max_frame_beats, 2 * PAGE_BEATS
    beats = [limit + excess, 1, limit + excess, 1, limit, PAGE_BEATS - limit % PAGE_BEATS or 1]
    rig.senders.add(1, Frames.of(beats, [0, 0, 0, 1, 2, 2], gap=[200, 0, 0, 0, 0, 0], times=times))
    assert len(rig.drain()) == 4 * times
    assert list(rig.scoreboard.counters.values()) == [2 * times, 0, 0, 0]


@BOTH
def test_bad_destinations_are_counted_even_when_all_inputs_have_one_at_once(switch):
    rig, nowhere = fresh(switch), range(switch.ports, 1 << switch.dest_bits)
    for port in range(switch.ports):
        for target in nowhere:
            rig.senders.add(port, Frames.of([1, 1, 3, 500], [target, port, target, target]))
    each = switch.ports * len(nowhere)
    assert len(rig.drain()) == each
    assert list(rig.scoreboard.counters.values()) == [0, 3 * each, 0, 0]


def test_a_full_buffer_stalls_its_sender_and_no_page_has_leaked():
    def capacity():
        saturate(rig, 0, 0, 1000, beats=1)
        before = rig.scoreboard.frames_in
        rig.run(1000, ready=0)
        held = rig.scoreboard.frames_in - before
        rig.drain()
        return held

    rig = fresh(LOSSLESS)
    usable = (LOSSLESS.pages - LOSSLESS.queues - SPARE_PAGES) * PAGE_BEATS
    at_first = capacity()
    rig.senders.add(0, Frames.of([41, 7, 100, 33], [0, 1, 2, 1], times=200))
    rig.drain()
    assert usable <= at_first < LOSSLESS.buffer_beats
    assert abs(capacity() - at_first) < PAGE_BEATS


def test_when_dropping_one_congested_output_does_not_take_the_buffer():
    rig, times = fresh(DROPPING), 500
    rig.senders.add(0, Frames.of(8, [0, 1, 0, 2], gap=[0, 4, 0, 4], times=times))
    left = rig.run(50 * times, stalling(DROPPING, 50 * times, 0))
    assert (len(of_flow(left, 0, 1)), len(of_flow(left, 0, 2))) == (times, times)
    held = rig.drain()
    assert 0 < held["beats"].sum() < 0.6 * DROPPING.buffer_beats
    assert rig.scoreboard.counters["refused_frames"] == 2 * times - len(held)


def test_when_dropping_low_priority_leaves_room_for_high():
    rig = fresh(DROPPING)
    rig.senders.add(0, Frames.of(8, range(4), times=100))
    rig.senders.add(0, Frames.of(40, 3, high=1))
    rig.run(4000, ready=0)
    assert rig.drain()["high"].sum() == 1
    assert rig.scoreboard.counters["refused_frames"] > 300
