"""The cocotb bench passes on the real RTL, and fails on RTL with a fault planted in it."""

import pytest

from neuroswitch.api import check
from neuroswitch.hdl.spp import SppParameters
from neuroswitch.sim.harness import Settings
from neuroswitch.sim.runner import run_bench
from tests.faults import HOSTILE_RAM, assert_bench_fails, build_mutant
from tests.marks import slow

CAM = SppParameters(ports=3, entries=4, key_bits=20, counter_bits=5)
FOLDED = SppParameters(ports=3, lanes=2, entries=4, key_bits=20)
HASHED = SppParameters(ports=3, entries=8, key_bits=20, table="hashed")
SPP = "neuroswitch.hdl.spp."


@pytest.mark.parametrize(
    "parameters",
    [
        SppParameters(),
        CAM,
        FOLDED,
        HASHED,
        SppParameters(ports=1, entries=1, key_bits=1, rule="paper"),
        pytest.param(SppParameters(ports=64, key_bits=264, entries=1024), marks=pytest.mark.long),
    ],
    ids=["default", "cam", "folded", "hashed", "least", "large"],
)
def test_the_bench_passes(parameters):
    result = check(parameters, cycles=600)
    assert (result.passed, result.failed) == (6, 0), result


def test_nothing_relies_on_a_ram_word_read_while_it_is_written():
    verilog, pinout = build_mutant(HASHED, *HOSTILE_RAM)
    settings = Settings(HASHED, pinout, 2000)
    run = run_bench(
        "neuroswitch.sim.spp.bench", verilog, "mutant", settings, seed=1, only="selftest"
    )
    assert len(run.tests) == 1 and not run.failures


def quick(*fault):
    return fault


@pytest.mark.parametrize(
    ("parameters", "module", "old", "new"),
    [
        quick(
            CAM, SPP + "ranking", "exceeds(high.best.q, low.best.q)", "high.best.q >= low.best.q"
        ),
        quick(CAM, SPP + "table.cam", "not_ahead | Cat(0, not_ahead[:-1]) & move", "not_ahead"),
        quick(HASHED, SPP + "table.hashed", "Mux(same_key, written, 0)", "0"),
        slow(CAM, SPP + "table.cam", "delay(m, write_key, 2,", "delay(m, write_key, 1,"),
        slow(CAM, SPP + "reward_queue", "reach = (interval - 1) // folds", "reach = 0"),
        slow(CAM, SPP + "reward_queue", "port < parameters.ports", "port <= parameters.ports"),
        slow(CAM, SPP + "interface", "onward & ~lookup.avoid", "onward"),
        slow(FOLDED, SPP + "neurons", "Mux(marks.last, 0, spare)", "spare"),
        slow(CAM, SPP + "weights", "is_chosen[lane] ^ punished", "is_chosen[lane]"),
        slow(CAM, SPP + "threshold", "shift_right(formats.threshold_shift)", "shift_right(4)"),
        slow(CAM, SPP + "pick", "(index >= lower)", "(index > lower)"),
        slow(CAM, "neuroswitch.hdl.counters", " & ~(upper_full & count[:2].all())", ""),
        slow(CAM, "neuroswitch.hdl.streams", "(unsent.r_rdy | ~free)", "~free"),
        slow(HASHED, SPP + "table.hashed", "clearing | writing[way]", "writing[way]"),
        slow(HASHED, SPP + "table.hashed", "match.usage.order[ways - 1]", "match.usage.order[0]"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.table,
)
def test_the_bench_catches_a_planted_fault(parameters, module, old, new):
    assert_bench_fails(parameters, module, old, new, cycles=800)
