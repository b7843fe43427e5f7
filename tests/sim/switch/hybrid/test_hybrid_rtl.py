"""The hybrid's promises, in long runs of its compiled RTL."""

from functools import cache

import numpy as np
import pytest

from neuroswitch.hdl.switch.hybrid import Hybrid, HybridParameters
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.streams import check_stream_rules
from neuroswitch.sim.switch.hybrid.comparison import check_against_model
from neuroswitch.sim.switch.hybrid.rig import HybridRig
from neuroswitch.sim.switch.stimulus import Frames, random_pauses

SMALL = HybridParameters(ports=8, banyan_ports=2, buffer_cells=128, data_bits=16, dest_bits=4)
SIZES = [
    SMALL,
    pytest.param(HybridParameters(), marks=pytest.mark.long),
    pytest.param(HybridParameters(ports=64, data_bits=16), marks=pytest.mark.long),
]


@cache
def compiled(hybrid):
    return CompiledRtl(Hybrid(hybrid))


class Rig(HybridRig):
    def __init__(self, hybrid):
        super().__init__(hybrid, compiled(hybrid).pinout, np.random.default_rng(1))

    def run(self, slots, ready=1):
        self.trace = compiled(self.hybrid).run(
            self.stimulus(slots * self.hybrid.slot_cycles, ready)
        )
        check_stream_rules(self.trace, self.pinout.streams)
        return self.check(self.trace)

    def drain(self):
        self.run(100)
        while self.moved(self.trace):
            self.run(100)
        self.check_drained()


@pytest.mark.parametrize("hybrid", SIZES, ids=lambda p: str(p.ports))
def test_departures_are_the_models_slot_for_slot(hybrid):
    rig, slots = Rig(hybrid), 1500
    rig.add_uniform(slots, 0.85)
    rig.run(slots)
    assert check_against_model(hybrid, rig.pinout, rig.trace) > 0.82 * slots * hybrid.ports
    rig.drain()


@pytest.mark.parametrize("hybrid", SIZES, ids=lambda p: str(p.ports))
def test_overload_and_stalls_lose_repeat_and_reorder_nothing(hybrid):
    rig, slots = Rig(hybrid), 700
    cycles = slots * hybrid.slot_cycles
    for share in (0.2, 0.9):
        rig.add_awkward(cycles)
        paused = [random_pauses(rig.rng, cycles, share) for _ in range(hybrid.ports)]
        rig.run(slots, 1 - np.transpose(paused))
    rig.drain()
    assert rig.scoreboard.frames_out > slots * hybrid.ports


def test_every_port_carries_a_shift_in_every_slot():
    rig = Rig(SMALL)
    for port in range(8):
        rig.senders.add(port, Frames.of(1, (port + 3) % 8, times=400))
    rig.run(100)
    assert len(rig.run(200)) == 200 * 8


@pytest.mark.parametrize("every", [1, 2, 3, 8])
def test_rivals_for_a_slow_output_share_it(every):
    """Memories get equal shares, and so do the inputs of one memory."""
    rig, slots = Rig(SMALL), 600 * every
    for port in (0, 1, 3, 6):
        rig.senders.add(port, Frames.of(1, 5, times=2 * slots))
    cycles = np.arange(slots * SMALL.slot_cycles)
    ready = (cycles % (every * SMALL.slot_cycles) == 0)[:, None]
    rig.run(slots, ready)
    shares = np.bincount(rig.run(slots, ready)["source"], minlength=8)
    assert np.ptp(shares[[0, 1, 3]]) <= 1
    assert shares[[0, 1, 3]].min() > 600 / 12
    assert shares[6] > 600 / 4


def test_a_stalled_output_takes_about_half_of_a_memory():
    rig = Rig(SMALL)
    for port in range(3):
        rig.senders.add(port, Frames.of(1, 0, times=200))
    rig.senders.add(3, Frames.of(1, [1, 4, 7], times=200))
    ready = np.arange(8) != 0
    left = [len(rig.run(200, ready)) for _ in range(2)]
    assert left[1] == 200
    inside = rig.scoreboard.frames_in - sum(left)
    assert SMALL.usable_cells // 2 <= inside <= SMALL.usable_cells // 2 + 16
    rig.drain()
