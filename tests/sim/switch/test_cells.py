"""In cell mode the RTL switch is the slot-level study's switch, cell for cell."""

import numpy as np
import pytest

from neuroswitch.api import queue
from neuroswitch.hdl.switch import SwitchParameters
from neuroswitch.sim.queue.parameters import QueueParameters
from neuroswitch.sim.switch.stimulus import Frames
from tests.sim.switch.rigs import CELL_BANYAN, CELL_CROSSBAR, fresh, label

SLOTS = 3000
JITTER = 2
"""A cell that starts at the end of a page waits for the link to the next."""
LEAD = 2
"""A cell takes one slot to come in, and is counted in the request that ends the next."""


def play(switch, cells):
    """Each cell's last beat goes in as its slot ends."""
    rig, slot, beats = fresh(switch), switch.timing["slot"], switch.max_frame_beats
    for port in range(switch.ports):
        slots, _, targets, high = cells[cells[:, 1] == port].T
        gaps = np.diff((slots + 1) * slot, prepend=0) - beats
        rig.senders.add(port, Frames.of(beats, targets, high, gaps))
    return rig.drain()


@pytest.mark.parametrize(
    "switch",
    [
        CELL_CROSSBAR,
        CELL_BANYAN,
        pytest.param(
            SwitchParameters(fabric="banyan", mode="cells", buffer_beats=4096),
            marks=pytest.mark.long,
        ),
    ],
    ids=label,
)
def test_the_same_arrivals_give_the_same_waits_and_queues(switch):
    rng, slot = np.random.default_rng(1), switch.timing["slot"]
    slots, sources = np.nonzero(rng.random((SLOTS, switch.ports)) < 0.9)
    high = rng.random(len(slots)) < 0.2 * (switch.classes - 1)
    cells = np.column_stack([slots, sources, rng.integers(switch.ports, size=len(slots)), high])
    same = {name: getattr(switch, name) for name in ("ports", "fabric", "classes")}
    study = queue(QueueParameters(trace=(cells + np.array([LEAD, 0, 0, 0])).tolist(), **same))

    left = play(switch, cells)
    delays = left["first"] - left["stored"]
    waits, out_of_step = np.divmod(delays - delays.min(), slot)
    assert len(left) == study.sent and out_of_step.max() <= JITTER and study.mean_wait > 2
    for flow in study.flows:
        its = waits[(left["source"] == flow.input) & (left["target"] == flow.output)]
        assert (its.mean(), its.max()) == (flow.mean_wait, flow.max_wait)
    for name, expected in study.classes.items():
        assert waits[left["high"] == (name == "high")].mean() == expected.mean_wait

    changes, came = np.zeros((2 * SLOTS, switch.ports), int), left["stored"] // slot
    np.add.at(changes, (came, left["source"]), 1)
    np.add.at(changes, (came + waits + 1, left["source"]), -1)
    assert tuple(np.bincount(changes.cumsum(axis=0).ravel())[1:]) == study.queue_counts[1:]


def test_a_saturated_output_sends_a_cell_in_every_slot():
    rig = fresh(CELL_CROSSBAR)
    for port in range(3):
        rig.senders.add(port, Frames.of(CELL_CROSSBAR.beats_for(53), 0, times=400))
    starts = np.sort(rig.drain()["first"])
    assert len(starts) == 1200
    assert np.ptp(starts - np.arange(1200) * CELL_CROSSBAR.timing["slot"]) <= JITTER
