"""The golden model does what the manual promises."""

from collections import Counter

import numpy as np
import pytest

from neuroswitch.hdl.balancer import BalancerParameters
from neuroswitch.hdl.balancer.formats import STAMP_BITS
from neuroswitch.hdl.balancer.rules import BUCKETS, MARGIN_SHIFT, NO_ROUTE, TIE
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.sim.balancer import BalancerModel, Split
from neuroswitch.sim.balancer.choice import has_been_idle
from neuroswitch.sim.spp.table import empty_table, set_of

HASH, FLOWLETS = BalancerParameters(flowlets=0), BalancerParameters()


def shares(model, destination, streams, **inputs):
    ports = Counter(model.lookup(destination, int(stream), **inputs).port for stream in streams)
    return [ports[port] / len(streams) for port in range(model.parameters.ports)]


@pytest.mark.parametrize("parameters", [HASH, FLOWLETS], ids=["hash", "flowlets"])
def test_each_destination_follows_its_own_split(parameters):
    model, weights = BalancerModel(parameters), [[4, 2, 1, 1], [0, 0, 1, 3]]
    for destination, each in enumerate(weights):
        model.load(destination, Split.weighted(each))
    for destination, each in enumerate(weights):
        found = shares(model, destination, range(256))
        assert found == pytest.approx(np.divide(each, sum(each)), abs=0.02)


def test_the_streams_of_a_dead_port_spread_over_the_others():
    streams = np.random.default_rng(1).integers(2**16, size=3000)
    found = shares(BalancerModel(HASH), 0, streams, link_up=0b1011)
    assert found == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3], abs=0.03)


def test_the_split_settles_where_the_costs_are_within_the_margin():
    """A port's cost is its share of the traffic over its rate."""
    model, rates = BalancerModel(HASH), [4, 2, 1, 1]
    model.report(0, [0] * 4)
    for _ in range(1500):
        split = model.split(0)
        costs = [int(3200 * split.share(port) / rates[port]) for port in range(4)]
        if not model.report(0, costs).unsettled:
            break
    assert max(costs) <= min(costs) + (min(costs) >> MARGIN_SHIFT) + TIE
    found = [model.split(0).share(port) for port in range(4)]
    assert found == pytest.approx([1 / 2, 1 / 4, 1 / 8, 1 / 8], abs=0.07)


def test_no_destination_is_evicted_from_the_processor():
    """The RTL takes a miss in the processor to mean that a destination has no buckets yet."""
    for destinations in 2 ** np.arange(1, 13):
        processor = BalancerParameters(destinations=destinations).processor
        table = empty_table(processor)
        sets = Counter(set_of(table, np.array([key])) for key in range(destinations))
        assert max(sets.values()) <= processor.ways


def test_new_flowlets_do_not_herd_on_a_stale_depth():
    model, depths = BalancerModel(FLOWLETS), [1, 9, 9, 9]
    ports = [model.lookup(0, n, cycle=16 * n, queue_depth=depths).port for n in range(12)]
    assert ports[0] == 0 and set(ports) == {0, 1, 2, 3}


def test_a_port_without_buckets_takes_only_what_the_others_cannot():
    model = BalancerModel(FLOWLETS)
    model.load(0, Split((0,) * BUCKETS, 0b0011))
    ports = [
        model.lookup(0, n, queue_depth=[depth, 0, 0, 0]).port for n, depth in enumerate([20, 60])
    ]
    assert ports == [0, 1]


def test_streams_that_share_entries_stay_put_while_active():
    """There are far more streams than entries, and the splits and queues change all the time."""
    parameters = BalancerParameters(destinations=2, flowlets=16, gap_cycles=40)
    model, rng = BalancerModel(parameters), np.random.default_rng(2)
    last, held, moved = {}, 0, 0
    for number, cycle in enumerate(rng.geometric(0.25, 6000).cumsum().tolist()):
        if number % 100 == 0:
            model.report(0, [*rng.integers(2000, size=3).tolist(), NO_ROUTE])
            model.report(1, [NO_ROUTE, *rng.integers(2000, size=3).tolist()])
        stream = tuple(rng.integers([2, 24]).tolist())
        port = model.lookup(*stream, cycle=cycle, queue_depth=rng.integers(64, size=4)).port
        last_cycle, last_port = last.get(stream, (-100, port))
        if cycle - last_cycle <= parameters.gap_cycles:
            assert port == last_port
            held += 1
        moved += port != last_port
        last[stream] = cycle, port
    assert min(held, moved) > 500


@pytest.mark.parametrize("gap", [32, 100, 1023, 1024])
def test_the_gap_is_never_cut_short_even_as_the_clock_wraps(gap):
    shift = BalancerParameters(gap_cycles=gap).formats.tick_shift
    wrap, tick = 1 << STAMP_BITS + shift, 1 << shift
    for start in range(wrap - gap // 2 - tick, wrap - gap // 2 + tick):
        assert not has_been_idle(start, start + gap, gap, shift)
        assert has_been_idle(start, start + gap + 2 * tick, gap, shift)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.lookup(8, 0), "destination"),
        (lambda model: model.lookup(0, 2**16), "stream"),
        (lambda model: model.lookup(0, 0, queue_depth=[0, 0, 0, 256]), "queue_depth"),
        (lambda model: [model.lookup(0, 0, cycle=5) for _ in range(2)], "give a later one"),
        (lambda model: model.report(0, [1, 2]), "give one for each of 4 ports"),
        (lambda model: model.load(0, Split((0,), 1)), "give a port for each of 64"),
        (lambda model: model.load(0, Split.weighted([1] * 5)), "a bucket's port"),
        (lambda model: Split.weighted([0, 0]), "at least one a weight above 0"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(NeuroswitchError, match=message):
        call(BalancerModel(FLOWLETS))
