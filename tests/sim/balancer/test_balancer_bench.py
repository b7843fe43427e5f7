"""The cocotb bench passes on the real RTL, and fails on RTL with a fault planted in it."""

from dataclasses import replace

import pytest

from neuroswitch.api import check
from neuroswitch.hdl.balancer import BalancerParameters
from neuroswitch.sim.harness import Settings
from neuroswitch.sim.runner import run_bench
from tests.faults import HOSTILE_RAM, assert_bench_fails, build_mutant
from tests.marks import slow

HASH = BalancerParameters(ports=3, destinations=8, flowlets=0, counter_bits=5)
FLOWLETS = BalancerParameters(ports=3, destinations=2, flowlets=32, gap_cycles=70)
WIDE = replace(HASH, ports=8)
"""Only with this many ports does a round have to wait for the one before."""
REGISTERS = replace(FLOWLETS, registers=True)


@pytest.mark.parametrize(
    "parameters",
    [
        pytest.param(HASH, id="hash"),
        pytest.param(REGISTERS, id="registers"),
        slow(BalancerParameters(), id="default"),
        slow(BalancerParameters(registers=True), id="default-registers"),
        slow(BalancerParameters(destinations=256, flowlets=0, registers=True), id="hash-registers"),
        slow(BalancerParameters(1, 2, 1, 8, 32, 1, 4, registers=True), id="least"),
        slow(BalancerParameters(2, 4, gap_cycles=2**24, depth_bits=16), id="longest-gap"),
        slow(BalancerParameters(17, 64, 256, 1024), id="large"),
    ],
)
def test_the_bench_passes(parameters):
    result = check(parameters, cycles=400)
    failures = [(test.name, test.message) for test in result.tests if test.outcome != "passed"]
    assert (result.passed, failures) == (11 if parameters.registers else 8, [])


@pytest.mark.long
@pytest.mark.parametrize("parameters", [HASH, REGISTERS], ids=["hash", "registers"])
def test_nothing_relies_on_a_ram_word_read_while_it_is_written(parameters):
    verilog, pinout = build_mutant(parameters, *HOSTILE_RAM)
    settings = Settings(parameters, pinout, 6000)
    bench = "neuroswitch.sim.balancer.bench"
    run = run_bench(bench, verilog, "mutant", settings, seed=1, only="resets_in_traffic")
    assert len(run.tests) == 1 and not run.failures


_RANDOM, _RESETS = "selftest", "resets_in_traffic"
_GAP, _DEAD = "a_stream_moves_only_after_the_gap", "a_dead_port_is_left_at_once"
_LOADED, _EFFECT = "a_loaded_split_is_followed_and_read_back", "each_control_has_its_effect"


@pytest.mark.parametrize(
    ("parameters", "test", "module", "old", "new"),
    [
        (FLOWLETS, _GAP, "flowlets", "range(FLOWLET_WINDOW, 1, -1)", "range(0)"),
        slow(FLOWLETS, _RANDOM, "flowlets", "range(FLOWLET_WINDOW, 1, -1)", "range(2, 7)"),
        slow(FLOWLETS, _RANDOM, "flowlets", 'match[0], "adjacent"', 'match[1], "adjacent"'),
        slow(FLOWLETS, _RANDOM, "flowlets", "(2**tick_shift - 1)", "-2"),
        slow(FLOWLETS, _RESETS, "flowlets", "clearing | writing &", "writing &"),
        slow(FLOWLETS, _DEAD, "flowlets", " & self.allowed.bit_select(pin.port, 1)", ""),
        slow(FLOWLETS, _RANDOM, "flowlets", "live.eq(~self.choice.none)", "live.eq(1)"),
        slow(FLOWLETS, _RANDOM, "selector", "flowlet_bits], lookup.destination)", "flowlet_bits])"),
        slow(FLOWLETS, _RANDOM, "placement", "load + surplus", "load + (surplus & 0)"),
        slow(FLOWLETS, _RANDOM, "placement", " - surplus[shift:]", ""),
        slow(FLOWLETS, _RANDOM, "placement", "0, SPILL_MARGIN", "0, 0"),
        slow(FLOWLETS, _RANDOM, "placement", " | depth.any()", ""),
        slow(FLOWLETS, _RANDOM, "placement", "exceeds(key, rival_key)", "key >= rival_key"),
        slow(HASH, _RANDOM, "selector", "stream[-len(pick.draw) :]", "stream[: len(pick.draw)]"),
        slow(HASH, _RANDOM, "tables", "up & group.usable", "up"),
        slow(
            HASH,
            _RANDOM,
            "tables",
            "write.buckets.enable,",
            "write.buckets.enable & ~self.bucket[0],",
        ),
        slow(
            HASH, "reset_forgets", "tables", "group.reported & ~delay", "group.reported | 0 & delay"
        ),
        slow(HASH, _RANDOM, "rating", "excess < TIE", "excess <= TIE"),
        slow(HASH, _RANDOM, "rating", "self.rewarding.eq(usable)", "self.rewarding.eq(usable & 0)"),
        slow(HASH, "learning_never_stalls_a_lookup", "sweep", "last.eq(ports - 1)", "last.eq(0)"),
        slow(HASH, _RANDOM, "sweep", "movable & ~gain[-1]", "movable"),
        slow(HASH, _RANDOM, "sweep", "~plan.draw, plan.draw", "plan.draw, plan.draw"),
        slow(HASH, _RANDOM, "sweep", "gains[-1] & ~register", "gains[-1] | 0 & register"),
        slow(HASH, _RANDOM, "sweep", "plan.least + margin", "plan.least + TIE"),
        slow(HASH, _RANDOM, "sweep", "Mux(moves, best_cost,", "Mux(0, best_cost,"),
        slow(WIDE, _RANDOM, "sequencer", "(waiting | self.repeats)", "waiting"),
        slow(HASH, _RANDOM, "learner", "restart | ~filled", "restart"),
        slow(HASH, _RANDOM, "learner", "free & ~self.summary.valid", "free"),
        slow(REGISTERS, _LOADED, "sweep", "costly & ~plan.frozen", "costly"),
        slow(REGISTERS, _LOADED, "commands", "old.filled | plan.writing", "old.filled"),
        slow(REGISTERS, _LOADED, "commands", "Mux(group.filled, sweep", "Mux(1, sweep"),
        slow(REGISTERS, _EFFECT, "balancer", ' & ~file["force_down"]', ""),
        slow(REGISTERS, _EFFECT, "balancer", 'file["gap_cycles"]', "70"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_bench_catches_a_planted_fault(parameters, test, module, old, new):
    module = f"neuroswitch.hdl.balancer.{module}"
    assert_bench_fails(parameters, module, old, new, cycles=3000, only=test)
