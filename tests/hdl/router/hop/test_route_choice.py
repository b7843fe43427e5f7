"""The sweep's arithmetic, held to the golden kernels on cases that no small network reaches."""

from random import Random

import numpy as np
import pytest

from neuroswitch.hdl.router.hop.packet import DISTANCE_BITS, SURCHARGE_BITS, UNREACHABLE
from neuroswitch.hdl.router.hop.pricing import Pricing
from neuroswitch.hdl.router.hop.route_choice import RouteChoice
from neuroswitch.hdl.router.hop.rules import FORGET_PERIODS, STRAY_PERIODS
from neuroswitch.sim.router.hop.meter import METER
from neuroswitch.sim.router.hop.routes import (
    ENTRY,
    ROUTE,
    choose_route,
    clear_entry,
    grow_older,
    price_ports,
)
from tests.hdl.router.hop.cycles import any_size, hop, run

CASES = 1200
SAID = ("sequence", "request", "via_you", "distance", "surcharge")
STORED = ("distance", "least_distance", "sequence", "request", "age", "base_port")


def random_case(random, ports):
    """Return a route, entries and links whose distances and sequence numbers often tie."""
    near = any_size(random, DISTANCE_BITS)

    def distance():
        close = min(UNREACHABLE, max(0, near + random.randint(-6, 6)))
        return random.choice([close, close, close, any_size(random, DISTANCE_BITS), UNREACHABLE])

    route = np.zeros(1, ROUTE)[0]
    route.least_distance, route.distance = sorted((distance(), distance()))
    route.sequence, route.request = random.randrange(128), random.getrandbits(1)
    route.age = random.randrange(FORGET_PERIODS) if route.distance == UNREACHABLE else 0
    route.base_port, route.used = random.randrange(ports), random.getrandbits(ports)
    heard, links = np.zeros(ports, ENTRY), np.zeros(ports, METER)
    for entry, link in zip(heard, links, strict=True):
        entry.sequence = (int(route.sequence) + random.choice([0] * 6 + [1, 63, 64, -1])) % 128
        entry.request, entry.via_you = random.random() < 0.2, random.getrandbits(1)
        entry.distance, entry.surcharge = distance(), any_size(random, SURCHARGE_BITS)
        link.distance = max(1, any_size(random, random.choice([2, 2, 16])))
        link.price = any_size(random, SURCHARGE_BITS)
    return route, heard, links


def mostly_ones(random, bits):
    return random.getrandbits(bits) | random.getrandbits(bits) | random.getrandbits(bits)


@pytest.mark.parametrize("ports", [1, 4, 5])
def test_the_route_is_the_kernels(ports):
    router, random, inputs, expected = hop(ports=ports), Random(ports), [], []
    for _ in range(CASES):
        route, heard, links = random_case(random, ports)
        up, spoken, ages = mostly_ones(random, ports), mostly_ones(random, ports), random.random()
        if route.age == STRAY_PERIODS - 1:
            # The RTL judges entries by the stored age, so it acts on this step one pass later.
            ages = 1
        inputs.append(
            {
                "old": {name: int(route[name]) for name in STORED},
                "heard": [
                    {name: int(entry[name]) for name in SAID} | {"spoken": spoken >> port & 1}
                    for port, entry in enumerate(heard)
                ],
                "distances": links["distance"].tolist(),
                "up": up,
                "used": int(route.used),
                "ages": ages < 0.3,
            }
        )
        for port in range(ports):
            if not spoken >> port & 1:
                clear_entry(heard[port])
        if ages < 0.3:
            grow_older(route)
        changed = choose_route(route, heard, links, up)
        expected.append([*(route[name] for name in STORED), changed, route.feasible, route.allowed])

    outputs = run(RouteChoice(router), inputs, router.schedule.choose)
    for given, got, wanted in zip(inputs, outputs, expected, strict=True):
        stored = [got["new"][name] for name in STORED]
        assert [*stored, got["changed"], got["feasible"], got["allowed"]] == wanted, given


@pytest.mark.parametrize("ports", [1, 4, 5])
def test_the_costs_are_the_kernels(ports):
    router, random, inputs, expected = hop(ports=ports), Random(ports), [], []
    for _ in range(CASES):
        route, heard, links = random_case(random, ports)
        choose_route(route, heard, links, 2**ports - 1)
        costs = np.zeros(ports, np.int64)
        checksum = price_ports(route, heard, links, costs)
        expected.append((costs.tolist(), checksum, route.shortest))
        inputs.append(
            {
                "distance": int(route.distance),
                "totals": ((heard["distance"] + links["distance"]) & UNREACHABLE).tolist(),
                "surcharges": heard["surcharge"].tolist(),
                "prices": links["price"].tolist(),
                "allowed": int(route.allowed),
            }
        )
    outputs = run(Pricing(router), inputs, router.schedule.price)
    assert [([*got["costs"]], got["checksum"], got["shortest"]) for got in outputs] == expected
