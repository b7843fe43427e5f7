"""The arbiter's bench passes on the real RTL, and fails on RTL with a fault planted in it."""

import numpy as np
import pytest

from neuroswitch.api import check
from neuroswitch.hdl.wta.arbiter import Arbiter
from neuroswitch.hdl.wta.arbiter_parameters import ArbiterParameters
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.wta.arbiter_scoreboard import check_trace
from neuroswitch.sim.wta.arbiter_stimulus import random_requests
from tests.faults import assert_bench_fails
from tests.marks import slow

# Inputs 0 and 1 share a link, and so do outputs 0 and 1. Routes differ in length.
LOPSIDED = [
    *[("in0", "near"), ("in1", "near"), ("in2", "far")],
    *[("near", "far"), ("far", "edge"), ("far", "out2"), ("edge", "out0"), ("edge", "out1")],
]
FLIPPING, EVICTING = ArbiterParameters(ports=4), ArbiterParameters(ports=3)
PROPOSING, ISLIP = ArbiterParameters(wiring=LOPSIDED), ArbiterParameters(ports=3, policy="islip")


@pytest.mark.parametrize(
    "parameters",
    [
        ArbiterParameters(),
        FLIPPING,
        EVICTING,
        PROPOSING,
        ISLIP,
        ArbiterParameters(ports=2, classes=1),
        ArbiterParameters(ports=4, fabric="omega", stages_per_clock=2, rounds=2),
        ArbiterParameters(ports=4, fabric="baseline", stages_per_clock=7, rounds=4),
        ArbiterParameters(ports=4, fabric="flip", policy="proposing", classes=1),
        ArbiterParameters(ports=5, rounds=2),
    ],
    ids=lambda p: f"{p.policy}-{p.fabric}-{p.ports}-{p.rounds}",
)
def test_the_bench_passes(parameters):
    result = check(parameters, cycles=1000)
    assert (result.passed, result.failed) == (3, 0), result


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [
        {"ports": 64},
        {"ports": 16, "fabric": "omega", "stages_per_clock": 3},
        {"ports": 20, "rounds": 4},
        {"ports": 16, "policy": "proposing"},
        {"ports": 13, "policy": "islip"},
    ],
    ids=str,
)
def test_compiled_rtl_and_compiled_model_agree_at_larger_sizes(options):
    parameters = ArbiterParameters(**options)
    stimulus = random_requests(parameters, np.random.default_rng(1), 50_000, resets=2)
    trace = CompiledRtl(Arbiter(parameters)).run(stimulus)
    assert check_trace(parameters, trace, compiled=True) > 1000


@pytest.mark.parametrize(
    ("parameters", "module", "old", "new"),
    [
        (FLIPPING, "flipping_element", "Cat(1, ~lower, ~stay)", "Cat(0, ~lower, ~stay)"),
        (EVICTING, "contest", "clash & ~i_wins", "clash & i_wins"),
        (ISLIP, "islip", "self.phase[1] & accepted[port]", "accepting & offered[port]"),
        slow(FLIPPING, "flipping", "range(1, sweeps), f", "range(2, sweeps), f"),
        slow(FLIPPING, "flipping_element", "~rank & loses", "rank & loses"),
        slow(ArbiterParameters(), "flipping_element", "0b1011, 0b1010", "0b1010, 0b1011"),
        slow(ArbiterParameters(), "flipping_guard", "Mux(new_lap, 0, aided)", "aided"),
        slow(
            ArbiterParameters(),
            "flipping_guard",
            "self._registers_before(_STEPS) < latency",
            "True",
        ),
        slow(FLIPPING, "flipping_guard", "last[stages:] ^ wrapped", "last[stages:]"),
        slow(FLIPPING, "flipping_guard", "Mux(long_run[line], run, run + 1)", "0"),
        slow(ArbiterParameters(), "flipping_guard", "needy & ~aided", "needy"),
        slow(FLIPPING, "arbiter", "will_finish & ~will_offer", "will_finish"),
        slow(EVICTING, "policy", " | rank[RANK_BITS:].any().replicate(RANK_BITS)", ""),
        slow(EVICTING, "contest", "self._asked[i] & evicts", "Const(0)"),
        slow(EVICTING, "contest", "Mux(self.commit, survivors, 0)", "survivors"),
        slow(
            PROPOSING,
            "contest",
            "zip(links[i], links[j], strict=True)",
            "[(links[i][-1], links[j][-1])]",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else value.policy,
)
def test_the_bench_catches_a_planted_fault(parameters, module, old, new):
    assert_bench_fails(parameters, f"neuroswitch.hdl.wta.{module}", old, new)
