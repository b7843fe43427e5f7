"""A port changes partner without idling, on the compiled RTL. The rig checks every beat besides."""

from dataclasses import replace

import numpy as np
import pytest

from neuroswitch.hdl.switch.parameters import PAGE_BEATS
from neuroswitch.sim.switch.stimulus import Frames, random_pauses
from tests.sim.switch.rigs import DROPPING, LOSSLESS, fresh, label

BOTH = pytest.mark.parametrize("switch", [LOSSLESS, DROPPING], ids=label)

ANNOUNCED_BEATS = 14
"""The end of a frame with so many beats is known ahead, wherever in a page the frame begins."""
CYCLES = 20_000


def gaps_at_changes(left, partner):
    """Return the idle cycles between consecutive frames that differ in the field `partner`."""
    left = np.sort(left, order="first")
    before, after = left[:-1], left[1:]
    return (after["first"] - before["last"] - 1)[before[partner] != after[partner]]


def assert_no_gaps(gaps, beats):
    """Only a connection that starts on the last beat of a page idles, for one cycle."""
    assert len(gaps) > 20
    assert gaps.max() <= (beats % PAGE_BEATS != 0)
    assert gaps.mean() < 0.5


@BOTH
@pytest.mark.parametrize("beats", [ANNOUNCED_BEATS, 15, 16, 21, 32, 39])
def test_a_busy_output_changes_input_without_a_gap(switch, beats):
    rig = fresh(switch)
    for port in range(switch.ports):
        rig.senders.add(port, Frames.of(beats, 0, times=CYCLES // beats + 1))
    left = rig.run(CYCLES)
    assert_no_gaps(gaps_at_changes(left[left["first"] > 1000], "source"), beats)


@pytest.mark.parametrize("beats", [32, 39])
def test_a_busy_input_changes_output_without_a_gap(beats):
    """The outputs stall at first, so that the input has a backlog for each of them."""
    rig = fresh(DROPPING)
    rig.senders.add(0, Frames.of(beats, range(3), times=CYCLES // beats))
    rig.run(500, ready=0)
    left = rig.run(CYCLES)
    assert_no_gaps(gaps_at_changes(left[left["first"] > 1500], "target"), beats)


@BOTH
@pytest.mark.parametrize("stalling", [0, 0.3])
def test_frames_of_every_short_length_survive_changes_of_partner(switch, stalling):
    """The ends fall at every place in a page, and often several fall in the same page."""
    rig = fresh(switch)
    for port in range(switch.ports):
        beats = rig.rng.integers(1, 3 * PAGE_BEATS + 1, 2000)
        rig.senders.add(port, Frames.of(beats, rig.rng.integers(switch.ports, size=len(beats))))
    stalls = [random_pauses(rig.rng, CYCLES, stalling) for _ in range(switch.ports)]
    left = np.concatenate([rig.run(CYCLES, 1 - np.transpose(stalls)), rig.drain()])
    assert set(left["beats"]) == set(range(1, 3 * PAGE_BEATS + 1))


@pytest.mark.parametrize("pause", [6, 7, 8, 9, 12, 28, 60])
def test_only_a_pause_beyond_the_stall_timeout_leaves_the_receiver_waiting(pause):
    """After a shorter one the connection still stands, and the output's FIFO never runs dry."""
    switch = replace(LOSSLESS, stall_cycles=32)
    rig = fresh(switch)
    rig.senders.add(0, Frames.of(32, 1, times=100))
    rig.run(500, ready=0)
    rig.run(500)
    rig.run(1000, np.arange(1000)[:, None] % 100 >= pause)
    assert rig.trace["m01_axis_tvalid"].all() == (pause < switch.stall_cycles)
