"""The fixed-point model against the full 2n² network in floating point."""

import numpy as np
import pytest

from neuroswitch.hdl.spp import SppParameters
from neuroswitch.sim.spp import SppModel
from neuroswitch.sim.spp.reference import RandomNeuralNetwork

ONE = 1 << 15


def noisy_rewards(ports, count):
    rng = np.random.default_rng(ports)
    means = rng.uniform(0.1, 1, ports)
    for port in rng.integers(ports, size=count):
        yield int(port), int(ONE * means[port] * rng.uniform(0.7, 1.3))


@pytest.mark.parametrize("rule", ["adaptive", "paper"])
@pytest.mark.parametrize("ports", [2, 4, 7])
def test_every_neuron_sends_the_same_weights_at_a_constant_rate(rule, ports):
    """So 2n weights stand for all 2n² (equations 12 to 16), and q follows equation 17."""
    network = RandomNeuralNetwork(ports, rule)
    for port, value in noisy_rewards(ports, 300):
        network.reward(port, value / ONE)
    plus, minus, q = network.plus[0], network.minus[0], network.excitation()
    assert np.ptp(plus) > 0.1
    np.testing.assert_allclose(network.plus, np.tile(plus, (ports, 1)))
    np.testing.assert_allclose(network.minus, np.tile(minus, (ports, 1)))
    assert plus.sum() + minus.sum() == pytest.approx(2 * ports)
    total = np.minimum(q, 1).sum()
    np.testing.assert_allclose(q, (plus * total + 0.75 * ports) / (2 * ports + minus * total))


def test_the_reference_gives_the_papers_worked_case():
    network = RandomNeuralNetwork(4, "paper")
    network.reward(0, 0x3FF9 / ONE)
    assert network.excitation()[0] * ONE == pytest.approx(0x4A0F, abs=2)


@pytest.mark.parametrize("iterations", [1, 16])
@pytest.mark.parametrize("ports", [2, 4, 16, 58])
@pytest.mark.parametrize(
    ("rule", "weight_error", "q_error", "threshold_error"),
    [("adaptive", 0.05, 0.02, 1e-6), ("paper", 0.02, 0.008, 0.004)],
)
def test_the_error_is_bounded(rule, weight_error, q_error, threshold_error, ports, iterations):
    parameters = SppParameters(ports=ports, rule=rule, iterations=iterations)
    model, network = SppModel(parameters, compiled=True), RandomNeuralNetwork(ports, rule)
    formats = parameters.formats
    for port, value in noisy_rewards(ports, 600):
        model.reward(0, port, value)
        network.reward(port, value / ONE)
        entry, converged = model.entry(0), network.excitation()
        weights = np.array([entry.plus, entry.minus]) / ONE
        q = np.array(entry.q) / 2**formats.q_fraction
        threshold = entry.threshold / (ONE << formats.guard_bits)
        assert np.abs(weights - [network.plus[0], network.minus[0]]).max() < weight_error
        assert np.abs(q - network.excitation(iterations)).max() < q_error
        assert abs(threshold - network.threshold) < threshold_error
        # The chosen port is the converged network's best, or all but tied with it.
        assert converged.max() - converged[entry.best] < 0.01
