"""The datasheet's cycle counts, measured between the forwarder's ports and the switch's.

The packets are for the router itself, so they need no routes.
"""

from collections import Counter
from itertools import pairwise
from random import Random

import pytest

from neuroswitch.hdl.router.hop.forwarder import HopForwarder
from neuroswitch.hdl.router.hop.packet import DATA_HEADER, HEAD_BEATS, VERSION, Kind
from tests.hdl.router.hop.cycles import hop, simulate

OWN = 9
HEAD = [DATA_HEADER.const({"version": VERSION, "kind": Kind.DATA}).as_bits(), OWN << 32 | 1]


def carry(router, beats, starts, packets):
    """Send so many packets of `beats`, head included, back to back on each input from its start.

    Returns the cycles in which each input's packets ended at the switch, and the count of drops.
    """
    forwarder, drops = HopForwarder(router, None), Counter()
    ends = {port: [] for port in starts}
    inputs = [*forwarder.links, *forwarder.sent]
    words = [[*HEAD, *range(beats - HEAD_BEATS)]] * router.ports
    words += [range(beats - HEAD_BEATS)] * router.local_ports

    async def bench(context):
        context.set(forwarder.status.address, OWN)
        sent, quiet_for, cycle = dict.fromkeys(starts, 0), 0, 0
        for payloads in forwarder.sent:
            context.set(payloads.payload.tdest, OWN)
        while quiet_for < router.timing["link_to_switch"] + beats:
            quiet_for += 1
            for port, start in starts.items():
                packet, place = divmod(sent[port], len(words[port]))
                offers, out = cycle >= start and packet < packets, forwarder.to_switch[port]
                context.set(inputs[port].valid, offers)
                context.set(inputs[port].payload.tdata, words[port][place])
                context.set(inputs[port].payload.tlast, place == len(words[port]) - 1)
                sent[port] += offers and context.get(inputs[port].ready)
                quiet_for *= packet == packets
                if context.get(out.valid & out.payload.tlast):
                    ends[port].append(cycle)
            for pulses in context.get(forwarder.drops):
                drops.update(name for name in router.drop_notes if pulses[name])
            cycle += 1
            await context.tick()

    simulate(forwarder, bench)
    return ends, drops


def intervals(cycles):
    return [later - earlier for earlier, later in pairwise(cycles)]


def test_the_latencies_and_the_payload_interval_are_the_datasheets():
    router = hop(ports=1, destinations=2)
    ends, _ = carry(router, HEAD_BEATS + 1, {0: 100, 1: 0}, packets=2)
    assert ends[0][0] == 100 + HEAD_BEATS + router.timing["link_to_switch"]
    assert ends[1][0] == router.timing["local_to_switch"]
    assert intervals(ends[1]) == [router.timing["payload_interval"]]
    assert intervals(ends[0]) == [HEAD_BEATS + 1]


def test_links_lose_only_packets_shorter_than_the_datasheets_and_count_them():
    router = hop(destinations=2)
    together = dict.fromkeys(range(router.switch_ports), 0)
    _, drops = carry(router, router.timing["packet_interval"], together, packets=12)
    assert not drops
    ends, drops = carry(router, HEAD_BEATS + 1, dict.fromkeys(range(router.ports), 0), packets=30)
    assert drops.keys() == {"lookup_drops"}
    assert drops.total() + sum(map(len, ends.values())) == 30 * router.ports


@pytest.mark.parametrize(
    ("links", "local_ports", "slip"),
    [
        (2, 2, 0),
        pytest.param(16, 15, 0, marks=pytest.mark.long),
        # With so many full links, a local port can wait longer for a lookup than its packet lasts.
        pytest.param(30, 1, 1, marks=pytest.mark.long),
    ],
)
def test_every_port_carries_packets_of_32_beats_at_line_rate(links, local_ports, slip):
    router, random = hop(ports=links, local_ports=local_ports, destinations=2), Random(links)
    starts = {port: random.randrange(32) for port in range(router.switch_ports)}
    ends, drops = carry(router, HEAD_BEATS + 32, starts, packets=8)
    assert not drops
    # A local port may slip while its requests find their place among the others'.
    for port in starts:
        assert max(intervals(ends[port][3:])) <= HEAD_BEATS + 32 + slip * (port >= links)
