import random
from itertools import combinations, permutations

import numpy as np
import pytest

from neuroswitch.api import reproduce
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.router import RouterParameters
from neuroswitch.hdl.router.packet import Kind
from neuroswitch.sim.net import timing
from neuroswitch.sim.reproduce.routing import LINKS, ROUTER, cut_and_restore
from neuroswitch.sim.router.network import Link, Payload, RouterNetwork, node
from neuroswitch.sim.router.network.payloads import NetworkFault
from tests.marks import slow

RING = [Link(address, address % 5 + 1, 100) for address in range(1, 6)]
LINE = RING[:2]
LONGEST = 8 * ROUTER.payload_beats


def network_of(links, **options):
    addresses = sorted({end for link in links for end in link[:2]})
    return RouterNetwork(dict.fromkeys(addresses, ROUTER), links, **options)


def offer(network, pairs, count, interval, size=None):
    """`count` payloads for each pair, of random lengths unless `size` is given."""
    source = random.Random(network.offered)
    return [
        network.offer(Payload(*pair, source.randbytes(size or source.randint(4, LONGEST)), cycle))
        for number in range(count)
        for cycle in [network.now + number * interval]
        for pair in pairs
    ]


def send(network, pairs, count, interval, size=None):
    payloads = offer(network, pairs, count, interval, size)
    network.drain()
    return payloads


def arrived(payloads):
    return [payload for payload in payloads if payload.delivered_at is not None]


def test_the_papers_route_is_learned_goes_by_4_and_comes_back():
    found = cut_and_restore(ROUTER)
    assert [row[4] for row in found.rows] == ["8-1-3-5", "8-1-3-4-5", "8-1-3-5"]
    assert [claim.holds for claim in found.claims] == [True] * 3


@pytest.mark.long
def test_the_network_test_passes_under_the_papers_rule_too():
    assert [claim.holds for claim in reproduce("network-test").claims] == [True] * 6


def test_a_saturated_ring_keeps_delivering_and_then_drains():
    network = network_of(RING)
    pairs = [(address, (address + 1) % 5 + 1) for address in range(1, 6)]
    offer(network, pairs, 600, 0, LONGEST)
    for _ in range(4):
        before = len(network.delivered)
        network.run(network.now + 4000)
        assert {(each.source, each.destination) for each in network.delivered[before:]} == {*pairs}
    assert network.drain() > 0
    assert network.drops["queue_drops"] > 0
    assert len(network.delivered) + network.drops.total() == 3000
    assert len(arrived(send(network, pairs, 5, 200))) == 25
    assert min(network.replay()) > 0


def test_after_a_cut_connected_pairs_deliver_again():
    network = network_of(LINKS)
    pairs = list(permutations(network.nodes, 2))
    connected = {pair for pair in pairs if 8 not in pair}
    assert len(arrived(send(network, pairs, 10, 500))) == 200
    network.set_link(1, 3, up=False)
    network.set_link(8, 1, up=False)
    send(network, pairs, 40, 1000)
    assert network.drops["link_drops"] > 0 < network.drops["route_drops"]
    late = arrived(send(network, pairs, 3, 500))
    assert sorted((each.source, each.destination) for each in late) == sorted(3 * [*connected])
    network.replay()


@pytest.mark.parametrize(
    ("router", "delay"),
    [
        pytest.param(ROUTER, 40, id="small"),
        slow(RouterParameters(forwarding="source"), 200, id="default"),
    ],
)
def test_a_source_whose_own_link_falls_takes_the_spare_path_at_once(router, delay):
    """The spare path's round trip is within the eighth of a timeout that a payload is held."""
    links = [Link(*ends, delay) for ends in combinations((1, 2, 3), 2)]
    network = RouterNetwork(dict.fromkeys((1, 2, 3), router), links)
    send(network, [(1, 2)], 40, 200)
    crossings = network.watch(1, 2)
    payloads = offer(network, [(1, 2)], 60, 200)
    network.run(network.now + 2000)
    fell_at = network.now
    network.set_link(1, 2, up=False)
    network.drain()
    late = [each for each in payloads if each.offered_at >= fell_at]
    assert arrived(late) == late and len(late) == 50
    assert max(each.delivered_at - each.offered_at for each in late) < 6 * (delay + 150)
    used = {(each.sender, each.receiver) for each in crossings if each.cycle > fell_at}
    assert used == {(1, 3), (3, 2)}


def test_a_packet_that_a_falling_link_cuts_short_is_counted_and_not_delivered():
    network = network_of(LINE)
    send(network, [(1, 3)], 40, 100)
    crossings = network.watch(1, 3)
    (payload,) = offer(network, [(1, 3)], 1, 0, LONGEST)
    while not crossings:
        network.run(network.now + 10)
    network.run(crossings[0].cycle + LINE[0].delay - 3)
    network.set_link(1, 2, up=False)
    network.run(network.now + 500)
    network.set_link(1, 2, up=True)
    network.drain()
    assert payload.delivered_at is None
    assert network.nodes[2].counts["malformed"] == network.drops["link_down"] == 1
    assert len(arrived(send(network, [(1, 3)], 5, 100))) == 5


def test_wires_count_their_data_and_their_control():
    network = network_of(LINE)
    log = network.wires[2, 3].log = []
    send(network, [(1, 3)], 10, 100)
    sizes = [(packet.kind == Kind.DUMB, len(packet.encode())) for _, packet in log]
    data, control = ([n for is_data, n in sizes if is_data == wanted] for wanted in (True, False))
    assert network.wires[2, 3].data == (10, sum(data))
    assert network.wires[2, 3].control == (len(control), sum(control)) > (0, 0)


def test_destinations_that_are_cut_off_do_not_hold_up_the_others():
    network, timeout = network_of(RING), ROUTER.timeout_cycles
    pairs = [(1, other) for other in (2, 3, 4, 5)]
    assert len(arrived(send(network, pairs, 40, 500))) == 160
    network.set_link(2, 3, up=False)
    network.set_link(5, 1, up=False)
    payloads = send(network, pairs, 6 * timeout // 500, 500)
    assert arrived(payloads) == payloads[::4] and network.drops["route_drops"] > 0
    assert max(each.delivered_at - each.offered_at for each in payloads[::4]) < timeout / 4


def test_links_that_fail_lose_and_slow_under_load_leave_every_payload_accounted_for():
    network = network_of(RING, source_packets=8)
    offer(network, [(1, 3), (1, 2), (4, 2)], 300, 50)
    changes = [{"up": False}, {"up": True, "loss": 0.2}, {"delay": 700}, {"delay": 100, "loss": 0}]
    for change in changes:
        network.run(network.now + 2011)
        network.set_link(1, 2, **change)
    network.drain()
    assert all(network.drops[cause] for cause in ("link_down", "link_loss", "source_full"))
    assert len(network.delivered) + network.drops.total() == 900


def test_a_link_that_loses_its_first_hellos_is_no_fault():
    network = network_of(LINE, seed=3)
    network.set_link(1, 2, loss=0.5)
    send(network, [(1, 2), (2, 1)], 5, 200)
    assert network.nodes[1].counts["mismatched"] > 0


def test_the_length_of_a_batch_changes_no_cycle(monkeypatch):
    def times():
        return [each.delivered_at for each in send(network_of(LINE), [(1, 3), (3, 2)], 20, 30)]

    usual = times()
    monkeypatch.setattr(node, "LONGEST_BATCH", 7)
    assert times() == usual
    assert None not in usual


def test_the_models_timing_is_the_routers():
    network, beats = network_of(LINE), 12
    send(network, [(1, 3)], 40, 100)
    first = network.wires[1, 2].log = []
    payloads = send(network, [(1, 3)], 26, 211, 8 * beats)
    sent = np.array([cycle for cycle, packet in first if packet.kind == Kind.DUMB])
    entries = sent - [each.offered_at for each in payloads] - 2 * (beats + 5) - timing.AGENT_CYCLES
    assert entries.min() == timing.SOURCE_CROSSING - timing.INPUT_CYCLES
    crossings = [each.delivered_at for each in payloads] - sent - 2 * 100 - (2 * beats + 7)
    waits = crossings / 2 - timing.SOURCE_CROSSING
    assert 0 <= waits.min() <= np.median(waits) < ROUTER.switch.decision_period

    source = network.nodes[1]
    before = source.counts["beats_taken"]
    offer(network, [(1, 3)], 20, 0, 8 * beats)
    network.run(network.now + 10 * (timing.AGENT_CYCLES + 5 + beats))
    assert source.counts["beats_taken"] - before == 10 * beats


def test_a_damaged_payload_is_noticed(monkeypatch):
    network = network_of(LINE)
    beats = Payload.beats
    monkeypatch.setattr(Payload, "beats", lambda self: beats(self).replace(b"sound", b"round"))
    network.offer(Payload(1, 3, b"sound", 0))
    with pytest.raises(NetworkFault, match="damaged"):
        network.drain()


def test_a_payload_that_vanishes_uncounted_is_noticed():
    network = network_of(LINE)
    network.offer(Payload(1, 3, b"lost", 0))
    network.nodes[1].coming.clear()
    with pytest.raises(NetworkFault, match="1 payloads were offered"):
        network.drain()


def test_the_replay_notices_a_wrong_route():
    network = network_of(RING)
    send(network, [(1, 3)], 10, 100)
    assert network.replay()[0] >= 10
    network.nodes[1].tap.records["route_port"] ^= 1
    with pytest.raises(NetworkFault, match="route_port of router 1"):
        network.replay()


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([Link(1, other, 9) for other in range(2, 6)], "4 links"),
        ([Link(1, 2, 9), Link(2, 1, 9)], "repeated"),
        ([Link(1, 2, 0)], "delay of 0"),
    ],
)
def test_links_that_cannot_be_wired_are_refused(links, message):
    with pytest.raises(ParameterError, match=message):
        network_of(links)


def test_routers_that_differ_in_their_forwarding_are_refused():
    with pytest.raises(ParameterError, match="give them all the same"):
        RouterNetwork({1: ROUTER, 2: RouterParameters(forwarding="hop")}, [Link(1, 2, 9)])
