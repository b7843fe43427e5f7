"""What the arbiters promise, on their golden models."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.wta.arbiter_parameters import ArbiterParameters, Level
from neuroswitch.sim.wta.arbiter import ArbiterModel
from neuroswitch.sim.wta.arbiter_scoreboard import check_legal

OURS = [{"fabric": "banyan"}, {"fabric": "crossbar"}, {"fabric": "omega", "policy": "proposing"}]
ALL = [*OURS, {"policy": "islip"}]


def grants(parameters, level, decisions, backlog=None):
    """The ports and the low flags for a request that never changes."""
    model = ArbiterModel(parameters, compiled=True)
    return np.array([model.decide(level, backlog) for _ in range(decisions)]).transpose(1, 0, 2)


def longest_wait(served):
    return np.diff(np.flatnonzero([True, *served, True])).max()


@pytest.mark.parametrize("options", ALL, ids=str)
def test_compiled_and_interpreted_runs_agree_and_are_legal(options):
    parameters, rng = ArbiterParameters(**options), np.random.default_rng(1)
    plain, fast = (ArbiterModel(parameters, compiled=c) for c in (False, True))
    for density in rng.choice([0.05, 0.3, 0.9], 150):
        level = rng.integers(1, 4, (8, 8)) * (rng.random((8, 8)) < density)
        backlog = rng.integers(0, 70, 8)
        grant = plain.decide(level, backlog)
        check_legal(parameters, level, grant.port)
        np.testing.assert_array_equal(grant, fast.decide(level, backlog))


@pytest.mark.parametrize("options", OURS, ids=str)
@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(levels=st.lists(st.integers(0, 3), min_size=16, max_size=16))
def test_any_queues_that_never_empty_are_served_in_both_classes_within_the_bound(options, levels):
    parameters, level = ArbiterParameters(ports=4, **options), np.reshape(levels, (4, 4))
    port, low = grants(parameters, level, 3 * parameters.wait_bound, backlog=[31, 1, 31, 9])
    for source, target in np.argwhere(level):
        sent, urgent = port[:, source] == target, level[source, target] == Level.URGENT
        for flag in (0, 1) if urgent else (None,):
            in_class = sent if flag is None else sent & (low[:, source] == flag)
            assert longest_wait(in_class) <= parameters.wait_bound


@pytest.mark.parametrize("options", [*ALL, {"fabric": "crossbar", "rounds": 4}], ids=str)
@pytest.mark.parametrize("rivals", [[0, 1], [0, 1, 2], [1, 4, 5, 6, 7], range(8)], ids=str)
def test_equals_get_equal_shares_of_an_output(options, rivals):
    level = np.zeros((8, 8), int)
    level[list(rivals), 3] = Level.SEVERAL
    port, _ = grants(ArbiterParameters(**options), level, 6000)
    shares = (port[:, list(rivals)] == 3).mean(axis=0) * len(rivals)
    assert shares == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("options", OURS, ids=str)
def test_a_lone_cell_in_an_idle_switch_goes_almost_at_once(options):
    model = ArbiterModel(ArbiterParameters(ports=32, **options), compiled=True)
    for source, target in np.random.default_rng(1).integers(0, 32, (100, 2)):
        level = np.zeros((32, 32), int)
        level[source, target] = Level.ONE
        assert any(model.decide(level).port[source] == target for _ in range(2))


@pytest.mark.parametrize("options", OURS, ids=str)
def test_an_urgent_cell_usually_beats_a_fuller_input(options):
    level = np.array([[Level.SEVERAL, 0], [Level.URGENT, 0]])
    port, _ = grants(ArbiterParameters(ports=2, **options), level, 800, backlog=[31, 1])
    assert 0.8 < (port[:, 1] == 0).mean() < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ports": 6, "fabric": "omega"}, "give --ports 8 or --fabric crossbar"),
        ({"ports": 65}, "from 2 to 64"),
        ({"fabric": "banyan", "policy": "islip"}, "does not suit the banyan fabric"),
        ({"fabric": "crossbar", "policy": "flipping"}, "give --policy proposing"),
        ({"rounds": 1}, "give 2 or more"),
        ({"fabric": "custom"}, "no --wiring"),
        ({"wiring": [1, 2]}, "list of \\(from, to\\)"),
    ],
)
def test_bad_parameters_name_the_cause_and_the_fix(options, message):
    with pytest.raises(NeuroswitchError, match=message):
        ArbiterParameters(**options)


@pytest.mark.parametrize("policy", ["evicting", "islip"])
def test_a_crossbar_policy_gets_a_crossbar(policy):
    assert ArbiterParameters(policy=policy).fabric == "crossbar"


def test_a_bad_request_is_named():
    model = ArbiterModel(ArbiterParameters(ports=2))
    for level in ([[0, 4], [0, 0]], [[0.9, 0], [0, 0]], [[1], [0, 0]], [1, 1]):
        with pytest.raises(NeuroswitchError, match="2 × 2 whole numbers from 0 to 3"):
            model.decide(level)
    with pytest.raises(NeuroswitchError, match="backlog must be 2 whole numbers from 0"):
        model.decide([[0, 1], [0, 0]], [-1, 0])
