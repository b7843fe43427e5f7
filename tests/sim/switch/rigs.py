"""The small switches that the tests share, so that each is compiled once."""

from dataclasses import replace
from functools import cache

import numpy as np

from neuroswitch.hdl.switch import SwitchParameters
from neuroswitch.sim.switch.rig import CompiledRig
from neuroswitch.sim.switch.stimulus import awkward_frames, random_pauses

LOSSLESS = SwitchParameters(
    ports=3, data_bits=16, buffer_beats=256, max_frame_beats=40, classes=2, id_bits=2, user_bits=2
)
DROPPING = SwitchParameters(
    ports=4,
    fabric="banyan",
    when_full="drop",
    buffer_beats=512,
    max_frame_beats=40,
    classes=2,
    dest_bits=3,
)
FILTERING = replace(LOSSLESS, drop_bad_frames=True)
CELL_CROSSBAR = SwitchParameters(ports=3, data_bits=64, mode="cells")
CELL_BANYAN = SwitchParameters(ports=4, fabric="banyan", data_bits=64, mode="cells", classes=2)

_compiled = cache(CompiledRig)


def fresh(switch):
    rig = _compiled(switch)
    rig.rng = np.random.default_rng(1)
    return rig.restart()


def label(switch):
    name = f"{switch.ports}-{switch.fabric}-{switch.mode}-{switch.when_full}-{switch.classes}"
    return name + "-filtering" * switch.drop_bad_frames


def soak(rig, beats, cycles=4000):
    """Deliver so many beats, in spells of differing pauses and stalls, with drains and resets."""
    switch, rng, delivered, spell = rig.switch, rig.rng, 0, 0
    while delivered < beats:
        spell += 1
        pausing, stalling = rng.choice([0, 0.02, 0.3]), rng.choice([0, 0.1, 0.5, 0.9])
        for port in range(switch.ports):
            if rig.senders.queued(port) < cycles:
                frames = awkward_frames(switch, rng, cycles)
                count = frames.beats.sum()
                rig.senders.add(port, frames, (rng.random(count) < pausing) * rng.integers(1, 9))
        stalls = [random_pauses(rng, cycles, stalling * rng.random()) for _ in range(switch.ports)]
        # A reset hides what was inside, so it comes early in a spell that follows a drain.
        reset = (np.arange(cycles) == rng.integers(1000)) & (spell % 10 == 6)
        delivered += rig.run(cycles, 1 - np.transpose(stalls), reset)["beats"].sum()
        if spell % 5 == 0:
            delivered += rig.drain()["beats"].sum()
    return delivered + rig.drain()["beats"].sum()
