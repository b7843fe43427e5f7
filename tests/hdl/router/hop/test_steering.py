"""The shared lookup, between a stand-in directory and a stand-in balancer."""

from collections import Counter, deque
from random import Random

import numpy as np
import pytest

from neuroswitch.hdl.router.hop.rules import MAX_DETOURS, MAX_STRAY_HOPS
from neuroswitch.hdl.router.hop.schedule import DIRECTORY_LATENCY, ENTRY_TURN_BITS
from neuroswitch.hdl.router.hop.steering import Steering
from neuroswitch.sim.router.hop.forwarding import local_port, next_port, stream_hash
from neuroswitch.sim.router.hop.routes import ROUTE
from neuroswitch.sim.router.records import NONE
from tests.hdl.router.hop.cycles import hop, simulate

SLOTS, OWN = 32, 0xABCDE
"""The addresses below SLOTS are known, and each has the slot of its own number."""
FIELDS = ("open", "balanced", "base_port", "allowed", "feasible")


@pytest.mark.parametrize(("links", "local_ports", "seed"), [(1, 1, 1), (4, 3, 2), (5, 1, 3)])
def test_every_verdict_is_the_kernels_and_comes_in_time(links, local_ports, seed):
    router = hop(ports=links, local_ports=local_ports, destinations=SLOTS, address_bits=24)
    steering, schedule, random = Steering(router), router.schedule, Random(seed)
    routes, outcomes = np.zeros(SLOTS, ROUTE), Counter()

    def expected(packet, up, crowded):
        """Return the packet's output and whether that is a detour, or why it is dropped."""
        if packet["destination"] == OWN:
            return links + local_port(packet["source"], packet["stream"], local_ports), 0
        if packet["expired"]:
            return "expired"
        if packet["destination"] >= SLOTS:
            return "route_drops"
        route, mixed = routes[packet["destination"]], stream_hash(*packet["flow"], OWN)
        port = next_port(route, mixed % links, packet["detours"], up, crowded)
        return "route_drops" if port == NONE else (port, 1 - (route.feasible >> port & 1))

    def new_packet():
        flow, detours = (random.getrandbits(24), random.getrandbits(16)), random.randrange(32)
        return {
            "destination": random.choice([OWN, SLOTS, *random.sample(range(SLOTS), 8)]),
            "source": flow[0],
            "stream": flow[1],
            "expired": random.random() < 0.05,
            "no_detours": detours >= MAX_DETOURS,
            "no_straying": detours >= MAX_STRAY_HOPS,
            "flow": flow,
            "detours": detours,
        }

    async def fill_table(context):
        for slot, route in enumerate(routes):
            route.open, route.balanced = random.random() < 0.9, random.random() < 0.8
            route.base_port = random.randrange(links)
            route.allowed, route.feasible = random.getrandbits(links), random.getrandbits(links)
            word = {name: int(route[name]) for name in FIELDS}
            context.set(steering.write, {"enable": 1, "slot": slot, "word": word})
            await context.tick()

    async def saturate(context, up, crowded, congested):
        """Keep every input asking, until the pipeline is left to empty."""
        answers, proposals = deque([{}] * DIRECTORY_LATENCY), deque([None] * schedule.balance)
        asking, due, spared = {}, {}, 0
        for cycle in range(200):
            context.set(steering.answer, answers.popleft())
            proposed = proposals.popleft()
            context.set(steering.route.valid, proposed is not None)
            context.set(steering.route.payload.port, proposed or 0)
            for number, request in enumerate(steering.requests):
                if number not in asking and cycle < 128:
                    asking[number] = packet, _ = new_packet(), cycle
                    fields = request.payload.shape().members
                    context.set(request.payload, {k: v for k, v in packet.items() if k in fields})
                context.set(request.valid, number in asking)
                if context.get(request.ready):
                    packet, since = asking.pop(number)
                    assert cycle - since <= schedule.longest_wait
                    due[cycle + schedule.verdict] = number, expected(packet, up, crowded)
            query, lookup = context.get(steering.query), context.get(steering.lookup.payload)
            found, own = query.valid and query.address < SLOTS, query.address == OWN
            answers.append({"found": found, "own": own, "slot": query.address % SLOTS * found})
            proposals.append(lookup.stream % links if context.get(steering.lookup.valid) else None)
            spared += cycle < 128 and context.get(steering.spares_directory)
            check(context, congested, *due.pop(cycle, (None, None)))
            await context.tick()
        assert not asking and not due and spared >= 128 >> ENTRY_TURN_BITS

    def check(context, congested, number, outcome):
        if isinstance(outcome, tuple) and congested >> outcome[0] & 1:
            assert context.get(steering.overflow) == 1 << outcome[0]
            outcome = "queue_drops"
        verdict, drops = context.get(steering.verdict), context.get(steering.drops)
        assert context.get(steering.answered) == (0 if number is None else 1 << number)
        counted = [name for name in router.drop_notes if drops[name]]
        assert counted == ([outcome] if isinstance(outcome, str) else [])
        if isinstance(outcome, tuple):
            assert (verdict.port, verdict.detour, verdict.drop) == (*outcome, 0)
        assert verdict.drop or not counted
        outcomes[outcome[1] if isinstance(outcome, tuple) else outcome] += 1

    async def bench(context):
        context.set(steering.address, OWN)
        for _ in range(12):
            up, crowded = (
                random.getrandbits(links) | random.getrandbits(links),
                random.getrandbits(links),
            )
            congested = 1 << random.randrange(2 * router.switch_ports) & 2**router.switch_ports - 1
            context.set(steering.up, up)
            context.set(steering.crowded, crowded)
            context.set(steering.congested, congested)
            await fill_table(context)
            await saturate(context, up, crowded, congested)

    simulate(steering, bench)
    assert outcomes.keys() == {None, 0, 1, "expired", "route_drops", "queue_drops"}
