"""The network test of Kocak et al. (2003), on the routers' RTL."""

from collections import Counter
from dataclasses import replace

from ...hdl.router import RouterParameters
from ...hdl.router.packet import Kind
from ..router.network import Link, Payload, RouterNetwork
from ..router.packets import Packet
from .comparison import Cell, Claim, Comparison, Settings

ROUTER = RouterParameters(
    forwarding="source",
    ports=3,
    address_bits=4,
    destinations=4,
    hop_limit=8,
    qos_classes=1,
    payload_beats=16,
    queue_beats=64,
    hello_cycles=1024,
    timeout_cycles=4096,
    reward_shift=16,
)
# The paper sets its links so that one route is rewarded and the others are punished. Here they earn
# by their delays, and at this `reward_shift` only that route earns more than the first threshold.
LINKS = tuple(
    Link(*link)
    for link in ((8, 1, 60), (1, 3, 60), (1, 4, 240), (3, 4, 60), (3, 5, 60), (4, 5, 60))
)
_SOURCE, _DESTINATION, _CUT = 8, 5, (3, 5)
_BEST, _DETOURS = "8-1-3-5", ("8-1-3-4-5", "8-1-4-5")
_PHASES = (
    ("all links up", True, (_BEST,), f"The route {_BEST} is learned."),
    ("3-5 cut", False, _DETOURS, "With 3-5 cut, it goes by 4."),
    ("3-5 back", True, (_BEST,), "It comes back when the link returns."),
)
_PAYLOADS, _INTERVAL = 2048, 40
_NOTE = (
    f"Router 8 sends {_PAYLOADS:,} payloads to router 5 in each phase. Each row has the commonest\n"
    "route in the phase's second half. Link 1-4 has four times the delay of the others."
)


def network_test(settings: Settings) -> Comparison:
    """Under the paper's rule and key, and under ours."""
    routers = (replace(ROUTER, rule="paper", key="pair"), ROUTER)
    found = []
    for done, router in enumerate(routers):
        settings.progress("Building and running routers", done, len(routers))
        found.append(cut_and_restore(router))
    rows = tuple(row for each in found for row in each.rows)
    claims = tuple(claim for each in found for claim in each.claims)
    return replace(found[0], rows=rows, claims=claims)


def cut_and_restore(router: RouterParameters) -> Comparison:
    addresses = {end for link in LINKS for end in link[:2]}
    network = RouterNetwork(dict.fromkeys(addresses, router), LINKS)
    rows: list[tuple[Cell, ...]] = []
    claims = []
    for phase, up, expected, statement in _PHASES:
        network.set_link(*_CUT, up=up)
        _send(network, _PAYLOADS // 2)
        log = network.wires[_SOURCE, 1].log = network.wires[1, _SOURCE].log = []
        _send(network, _PAYLOADS // 2)
        packets = [packet for _, packet in log]
        explored = [each for each in packets if each.kind == Kind.ACK and not each.guided]
        smart = _commonest(explored, -1)
        data = _commonest([each for each in packets if each.kind == Kind.DUMB], 1)
        rows.append((router.rule, phase, *smart, *data))
        holds = smart[0] in expected and data[0] in expected
        evidence = f"With --rule {router.rule}, smart packets take {smart[0]}, and data {data[0]}."
        claims.append(Claim(statement, holds, evidence))
    network.drain()
    network.replay()
    columns = ("rule", "phase", "smart route", "smart share", "data route", "data share")
    return Comparison(columns, tuple(rows), tuple(claims), _NOTE)


def _send(network: RouterNetwork, count: int) -> None:
    times = range(network.now, network.now + count * _INTERVAL, _INTERVAL)
    for cycle in times:
        network.offer(Payload(_SOURCE, _DESTINATION, cycle.to_bytes(8), cycle))
    network.run(times.stop)


def _commonest(packets: list[Packet], direction: int) -> tuple[str, float]:
    routes = Counter("-".join(map(str, packet.route[::direction])) for packet in packets)
    route, count = (routes.most_common(1) or [("none", 0)])[0]
    return route, count / max(1, len(packets))
