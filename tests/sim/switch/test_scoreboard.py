"""The scoreboard notices each way in which a good trace can be spoilt."""

import numpy as np
import pytest

from neuroswitch.sim.streams import transfers
from neuroswitch.sim.switch.scoreboard import Scoreboard
from neuroswitch.sim.switch.stimulus import Frames
from tests.sim.switch.rigs import DROPPING, LOSSLESS, fresh, label

pytestmark = pytest.mark.parametrize("switch", [LOSSLESS, DROPPING], ids=label)


@pytest.fixture
def run(switch):
    """A trace, the cycles of output 0's beats in it, and the check of it in pieces of 7 cycles."""
    rig = fresh(switch)
    rig.senders.add(1, Frames.of(4, 0, times=3))
    rig.run(200)

    def check():
        scoreboard = Scoreboard(rig.contract, rig.pinout)
        for start in range(0, 200, 7):
            scoreboard.feed({name: rows[start : start + 7] for name, rows in rig.trace.items()})
        scoreboard.check_empty()

    check()
    return rig.trace, transfers(rig.trace, rig.outputs[0]), check


@pytest.mark.parametrize("field", ["tdata", "tkeep", "tlast", "tuser", "tid", "tdest", "tvalid"])
def test_one_wrong_bit(run, field):
    trace, beats, check = run
    trace[f"m00_axis_{field}"][beats[5]] ^= 1
    with pytest.raises(AssertionError):
        check()


@pytest.mark.parametrize(
    "order",
    [[0, 2, 1, 3], [4, 5, 6, 7, 0, 1, 2, 3], [0, 1, 2, 3, 0, 1, 2, 3]],
    ids=["beats swapped", "frames swapped", "frame repeated"],
)
def test_a_wrong_order(run, order):
    trace, beats, check = run
    for name, rows in trace.items():
        if name.startswith("m00"):
            rows[beats[: len(order)]] = rows[beats[order]]
    with pytest.raises(AssertionError, match="differs from what was due"):
        check()


def test_a_lost_frame(run):
    trace, beats, check = run
    trace["m00_axis_tvalid"][beats[-4:]] = 0
    with pytest.raises(AssertionError, match=r"never left|refused_frames is 0, not 1"):
        check()


@pytest.mark.parametrize("name", ["oversize_frames", "misaddressed_frames", "refused_frames"])
def test_a_drop_that_never_was(run, name):
    trace, _, check = run
    trace[name] += np.uint32(1)
    with pytest.raises(AssertionError, match=f"{name} is 1, not 0"):
        check()
