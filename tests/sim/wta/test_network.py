"""The analog network against the thesis's own dense weights, and its theorems."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.wta.constraints import Constraints
from neuroswitch.hdl.wta.fabric import Fabric, standard_fabric
from neuroswitch.sim.kernels import runner
from neuroswitch.sim.wta.analog import analog, new_analog
from neuroswitch.sim.wta.network import AnalogNetwork

OVERLAPPING = [[0, 1, 2], [1, 2, 3], [3, 4], [0, 4, 5]]
MIXED = [[0, 3], [1, 4], [2, 3, 6], ([0, 1, 2], 2), ([3, 4, 5, 6, 7], 3)]


def printed_weights(constraints, feedback):
    """W and t, as equations 2.3, 2.8 and 2.12 give them."""
    size = constraints.size
    weights, thresholds = np.zeros((size, size)), np.zeros(size)
    for members, k in constraints:
        scale = 1 if k == 1 or len(constraints.sets) == 1 else 1 / (2 * k)
        weights[np.ix_(members, members)] -= scale
        thresholds[list(members)] += scale * (len(members) - 2 * k + 1)
    np.fill_diagonal(weights, feedback)
    return weights, thresholds


def random_inputs(network, rng, positive=0.7):
    least, most = abs(network.circuit.feedback), network.input_limit
    size = network.constraints.size
    signs = np.where(rng.random(size) < positive, 1, -1)
    return signs * (least + (most - least) * rng.uniform(0.15, 0.85, size))


def small_start(network, rng):
    return rng.uniform(-0.05, 0.05, network.constraints.size) / network.circuit.leak.max()


def random_sets(rng, size):
    extra = [rng.choice(size, rng.integers(2, 6), replace=False) for _ in range(rng.integers(2, 9))]
    return [[0, size - 1], *extra]


@pytest.mark.parametrize("sets", [[(range(6), 2)], OVERLAPPING, MIXED], ids=["2.3", "2.8", "2.12"])
@pytest.mark.parametrize("feedback", [0, 0.1, -0.1])
def test_the_state_follows_the_dense_equation(sets, feedback):
    rng, constraints = np.random.default_rng(1), Constraints(sets)
    c = np.exp(rng.uniform(-0.3, 0.3, constraints.size))
    network = AnalogNetwork(sets, feedback=feedback, capacitance=c)
    inputs, start, gain = random_inputs(network, rng), small_start(network, rng), 12
    weights, thresholds = printed_weights(constraints, feedback)
    leak = np.abs(weights).sum(axis=1)

    def slope(_, u):
        return (-leak * u + weights @ np.tanh(gain * u) + inputs - thresholds) / c

    for duration in (0.05, 0.5, 3):
        exact = solve_ivp(slope, (0, duration), start, "LSODA", rtol=1e-9, atol=1e-11).y[:, -1]
        assert network.evolve(inputs, start, duration, gain, 1e-9) == pytest.approx(exact, abs=2e-4)
        assert network.evolve(inputs, start, duration, gain) == pytest.approx(exact, abs=0.05)


def test_theorem_2_2_the_largest_inputs_win():
    rng, short = np.random.default_rng(2), 0
    for _ in range(200):
        size = int(rng.integers(2, 17))
        k = int(rng.integers(1, size))
        network = AnalogNetwork([(range(size), k)], feedback=rng.uniform(-0.3, 0.3))
        inputs = random_inputs(network, rng)
        count = k if np.sum(inputs > 0) >= k else k - 1
        short += count < k
        winners = network.settle(inputs, rng.uniform(-0.1, 0.1)).winners
        assert winners == sorted(np.argsort(-inputs)[:count])
    assert short > 10


def test_theorem_2_4_a_neuron_is_on_just_if_it_competes_and_no_rival_is_on():
    rng = np.random.default_rng(3)
    for _ in range(200):
        network = AnalogNetwork(random_sets(rng, 12), feedback=rng.uniform(-0.3, 0.3))
        inputs, constraints = random_inputs(network, rng), network.constraints
        winners = network.settle(inputs, small_start(network, rng)).winners
        assert winners == [
            i for i in range(12) if inputs[i] > 0 and constraints.allows([*winners, i])
        ]


def test_theorem_2_6_no_set_has_too_many_on():
    rng, full = np.random.default_rng(4), 0
    for _ in range(200):
        groups = [(group, int(rng.integers(2, 4))) for group in rng.permutation(14).reshape(2, 7)]
        network = AnalogNetwork(random_sets(rng, 14) + groups, feedback=rng.uniform(-0.05, 0.05))
        inputs, constraints = random_inputs(network, rng), network.constraints
        winners = network.settle(inputs, small_start(network, rng)).winners
        assert constraints.allows(winners)
        losers = set(np.flatnonzero(inputs > 0)) - set(winners)
        assert not any(constraints.allows([*winners, i]) for i in losers)
        full += len(set(groups[0][0]) & set(winners)) == groups[0][1]
    assert full > 100


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: AnalogNetwork([([0, 1, 2], 2), ([2, 3, 4], 2)]), "Input 2 is in two sets"),
        (lambda: AnalogNetwork([[0, 1]], feedback=1), "within ±1"),
        (lambda: AnalogNetwork([[0, 1]], capacitance=[1, 0]), "capacitance is 0"),
        (lambda: AnalogNetwork([[0], [1]]), "nothing competes"),
        (lambda: AnalogNetwork([[0, 1]]).settle([1, 2]), "below 2"),
        (lambda: AnalogNetwork([[0, 1]]).settle([1, 1, 1]), "or 2 of them"),
        (lambda: AnalogNetwork([[0, 1]]).settle([1, np.nan]), "finite"),
        (lambda: AnalogNetwork([[0, 1]]).settle([1, 1]), "break a tie"),
        (lambda: new_analog(standard_fabric("banyan", 4), prompt=0.5, seed=1), "prompt is 0.5"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(ParameterError, match=message):
        attempt()


def grants(state, level, compiled=True):
    port, low = np.zeros((2, len(level)), np.int64)
    runner(analog, compiled)(state, level, level.sum(axis=1), port, low)
    return [i * len(level) + int(target) for i, target in enumerate(port) if target >= 0]


@pytest.mark.parametrize(("name", "ports"), [("banyan", 2), ("banyan", 32), ("crossbar", 5)])
def test_the_arbiter_sends_a_maximal_legal_set(name, ports):
    """From an idle switch to one whose every queue is full, where a low gain stalls."""
    fabric, rng = standard_fabric(name, ports), np.random.default_rng(5)
    state, constraints = new_analog(fabric, seed=1), Constraints.of_fabric(fabric)
    for density in np.linspace(0, 1, 11):
        for most in (1, 3):
            level = (rng.random((ports, ports)) < density) * rng.integers(1, most + 1, (ports,) * 2)
            sent = grants(state, level)
            assert sent == [i for i in np.flatnonzero(level) if constraints.allows([*sent, i])]


def test_the_arbiter_never_picks_an_empty_queue_of_a_lopsided_wiring():
    """Routes to output 0 have few rivals, and so are far slower than those along the chain."""
    wiring = [(f"in{i}", "first") for i in range(6)] + [("first", "out0"), ("first", "0")]
    wiring += [(str(link), str(link + 1)) for link in range(40)]
    wiring += [("40", f"out{i}") for i in range(1, 6)]
    state, level = new_analog(Fabric(wiring), seed=1), np.zeros((6, 6), np.int64)
    assert not any(grants(state, level) for _ in range(50))
    level[2, 0] = 1
    assert all(grants(state, level) == [12] for _ in range(50))


def test_prompts_decide_between_equals_and_noise_does_otherwise():
    state = new_analog(standard_fabric("crossbar", 2), seed=1)

    def first_wins(first, second):
        return sum(grants(state, np.array([[first, 0], [second, 0]])) == [0] for _ in range(200))

    assert first_wins(2, 1) > 190 and first_wins(2, 3) < 10
    assert 20 < first_wins(1, 1) < 180


def test_the_arbiter_s_short_cuts_send_as_many_cells_as_the_whole_network():
    fabric, rng = standard_fabric("banyan", 8), np.random.default_rng(6)
    state, whole = new_analog(fabric, seed=1), AnalogNetwork(Constraints.of_fabric(fabric))
    quick = exact = 0
    for _ in range(200):
        level = rng.choice([0, 0, 0, 1, 2], (8, 8))
        inputs = np.choose(level, [-1, 1, 1.3]).ravel()
        quick += len(grants(state, level))
        exact += len(whole.settle(inputs, small_start(whole, rng), state.gain).winners)
    assert quick == pytest.approx(exact, rel=0.01)


def test_compiled_and_interpreted_runs_agree():
    levels = np.random.default_rng(7).integers(0, 3, (10, 4, 4))

    def run(compiled):
        state = new_analog(standard_fabric("omega", 4), seed=3)
        return [grants(state, level, compiled) for level in levels]

    assert run(True) == run(False)
