import numpy as np
import pytest

from neuroswitch.api import queue
from neuroswitch.sim.queue.arrivals import RandomTraffic
from neuroswitch.sim.queue.links import Sharing
from neuroswitch.sim.queue.parameters import QueueParameters
from neuroswitch.sim.queue.patterns import flow_rates
from neuroswitch.sim.queue.traffic_parameters import ARRIVALS

RATES = [[0.5, 0.2, 0, 0.1], [0, 0, 0, 0], [0.01, 0, 0.3, 0], [0, 0.9, 0, 0]]


@pytest.mark.parametrize("arrivals", ARRIVALS)
def test_cells_come_at_the_given_rates(arrivals):
    cells = RandomTraffic(QueueParameters(rates=RATES, arrivals=arrivals)).next(500_000).cells
    measured = np.bincount(cells, minlength=16).reshape(4, 4) / 500_000
    assert measured == pytest.approx(np.array(RATES), rel=0.06, abs=0.002)
    assert np.array_equal(measured == 0, np.array(RATES) == 0)


def test_batches_have_the_variance_of_poisson_and_geometric():
    parameters = QueueParameters(ports=2, traffic="batch", load=0.5, burst=10)
    per_slot = np.diff(RandomTraffic(parameters).next(400_000).ends)
    assert per_slot.var() == pytest.approx(2 * 0.5 * (2 * 10 - 1), rel=0.05)


def test_bursts_have_the_given_length_and_one_cell_a_slot():
    rates = np.zeros((64, 64))
    rates[0] = 1
    parameters = QueueParameters(rates=rates, load=0.2, arrivals="bursts", burst=6)
    ends, cells = RandomTraffic(parameters).next(50_000)
    assert np.diff(ends).max() == 1
    assert len(cells) / np.count_nonzero(np.diff(cells)) == pytest.approx(6, rel=0.07)


@pytest.mark.parametrize(
    ("traffic", "targets"),
    [
        ("identity", [0, 1, 2, 3, 4, 5, 6, 7]),
        ("shift", [1, 2, 3, 4, 5, 6, 7, 0]),
        ("bit-reversal", [0, 4, 2, 6, 1, 5, 3, 7]),
        ("complement", [7, 6, 5, 4, 3, 2, 1, 0]),
        ("shuffle", [0, 2, 4, 6, 1, 3, 5, 7]),
        ("transpose", [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]),
    ],
)
def test_named_permutations(traffic, targets):
    rates = flow_rates(QueueParameters(traffic=traffic, ports=len(targets), load=1))
    assert np.array_equal(rates, np.eye(len(targets))[targets])


@pytest.mark.parametrize(
    ("traffic", "busiest"),
    [
        *(("identity", 2), ("bit-reversal", 4), ("hot-output", 16.5)),
        *(("permutation", 1), ("diagonal", 1), ("hot-permutation", 1), ("uniform", 1)),
    ],
)
def test_the_load_on_a_banyans_busiest_link(traffic, busiest):
    parameters = QueueParameters(traffic=traffic, ports=32, load=1)
    assert Sharing(parameters.switch).loads(flow_rates(parameters)).max() == pytest.approx(busiest)


def test_diagonal_traffic_splits_two_to_one():
    rates = flow_rates(QueueParameters(traffic="diagonal", ports=32, load=0.9))
    assert {0.3, 0.6} <= set(rates.round(9).ravel()) <= {0, 0.3, 0.6, 0.9}


def test_policies_and_priorities_leave_the_cells_as_they_are():
    first = queue(QueueParameters(slots=2000))
    second = queue(QueueParameters(slots=2000, policy="output", high_share=0.5))
    assert [flow.offered for flow in first.flows] == [flow.offered for flow in second.flows]


def test_fair_rates_are_max_min():
    sharing = Sharing(QueueParameters(ports=3).switch)
    fair = sharing.fair_rates(np.array([[1, 1, 0], [0.1, 0, 0], [1, 0, 0]]))
    assert fair == pytest.approx(np.array([[0.45, 0.55, 0], [0.1, 0, 0], [0.45, 0, 0]]))
