from dataclasses import replace
from importlib import import_module

import pytest

from neuroswitch.api import check, gen
from neuroswitch.api.check import CheckError, passing_trace
from neuroswitch.api.cores import CORES
from neuroswitch.hdl.errors import NeuroswitchError
from tests.simulators import as_lists
from tests.toy import TOY, Accumulator, ToyParameters
from tests.toy.bench import compare


def wrong_operation(parameters):
    return Accumulator(replace(parameters, operation="xor"))


def test_a_good_core_passes_and_leaves_nothing(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = check(toy, cycles=200)
    assert (result.passed, result.failed, result.waves) == (2, 0, None)
    assert [test.name for test in result.tests] == ["selftest", "ready_after_valid"]
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("simulator", ["icarus", pytest.param("verilator", marks=pytest.mark.long)])
def test_waves_in_a_folder_with_spaces(toy, tmp_path, simulator):
    folder = tmp_path / "my waves"
    result = check(toy, cycles=200, simulator=simulator, waves=True, output=folder)
    assert (result.passed, result.failed) == (2, 0), result.tests
    assert result.waves.parent == folder
    assert result.waves.stat().st_size > 1000
    assert "selftest passed" in (folder / "neuroswitch_toy.log").read_text()
    check(toy, cycles=100, output=folder)
    assert not result.waves.exists()


def test_a_bad_core_fails_and_is_not_generated(toy, tmp_path, monkeypatch):
    monkeypatch.setitem(CORES, "toy", replace(TOY, component=f"{__name__}:wrong_operation"))
    result = check(toy, cycles=200)
    assert (result.passed, result.failed) == (0, 2)
    assert "the model says" in result.tests[0].message
    with pytest.raises(CheckError, match=r"failed its own bench: .* the model says"):
        gen(toy, output=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("option", [{"cycles": 0}, {"seed": -1}, {"simulator": "spice"}])
def test_bad_options_are_named(toy, option):
    with pytest.raises(NeuroswitchError, match=f"--{next(iter(option))} is"):
        check(toy, **option)


def test_a_passing_trace_is_simulated_once(toy, monkeypatch):
    trace = passing_trace(toy, 200)
    assert len(trace["rst"]) == 200
    compare(toy, trace)
    assert as_lists(passing_trace(ToyParameters(operation="xor"), 200)) != as_lists(trace)
    monkeypatch.delattr(import_module("neuroswitch.api.check"), "run_bench")
    assert as_lists(passing_trace(toy, 200)) == as_lists(trace)


def test_a_selftest_must_keep_its_trace(toy, monkeypatch):
    monkeypatch.setitem(CORES, "toy", replace(TOY, bench="tests.sim.benches.endings"))
    with pytest.raises(CheckError, match="kept no trace"):
        passing_trace(toy, 200)
