"""Random frames, stalls, pauses and resets lose, repeat and reorder nothing."""

from dataclasses import replace

import pytest

from neuroswitch.hdl.switch import SwitchParameters
from tests.marks import slow
from tests.sim.switch.rigs import (
    CELL_BANYAN,
    CELL_CROSSBAR,
    DROPPING,
    FILTERING,
    LOSSLESS,
    fresh,
    label,
    soak,
)

MILLIONS_OF_BEATS = {
    LOSSLESS: 20,
    DROPPING: 20,
    CELL_CROSSBAR: 2,
    CELL_BANYAN: 3,
    SwitchParameters(ports=2, data_bits=8, buffer_beats=256, counter_bits=4): 10,
    SwitchParameters(ports=5, when_full="drop", buffer_beats=512, max_frame_beats=96): 20,
    SwitchParameters(ports=8, fabric="omega", buffer_beats=1024): 25,
}


@pytest.mark.parametrize("switch", [LOSSLESS, DROPPING, CELL_CROSSBAR, CELL_BANYAN], ids=label)
def test_a_short_run(switch):
    rig = fresh(switch)
    assert soak(rig, 200_000) >= 200_000
    assert rig.scoreboard.counters["oversize_frames"] > 0


@pytest.mark.parametrize(
    "switch",
    [
        FILTERING,
        slow(replace(DROPPING, drop_bad_frames=True, user_bits=2)),
        slow(replace(CELL_CROSSBAR, drop_bad_frames=True)),
    ],
    ids=label,
)
def test_bad_frames_take_no_page_and_no_good_frame_with_them(switch):
    """Half of the random frames are marked as bad, and many are short and back to back."""
    rig = fresh(switch)
    assert soak(rig, 200_000) >= 200_000
    assert rig.scoreboard.counters["bad_frames"] > 0


@pytest.mark.long
@pytest.mark.parametrize("switch", MILLIONS_OF_BEATS, ids=label)
def test_a_hundred_million_beats(switch, record_property):
    assert sum(MILLIONS_OF_BEATS.values()) >= 100
    wanted = MILLIONS_OF_BEATS[switch] * 10**6
    beats = soak(fresh(switch), wanted, cycles=12_000)
    assert beats >= wanted
    record_property("beats", int(beats))
