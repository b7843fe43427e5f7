"""The study of calls against Erlang's and Lee's formulas."""

from dataclasses import replace
from math import factorial

import numpy as np
import pytest

from neuroswitch.api.calls import calls
from neuroswitch.api.reproduce import reproduce
from neuroswitch.hdl.circuit.benes_parameters import BenesParameters
from neuroswitch.hdl.circuit.clos_parameters import ClosParameters
from neuroswitch.hdl.circuit.pathfinder_parameters import PathfinderParameters
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.circuit.lee import lee_blocking, sampled_blocking
from neuroswitch.sim.circuit.parameters import CallsParameters
from neuroswitch.sim.circuit.traffic import Traffic
from tests.marks import slow


def erlang_b(lines, erlangs):
    terms = [erlangs**k / factorial(k) for k in range(lines + 1)]
    return terms[-1] / sum(terms)


def test_a_switch_that_never_blocks_is_erlangs_loss_system():
    result = calls(CallsParameters(fabric="clos", ports=16, load=0.9, calls=400_000))
    lost = erlang_b(16, 16 * 0.9)
    assert (result.offered, result.blocked, result.max_moved) == (400_000, 0, 3)
    assert result.ports_busy / result.offered == pytest.approx(lost, rel=0.03)
    assert result.occupancy == pytest.approx(0.9 * (1 - lost), rel=0.005)
    assert result.carried + result.ports_busy == result.offered
    assert result.mean_cycles == pytest.approx(5 + result.rearranging + 2 * result.mean_moved)


def test_a_bottleneck_of_three_links_blocks_by_erlangs_formula():
    result = calls(CallsParameters(ports=16, stage_sizes="1,3,1", load=0.125))
    low, high = result.intervals["blocking"]
    assert low - 0.002 < erlang_b(3, 2.0) < high + 0.002 and high - low < 0.015


def test_lees_approximation_for_three_stages_is_the_textbooks():
    textbook = (1 - (1 - 0.7 * 4 / 6) ** 2) ** 6
    assert lee_blocking(ClosParameters(ports=32, centres=6), 0.7) == pytest.approx(textbook)
    three_stages = PathfinderParameters(ports=32, stage_sizes="8,6,8")
    assert lee_blocking(three_stages, 0.7) == pytest.approx(textbook)


def test_lees_approximation_keeps_its_digits_at_light_load():
    lee = lee_blocking(ClosParameters(ports=1024), 0.1)
    assert lee == pytest.approx((1 - 0.9**2) ** 32, abs=0, rel=1e-6)


def test_lees_approximation_weighs_every_pair_of_a_lopsided_wiring():
    """One inlet has a link to one outlet, and the other three have one to the other three."""
    wiring = [("a0", "b0"), ("a1", "b1")]
    for port, side in enumerate((0, 1, 1, 1)):
        wiring += [(f"in{port}", f"a{side}"), (f"b{side}", f"out{port}")]
    assert lee_blocking(PathfinderParameters(wiring=wiring), 0) == pytest.approx(6 / 16)


def test_lees_approximation_agrees_by_all_three_methods():
    meshed = PathfinderParameters(ports=12, stage_sizes="3,4,5,3")
    assert sampled_blocking(meshed.switch, 9) == pytest.approx(lee_blocking(meshed, 0.75), rel=0.02)
    shuffled = PathfinderParameters(ports=8, stage_sizes="4,4,4", fanout=2)
    assert lee_blocking(shuffled, 0.3) == pytest.approx(1 - 0.7**2, rel=0.02)
    inner = (1 - 0.7**2) ** 2
    assert lee_blocking(BenesParameters(ports=4), 0.3) == pytest.approx(inner)
    assert lee_blocking(BenesParameters(ports=8), 0.3) == pytest.approx(
        (1 - 0.49 * (1 - inner)) ** 2
    )


@pytest.mark.parametrize("core", [PathfinderParameters, ClosParameters, slow(BenesParameters)])
def test_compiled_and_interpreted_runs_agree(core):
    logs = [Traffic(core(), 1, 3, compiled=compiled).run(1000) for compiled in (False, True)]
    assert np.array_equal(*logs)


@pytest.mark.parametrize(
    ("fabric", "ports"), [("clos", 6), slow("multistage", 10), slow("benes", 16)]
)
def test_the_rtl_gives_the_models_result(fabric, ports):
    parameters = CallsParameters(fabric=fabric, ports=ports, calls=5000)
    result = calls(parameters)
    assert calls(replace(parameters, engine="rtl")) == result
    assert result.blocked + result.rearranged > 0


def test_one_load_in_place_of_a_list_is_refused():
    with pytest.raises(ParameterError, match="give a list of numbers"):
        calls(loads=0.5)


def test_the_title_of_a_long_switch_fits_a_plot():
    assert len(CallsParameters(ports=200, stages=16).title) < 70


def test_the_thesiss_bounds_are_reproduced():
    result = reproduce("rearrangement")
    assert [claim.holds for claim in result.claims] == [True] * 4
