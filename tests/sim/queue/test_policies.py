from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from neuroswitch.api import queue
from neuroswitch.sim.queue.arrivals import RandomTraffic
from neuroswitch.sim.queue.parameters import BASELINES, QueueParameters
from neuroswitch.sim.queue.policies import new_policy
from neuroswitch.sim.queue.queues import new_queues, slot_loop
from neuroswitch.sim.queue.run import run

# Inputs 0 and 1 share one link to the node that has all three outputs.
FUNNEL = [("in0", "a"), ("in1", "a"), ("a", "b"), ("in2", "b")] + [
    ("b", f"out{port}") for port in range(3)
]
SWITCHES = [{"ports": 8}, {"ports": 5}, {"wiring": FUNNEL}]


def decisions(policy, count, **switch):
    """The interpreted kernel's answers to random requests of all densities."""
    parameters = QueueParameters(policy=policy, **switch)
    ports, rng = parameters.ports, np.random.default_rng(1)
    decide, state, _ = new_policy(parameters, None)
    for _ in range(count):
        level = (rng.random((ports, ports)) < rng.random() ** 2).astype(np.int64)
        port, low = np.zeros((2, ports), np.int64)
        decide(state, level, level.sum(axis=1), port, low)
        yield parameters.switch, level, [(s, t) for s, t in enumerate(port.tolist()) if t >= 0]


def collide(fabric, pairs):
    links = [link for source, target in pairs for link in fabric.routes[source][target]]
    return len(links) != len(set(links))


@pytest.mark.parametrize("switch", SWITCHES, ids=["banyan", "crossbar", "funnel"])
@pytest.mark.parametrize("policy", ["fifo", "window", "greedy", "random", "wavefront", "matching"])
def test_no_two_grants_share_a_link(policy, switch):
    parameters = QueueParameters(policy=policy, high_share=0.3, buffer=4, **switch)
    queues, traffic = new_queues(parameters.ports, 4), RandomTraffic(parameters)
    decide, state, _ = new_policy(parameters, queues)
    granted = 0
    for _ in range(60):
        slot_loop(decide)(queues, state, traffic.next(1))
        pairs = [(source, target) for source, target in enumerate(queues.port) if target >= 0]
        assert not collide(parameters.switch, pairs)
        granted += len(pairs)
    assert granted > 30


@pytest.mark.parametrize("switch", SWITCHES, ids=["banyan", "crossbar", "funnel"])
@pytest.mark.parametrize("policy", ["greedy", "wavefront"])
def test_no_further_cell_could_go(policy, switch):
    for fabric, level, pairs in decisions(policy, 40, **switch):
        assert all(collide(fabric, [*pairs, other]) for other in np.argwhere(level).tolist())


@pytest.mark.parametrize("ports", [3, 16])
def test_matching_is_as_large_as_scipys(ports):
    for fabric, level, pairs in decisions("matching", 100, fabric="crossbar", ports=ports):
        assert not collide(fabric, pairs)
        assert all(level[pair] for pair in pairs)
        assert len(pairs) == np.sum(maximum_bipartite_matching(csr_array(level)) >= 0)


def test_the_search_of_a_banyan_finds_the_largest_set():
    for fabric, level, pairs in decisions("matching", 60, ports=4):
        choices = [[None, *((s, t) for t in np.flatnonzero(level[s]))] for s in range(4)]
        sets = ([pair for pair in chosen if pair] for chosen in product(*choices))
        assert len(pairs) == max(len(each) for each in sets if not collide(fabric, each))


@pytest.mark.parametrize(
    ("fabric", "ports", "limit"),
    [("crossbar", 8, 0.616), ("crossbar", 32, 0.594), ("banyan", 8, 0.536), ("banyan", 32, 0.438)],
)
def test_fifo_saturates_at_its_known_limit(fabric, ports, limit):
    options = {"fabric": fabric, "ports": ports, "load": 1, "buffer": 8, "slots": 30_000}
    result = queue(QueueParameters(policy="fifo", **options))
    assert result.throughput == pytest.approx(limit, abs=0.005)


def test_a_wider_window_carries_more():
    saturated = {"fabric": "crossbar", "load": 1, "buffer": 16, "slots": 5000}
    fifo = queue(QueueParameters(policy="fifo", **saturated))
    one, two, eight = (
        queue(QueueParameters(policy="window", window=window, **saturated)) for window in (1, 2, 8)
    )
    assert one.digest == fifo.digest
    assert one.throughput + 0.05 < two.throughput < eight.throughput - 0.1


def test_fifo_ignores_priority():
    trace = [(0, 0, 1, 0)] * 3 + [(1, 0, 1, 1)]
    assert queue(QueueParameters(policy="fifo", trace=trace)).classes["high"].max_wait == 2


@pytest.mark.parametrize(("ports", "load"), [(2, 0.5), (5, 0.7), (16, 0.8)])
def test_output_queueing_meets_its_closed_form(ports, load):
    result = queue(QueueParameters(policy="output", ports=ports, load=load, slots=200_000))
    expected = (ports - 1) / ports * load / (2 * (1 - load))
    assert result.mean_wait == pytest.approx(expected, rel=0.02)


def test_output_queueing_reports_flows_the_right_way_round():
    result = queue(QueueParameters(policy="output", trace=[(0, 0, 1), (0, 2, 1), (0, 2, 3)]))
    assert [flow[:2] for flow in result.flows] == [(0, 1), (2, 1), (2, 3)]
    assert (result.max_wait, result.max_queue) == (1, 2)


@pytest.mark.parametrize("fabric", ["banyan", "crossbar"])
def test_the_random_manager_serves_each_queue_one_slot_in_n(fabric):
    result = queue(QueueParameters(policy="random", fabric=fabric, ports=4, load=0.6))
    # Each queue is then Geo/Geo/1, with arrivals at load/N and service at 1/N.
    assert result.mean_wait == pytest.approx((4 - 1) / (1 - 0.6), rel=0.03)


@pytest.mark.parametrize("policy", [None, *(name for name in BASELINES if name != "analog")])
def test_compiled_and_interpreted_runs_agree(policy):
    parameters = QueueParameters(policy=policy, ports=4, traffic="bursts", high_share=0.2, buffer=9)
    compiled, interpreted = (run(parameters, 200, compiled=each) for each in (True, False))
    assert compiled.digest == interpreted.digest
    assert np.array_equal(compiled.wait_counts, interpreted.wait_counts)


def test_fifo_saturates_alike_if_all_cells_come_in_one_slot():
    targets = np.random.default_rng(1).integers(0, 8, (500, 8))
    trace = [(0, source, int(target)) for (_, source), target in np.ndenumerate(targets)]
    result = queue(QueueParameters(fabric="crossbar", policy="fifo", trace=trace))
    assert result.throughput == pytest.approx(0.616, abs=0.04)
