"""The compiled RTL against the golden model, on every output and every cycle."""

import numpy as np
import pytest

from neuroswitch.fpga.trace import to_integers
from neuroswitch.hdl.spp import SmartPacketProcessor, SppParameters
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.spp.scoreboard import check_trace
from neuroswitch.sim.spp.stimulus import Script, random_stimulus

PORT_COUNTS = [1, 2, 3, 4, 5, 8, 16, 58]


def agree(parameters, transactions):
    rtl, rng = CompiledRtl(SmartPacketProcessor(parameters)), np.random.default_rng(1)
    checked = 0
    while checked < transactions:
        trace = rtl.run(random_stimulus(parameters, rng, 100_000, resets=4))
        checked += check_trace(parameters, trace, compiled=True)
    return checked


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ports": 5, "lanes": 2, "entries": 16, "table": "hashed", "counter_bits": 6},
        {"ports": 3, "lanes": 2, "entries": 5, "key_bits": 9, "rule": "paper", "iterations": 3},
    ],
    ids=str,
)
def test_random_traffic(options):
    assert agree(SppParameters(**options), 200_000) >= 200_000


@pytest.mark.long
@pytest.mark.parametrize("rule", ["adaptive", "paper"])
@pytest.mark.parametrize("ports", PORT_COUNTS)
def test_ten_million_transactions(ports, rule):
    """Each port count meets both rules and both tables, paired in turn one way and the other."""
    hashed = (PORT_COUNTS.index(ports) + (rule == "paper")) % 2
    parameters = SppParameters(ports=ports, rule=rule, entries=256 if hashed else 16)
    assert agree(parameters, 10_000_000 // 16) >= 10_000_000 // 16


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [
        {"ports": 64, "key_bits": 264, "entries": 4096},
        {"ports": 64, "lanes": 1, "entries": 64, "table": "cam", "iterations": 2},
        {"ports": 1, "key_bits": 1, "entries": 1},
        {"ports": 2, "key_bits": 1, "entries": 8, "table": "hashed"},
    ],
    ids=str,
)
def test_the_limits_of_size(options):
    assert agree(SppParameters(**options), 100_000) >= 100_000


def test_after_a_million_extreme_rewards_an_entry_still_learns():
    """Largest, smallest and alternating rewards, for eight keys at once."""
    parameters = SppParameters()
    rtl, count = CompiledRtl(SmartPacketProcessor(parameters)), 1_000_000
    turn, key = np.divmod(np.arange(count, dtype=np.uint32)[:, None], 8)
    flood = {
        "rst": (turn + key == 0).astype(np.uint32),
        "reward_valid": np.ones_like(key),
        "reward_key": np.pad(key, [(0, 0), (0, 2)]),
        "reward_value": np.choose(key % 3, [0xFFFF, 0, turn % 2 * 0xFFFF]).astype(np.uint32),
    }
    script = Script(parameters)
    for _ in range(30):
        for key in range(8):
            script.reward(key, 0, 0)
        for key in range(8):
            script.reward(key, 2, 0xFFFF)
    script.settle()
    for key in list(range(8)) * 20:
        script.lookup(key)
    script.settle()
    lessons = {name: column[1:] for name, column in script.stimulus().items()}

    first, second = rtl.run(flood), rtl.run(lessons)
    whole = {name: np.concatenate([first[name], second[name]]) for name in first}
    assert check_trace(parameters, whole, compiled=True) > count
    ports = np.reshape(to_integers(second["route_port"][second["route_valid"][:, 0] == 1]), (20, 8))
    assert ((ports == 2).mean(axis=0) > 0.6).all()
