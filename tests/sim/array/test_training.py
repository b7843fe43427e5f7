"""The judge against SciPy and brute force, and the trainer on the model and the RTL."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from neuroswitch import api
from neuroswitch.hdl.array import Op
from neuroswitch.hdl.array.imperfections import weight_offsets
from neuroswitch.hdl.array.problem import allocation
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.array.device import Device, linked_device, model_device
from neuroswitch.sim.array.matching import INVALID, OPTIMAL, SUBOPTIMAL, WASTEFUL, Judge
from neuroswitch.sim.array.model import ArrayModel
from neuroswitch.sim.array.parameters import TrainParameters
from neuroswitch.sim.array.payloads import LEARNS, MASK, OP, from_payloads, to_payloads

SHORT = TrainParameters(rows=3, cols=2, weight_error=8, cycles=400, tests=200, seed=3)


def test_verdicts_and_nearest_targets_against_every_answer():
    rng, judge, allows = np.random.default_rng(1), Judge(3, 3), allocation(3, 3).allows
    answers = np.array(list(product((0, 1), repeat=9)))
    legal = np.array([allows(np.flatnonzero(answer)) for answer in answers])
    for pattern in rng.integers(0, 2, (25, 9)):
        valid = legal & (answers <= pattern).all(axis=1)
        sizes = answers.sum(axis=1)
        best = valid & (sizes == sizes[valid].max())
        has_room = (answers[:, None] <= answers[valid]).all(axis=2).sum(axis=1) > 1
        expected = np.select([~valid, best, has_room], [INVALID, OPTIMAL, WASTEFUL], SUBOPTIMAL)
        assert (judge.verdicts(np.tile(pattern, (512, 1)), answers) == expected).all()
        for answer in answers[rng.integers(512, size=20)]:
            target = judge.nearest_optimum(pattern, answer, rng)
            assert target.tolist() in answers[best].tolist()
            assert (target != answer).sum() == (answers[best] != answer).sum(axis=1).min()


@pytest.mark.parametrize(("rows", "cols"), [(8, 8), (3, 21), (64, 1)])
def test_optimal_means_as_large_as_scipys_matching(rows, cols):
    rng, judge = np.random.default_rng(2), Judge(rows, cols)
    for pattern in (rng.random((100, rows * cols)) < 0.3).astype(np.int64):
        most = np.sum(maximum_bipartite_matching(csr_array(pattern.reshape(rows, cols))) >= 0)
        assert judge.nearest_optimum(pattern, 0 * pattern, rng).sum() == most
        partial = judge.nearest_optimum(pattern * (rng.random(len(pattern)) < 0.7), pattern, rng)
        [verdict] = judge.verdicts(pattern[None], partial[None])
        assert verdict != INVALID and (verdict == OPTIMAL) == (partial.sum() == most)


@pytest.mark.parametrize(("rows", "cols", "error"), [(24, 1, 8), (12, 2, 8), (6, 4, 4)])
def test_an_imperfect_array_learns(rows, cols, error):
    result = api.train(TrainParameters(rows=rows, cols=cols, weight_error=error, seed=77))
    assert result.before.optimal < 0.95 and result.success
    assert result.curve[0].optimal < result.curve[-1].optimal and result.curve[-1].cycles == 10_000


def test_balancing_evens_the_biases_of_a_chip_whose_mistakes_are_too_rare_to_learn_from():
    run = TrainParameters(rows=12, cols=2, weight_error=8, seed=1007)
    balanced, nearest = api.train(run), api.train(replace(run, target="nearest"))
    assert balanced.success and not nearest.success
    hidden = np.array(weight_offsets(run.chip)[-1]) / 4
    assert np.std(balanced.weights[-1] + hidden) < np.std(nearest.weights[-1] + hidden) / 2


def test_from_random_weights_it_takes_the_synapses_to_learn():
    run = TrainParameters(rows=3, cols=3, start="random", tests=2000)
    model = ArrayModel(run.chip, compiled=True)

    def biases_alone(table):
        answers = model.exchange(table)
        if table[0, OP] == Op.WRITE:
            frozen = table.copy()
            frozen[:81, LEARNS] = 0
            model.exchange(frozen)
        return answers

    assert api.train(run).success
    assert api.train(run, device=Device(9, biases_alone)).after.optimal < 0.5


def test_the_trainer_knows_nothing_of_the_errors_but_the_devices_answers():
    unaware = replace(SHORT, weight_error=0, error_seed=1234)
    assert api.train(unaware, device=model_device(SHORT.chip)) == api.train(SHORT)


def test_each_pattern_is_shown_once_and_only_biases_learn_in_the_first_half():
    run = replace(SHORT, start="random")
    model, patterns, synapses = ArrayModel(run.chip, compiled=True), [], []

    def exchange(table):
        if table[0, OP] == Op.SOLVE:
            patterns.extend(table[:, MASK:])
            if len(table) == 1:
                synapses.append(Device(6, model.exchange).read().values[:6].tolist())
        return model.exchange(table)

    api.train(run, device=Device(6, exchange))
    assert len(patterns) == 200 + 400 + 200 and np.mean(patterns) == pytest.approx(0.3, abs=0.02)
    assert not np.array_equal(patterns[:200], patterns[-200:])
    assert synapses[0] == synapses[200] != synapses[-1]


def test_any_transport_of_payloads_will_do_and_earlier_runs_leave_no_trace():
    model = ArrayModel(SHORT.chip, compiled=True)

    def transport(payloads):
        answers = model.exchange(from_payloads(SHORT.command_layout, payloads))
        return to_payloads(SHORT.answer_layout, answers)

    device = linked_device(SHORT.chip, transport)
    api.train(replace(SHORT, start="random"), device=device)
    device.clamp([0] * 6)
    assert api.train(SHORT, device=device) == api.train(SHORT)
    with pytest.raises(ParameterError, match="device has 6 neurons"):
        api.train(TrainParameters(), device=device)


@pytest.mark.parametrize(
    "run",
    [
        replace(SHORT, gain_error=20, output_noise=1, start="random"),
        pytest.param(TrainParameters(weight_error=8), marks=pytest.mark.long),
    ],
    ids=["short", "whole"],
)
def test_the_rtl_ends_with_the_same_weights_as_the_model(run):
    model, rtl = api.train(run), api.train(replace(run, engine="rtl"))
    assert model.corrections > 20 and replace(rtl, engine="model") == model
