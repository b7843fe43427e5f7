import re

import pytest

from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.sim.harness import Settings
from neuroswitch.sim.runner import run_bench
from neuroswitch.sim.stimulus import Pinout
from tests.faults import assert_bench_fails
from tests.toy import Accumulator, ToyParameters

ENDINGS = "tests.sim.benches.endings"


def run(bench="tests.toy.bench", edit=lambda verilog: verilog, **options):
    parameters = ToyParameters()
    component = Accumulator(parameters)
    verilog = edit(export_verilog(component, "dut"))
    return run_bench(
        bench, verilog, "dut", Settings(parameters, Pinout.of(component), 200), **options
    )


def test_each_ending_is_reported_quietly(capfd, monkeypatch):
    monkeypatch.setenv("COCOTB_TEST_FILTER", "selftest")
    result = run(ENDINGS)
    tests = {test.name: (test.outcome, test.message) for test in result.tests}
    assert tests["selftest"] == tests["ready_follows_valid"] == ("passed", "")
    assert tests["skipped"] == ("skipped", "")
    assert tests["bare_assertion"] == ("failed", "assert Harness(dut).cycles < 0")
    assert tests["crash"] == ("failed", "KeyError: 'no such thing'")
    assert "chatter from the bench" in result.log
    assert capfd.readouterr().out == ""


def test_random_numbers_follow_the_seed_and_the_name():
    def draw(seed, name):
        (test,) = run(ENDINGS, seed=seed, only=name).tests
        return int(test.message)

    assert draw(2, "draws_again") != draw(2, "draws") == draw(2, "draws") != draw(3, "draws")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bench": "tests.sim.benches"}, "No tests"),
        ({"bench": "tests.sim.benches.absent"}, "No module named"),
        ({"only": "absent"}, "ran no test"),
        ({"bench": ENDINGS, "only": "dies"}, "running .*dies"),
        ({"edit": lambda verilog: verilog.replace("endmodule", "")}, "syntax error"),
    ],
)
def test_a_run_without_results_fails(options, cause):
    (failure,) = run(**options).tests
    assert (failure.name, failure.outcome) == ("simulation", "failed")
    assert re.search(cause, failure.message)
    assert "Traceback" not in failure.message


def test_a_simulator_that_stops_early_fails():
    result = run(edit=lambda v: v.replace("endmodule", "initial #500 $finish; endmodule"))
    assert {test.outcome for test in result.tests} == {"failed"}


@pytest.mark.parametrize("bit", ["x", "z"])
def test_an_undefined_output_fails(bit):
    result = run(edit=lambda v: re.sub(r"(assign total_data =).*", rf"\1 8'b1010101{bit};", v))
    assert (
        result.failures[0].message == f"total_data is 1010101{bit.upper()} in cycle 1, after reset."
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("before + value", "before - value", "the model says"),
        ("m.If(item.valid & item.ready)", "m.If(item.valid)", "stream total was stalled"),
    ],
)
def test_a_planted_fault_is_caught(toy, old, new, message):
    assert message in assert_bench_fails(toy, "tests.toy.rtl", old, new, cycles=200)[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("before + value", "value + before", "The bench passed"),
        ("item.ready", "1", "not once"),
        ("before + value", "undefined", "NameError"),
    ],
)
def test_a_harmless_or_broken_mutant_does_not_count(toy, old, new, message):
    with pytest.raises(AssertionError, match=message):
        assert_bench_fails(toy, "tests.toy.rtl", old, new, cycles=200)
