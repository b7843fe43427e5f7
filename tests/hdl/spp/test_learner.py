"""The numbers inside the learning pipeline."""

import numpy as np
import pytest

from neuroswitch.hdl.spp import SppParameters
from neuroswitch.sim.spp import SppModel
from neuroswitch.sim.spp.probe import learn_in_rtl

PAPER = SppParameters(rule="paper", iterations=4)


def test_the_papers_reward_case():
    (entry,) = learn_in_rtl(PAPER, [(0, 0x3FF9)])
    assert entry.q[0] == 0x4A0F
    assert entry.threshold == pytest.approx(0x017B, abs=2)
    assert (entry.best, entry.second) == (0, 1)


def test_the_papers_punishment_case():
    (entry,) = learn_in_rtl(PAPER, [(3, 0)])
    assert entry.q[:3] == (0x400A,) * 3
    assert entry.q[3] == pytest.approx(0.4990 * 2**15, abs=1)
    assert (entry.best, entry.second) == (0, 1)


@pytest.mark.parametrize(
    "options",
    [
        # One model for all lanes: the learned state does not depend on folding.
        *({"ports": 5, "lanes": lanes, "iterations": 2} for lanes in (1, 2, 5)),
        {"ports": 4},
        {"ports": 1, "rule": "paper"},
        {"ports": 9, "rule": "paper", "lanes": 4, "entries": 64},
    ],
    ids=str,
)
def test_threshold_weights_and_q_equal_the_models(options):
    parameters, rng = SppParameters(**options), np.random.default_rng(1)
    values = (rng.integers(0, 1 << 16, 60) >> rng.choice([0, 0, 3, 9], 60)).tolist()
    rewards = list(zip(rng.integers(0, parameters.ports, 60).tolist(), values, strict=True))
    model, expected = SppModel(SppParameters(**options | {"lanes": None})), []
    for port, value in rewards:
        model.reward(0, port, value)
        expected.append(model.entry(0))
    assert learn_in_rtl(parameters, rewards) == expected
