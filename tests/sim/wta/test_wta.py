"""The winner-take-all model, and the bench on the real RTL and on RTL with a planted fault."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from neuroswitch.api import check
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.wta.constraints import Constraints
from neuroswitch.hdl.wta.fabric import standard_fabric
from neuroswitch.hdl.wta.wta import WinnerTakeAll
from neuroswitch.hdl.wta.wta_parameters import WtaParameters
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.wta.wta import WtaModel
from neuroswitch.sim.wta.wta_scoreboard import check_trace
from neuroswitch.sim.wta.wta_stimulus import random_stimulus
from tests.faults import assert_bench_fails
from tests.marks import slow
from tests.simulators import assert_lint_free

DISJOINT = WtaParameters(sets=[[0, 2, 4], (range(5, 12), 3), (range(12, 19), 6)], priority_bits=3)
MIXED = WtaParameters(
    sets=[[0, 1, 2], ([2, 3, 4, 5], 2), [5, 6, 0], ([1, 3, 6, 7, 8], 3)], ports=10
)


def of_switch(name, ports, **options):
    return WtaParameters(sets=Constraints.of_fabric(standard_fabric(name, ports)), **options)


def test_the_model_picks_the_first_legal_set_in_order_of_priority_and_last_win():
    rng, model = np.random.default_rng(1), WtaModel(MIXED)
    subsets = (set(each) for size in range(11) for each in combinations(range(10), size))
    legal = [each for each in subsets if MIXED.constraints.allows(each)]
    wins = [[] for _ in range(10)]
    for _ in range(200):
        requests, priority = rng.random(10) < 0.7, rng.integers(0, 3, 10)
        order = sorted(range(10), key=lambda i: (-priority[i], wins[i][::-1], i))
        possible = (each for each in legal if requests[list(each)].all())
        best = max(possible, key=lambda each: [i in each for i in order])
        winners, rounds = model.decide(requests, priority)
        assert set(winners) == best and rounds <= MIXED.most_rounds
        for i, history in enumerate(wins):
            history.append(i in best)


@pytest.mark.parametrize(("ports", "winners"), [(5, 1), (7, 3), (12, 5)])
def test_any_subset_that_requests_for_ever_shares_equally(ports, winners):
    rng, model = np.random.default_rng(2), WtaModel(WtaParameters(ports=ports, winners=winners))
    for _ in range(10):
        requests = rng.random(ports) < 0.8
        wins = Counter(i for _ in range(60) for i in model.decide(requests).winners)
        assert set(wins) == set(np.flatnonzero(requests))
        assert max(wins.values()) - min(wins.values()) <= 1


def test_a_chain_in_order_takes_a_round_for_each_winner():
    chain = WtaParameters(sets=[[i, i + 1] for i in range(7)])
    assert WtaModel(chain).decide(1) == ([0, 2, 4, 6], 4)


def test_compiled_and_interpreted_runs_agree():
    rng, models = np.random.default_rng(3), [WtaModel(MIXED), WtaModel(MIXED, compiled=True)]
    for _ in range(300):
        request = rng.integers(0, 2, 10), rng.integers(0, 4, 10)
        assert models[0].decide(*request) == models[1].decide(*request)


@pytest.mark.parametrize("request_", [([1, 0],), (2,), (1, 4), (1, -1), (1, 0.5)], ids=str)
def test_the_model_refuses_what_the_ports_cannot_carry(request_):
    with pytest.raises(NeuroswitchError, match="must be 10 whole numbers"):
        WtaModel(MIXED).decide(*request_)


@pytest.mark.parametrize(
    "parameters",
    [
        DISJOINT,
        MIXED,
        of_switch("banyan", 4, priority_bits=0),
        WtaParameters(ports=1),
        slow(WtaParameters(ports=33, winners=9, priority_bits=16)),
        slow(WtaParameters(sets=[[i, i + 1] for i in range(1023)])),
        slow(of_switch("crossbar", 16)),
        slow(of_switch("banyan", 16)),
    ],
    ids=["disjoint", "mixed", "banyan 4", "least", "wide", "chain", "crossbar 16", "banyan 16"],
)
def test_the_bench_passes(parameters):
    result = check(parameters, cycles=300)
    assert (result.passed, result.failed) == (6, 0), result


@pytest.mark.parametrize("parameters", [DISJOINT, MIXED], ids=["disjoint", "mixed"])
def test_the_verilog_is_lint_free(parameters, tmp_path):
    assert_lint_free(tmp_path, export_verilog(WinnerTakeAll(parameters), "linted"))


@pytest.mark.long
@pytest.mark.parametrize("parameters", [DISJOINT, MIXED], ids=["disjoint", "mixed"])
def test_a_long_run_matches_the_model(parameters):
    stimulus = random_stimulus(parameters, np.random.default_rng(4), 200_000, resets=20)
    trace = CompiledRtl(WinnerTakeAll(parameters)).run(stimulus)
    assert check_trace(parameters, trace, compiled=True) > 20_000


@pytest.mark.parametrize(
    ("parameters", "module", "old", "new"),
    [
        (DISJOINT, "order", "higher | equal & leads", "higher"),
        (MIXED, "wta", "dropping & ~open_still", "dropping"),
        slow(DISJOINT, "order", "higher & same", "higher"),
        slow(DISJOINT, "tally", "a & b | c & (a | b)", "a & b"),
        slow(DISJOINT, "wta", "Mux(valid, asked.mask, 0)", "asked.mask"),
        slow(DISJOINT, "wta", '"competing", reset=True', '"competing"'),
        slow(DISJOINT, "wta", "free & ~unanswered[-1]", "free"),
        slow(MIXED, "wta", "Mux(decided, alive, 0)", "alive"),
        slow(MIXED, "wta", "safe | undecided", "safe"),
        slow(MIXED, "wta", "busy.eq(accepted | ~free)", "busy.eq(accepted)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_bench_catches_a_planted_fault(parameters, module, old, new):
    assert_bench_fails(parameters, f"neuroswitch.hdl.wta.{module}", old, new, cycles=400)
