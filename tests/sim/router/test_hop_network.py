"""Networks of real hop routers, with the default parameters."""

import random
from itertools import permutations, product

import pytest

from neuroswitch.hdl.router import RouterParameters
from neuroswitch.hdl.router.hop.packet import UNREACHABLE
from neuroswitch.hdl.router.hop.rules import STARTING_PERIODS, STRAY_PERIODS
from neuroswitch.sim.router.hop.packets import Advertisement
from neuroswitch.sim.router.network import Link, Payload, RouterNetwork
from neuroswitch.sim.router.network.payloads import NetworkFault

pytestmark = pytest.mark.long

ROUTER = RouterParameters(forwarding="hop")
DELAY, BYTES = 200, 240
STARTED = (STARTING_PERIODS + 2) * ROUTER.hello_cycles
"""By this cycle, routers have stopped holding payloads for destinations that they do not know."""


def network_of(pairs, router=ROUTER):
    addresses = sorted({end for pair in pairs for end in pair})
    return RouterNetwork(dict.fromkeys(addresses, router), [Link(*pair, DELAY) for pair in pairs])


def ring(size):
    return [(address, address % size + 1) for address in range(1, size + 1)]


def offer(network, flows, count, interval):
    """Offer `count` payloads on each flow, one in each `interval`, on streams that differ."""
    source = random.Random(network.offered)
    return [
        network.offer(
            Payload(*flow, source.randbytes(BYTES), network.now + number * interval, stream=number)
        )
        for number in range(count)
        for flow in flows
    ]


def lost(payloads):
    return [each for each in payloads if each.delivered_at is None]


def test_every_router_of_a_torus_reaches_its_24_peers():
    """The addresses are arbitrary, and the payloads are offered from power-up."""
    addresses = random.Random(1).sample(range(1, 2**ROUTER.address_bits), 25)
    grid = dict(zip(product(range(5), repeat=2), addresses, strict=True))
    steps = ((0, 1), (1, 0))
    network = network_of(
        [(grid[x, y], grid[(x + dx) % 5, (y + dy) % 5]) for x, y in grid for dx, dy in steps]
    )
    payloads = offer(network, list(permutations(addresses, 2)), 10, 2000)
    network.drain()
    assert len(payloads) == 6000 and not lost(payloads)
    assert min(network.replay(compiled=True)) > 0


@pytest.mark.parametrize(("size", "destination"), [(3, 2), (6, 2), (4, 3), (6, 3)])
def test_a_source_whose_own_link_falls_loses_only_what_was_on_it(size, destination):
    """The spare path round the ring is as short as the fallen one, or up to five times as long."""
    network = network_of(ring(size))
    network.run(STARTED)
    crossings, payloads = (
        network.watch(1, destination),
        offer(network, [(1, destination)], 100, 100),
    )
    network.run(fell_at := network.now + 3050)
    network.set_link(1, 2, up=False)
    network.drain()
    on_the_link = [each for each in crossings if (each.sender, each.receiver) == (1, 2)]
    assert on_the_link and max(on_the_link).cycle < fell_at + 50
    caught = {each.stream for each in on_the_link if each.cycle + DELAY >= fell_at}
    # One more may have been on its way through the source's switch to that link.
    queued = [each for each in lost(payloads) if each.stream not in caught]
    assert len(queued) == network.drops["link_drops"] <= 1
    assert all(fell_at - 100 < each.offered_at < fell_at for each in queued)
    network.replay()


def test_a_payload_for_an_absent_address_is_counted_and_holds_up_no_other():
    network = network_of(ring(4))
    network.run(STARTED)
    usual = offer(network, [(1, 3)], 20, 100)
    network.drain()
    (absent,) = offer(network, [(1, 99)], 1, 0)
    payloads = offer(network, [(1, 3)], 20, 100)
    network.drain()
    assert lost([absent, *payloads]) == [absent] and +network.drops == {"route_drops": 1}
    slowest, usually = (
        max(p.delivered_at - p.offered_at for p in each) for each in (payloads, usual)
    )
    assert slowest <= usually + 2 * BYTES // 8


def test_a_split_network_does_not_count_to_infinity():
    """Router 5 hangs from a ring, round which its distance could otherwise grow for ever."""
    network = network_of([*ring(4), (4, 5)])
    network.run(STARTED)
    for wire in network.wires.values():
        wire.log = []
    network.set_link(4, 5, up=False)
    payloads = offer(
        network, [(2, 5), (2, 4)], 200, ROUTER.hello_cycles * (STRAY_PERIODS + 2) // 200
    )
    network.drain()
    assert lost(payloads) == payloads[::2]
    for (sender, _), wire in network.wires.items():
        told = [
            (cycle, entry.distance)
            for cycle, packet in wire.log
            if isinstance(packet, Advertisement) and wire.up
            for entry in packet.entries
            if entry.address == 5
        ]
        if wire.up:
            assert {distance for _, distance in told} == {UNREACHABLE}, sender
            assert len(told) <= 2 and told[-1][0] < STARTED + 4 * (DELAY + 100)
    # Once the routers have stopped following their old routes, nothing leaves the source.
    crossings = network.watch(2, 5)
    offer(network, [(2, 5)], 5, 100)
    network.drain()
    assert not crossings

    network.set_link(4, 5, up=True)
    network.run(network.now + 4000)
    payloads = offer(network, [(2, 5), (5, 2)], 10, 100)
    network.drain()
    assert not lost(payloads)


def test_two_local_ports_send_two_links_worth():
    network = network_of(ring(4), RouterParameters(forwarding="hop", ports=2, local_ports=2))
    network.run(STARTED)
    payloads = offer(network, [(1, 3)], 600, 24)
    network.drain()
    assert not lost(payloads), network.drops
    assert max(each.delivered_at for each in payloads) < STARTED + 600 * 24 + 2000
    assert min(network.wires[1, other].data.packets for other in (2, 4)) > 200


def test_the_replay_notices_a_wrong_summary():
    network = network_of(ring(4))
    offer(network, [(1, 3)], 10, 100)
    network.drain()
    assert network.replay()[0] >= 20
    network.nodes[1].tap.records["summary_used"] ^= 1
    with pytest.raises(NetworkFault, match="summary_used of router 1's balancer"):
        network.replay()
