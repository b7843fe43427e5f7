"""The source agent's kernels, fed with what a test gives the local port and the links."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ....hdl.router.packet import Kind
from ....hdl.router.rules import CHECK_SHIFT, RETRY_SHIFT, ROUTE_SLOTS
from ..packets import Packet, plain_map
from ..records import NONE
from . import agent
from .oracle import Returned, Sent
from .rig import Rig

_CLOCK_SLACK = 48
"""How far the bench's idea of when the agent looks at a flow may be out."""
SHORTEST_TIMEOUT = 512
"""With less, a held payload is given up before the bench has answered."""


@dataclass
class Flow:
    record: Any = field(default_factory=lambda: np.zeros(1, agent.FLOW)[0])
    costs: Any = field(default_factory=lambda: np.zeros(ROUTE_SLOTS, np.int64))
    routes: dict[int, tuple[int, ...]] = field(default_factory=dict)


class AgentOracle:
    """Tells the rig which packets to expect. `flows` is by destination and QoS class."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self.timeout = rig, rig.router.timeout_cycles
        self.flows: dict[tuple[int, int], Flow] = {}
        self.gave_up_at = agent.LONG_AGO

    async def acknowledge(
        self, to: int, qos: int, delay: int, slot: int = NONE, link: int = NONE
    ) -> None:
        """Return a new route from `to`, or the measurement of a slot's."""
        rig, traffic = self.rig, self.rig.traffic
        link = traffic.pick(rig.links) if link == NONE else link
        ack = traffic.ack(link, None, traffic.length())
        ack = replace(ack, source=to, qos=qos, map=plain_map(*ack.route), delay=delay, loss=0)
        fate = await rig.exchange(link, replace(ack, guided=int(slot != NONE), slot=max(0, slot)))
        assert isinstance(fate, Returned)
        if flow := self.flows.get((to, qos)):
            if slot != NONE:
                agent.refresh(flow.record, flow.costs, slot, fate.cost)
            else:
                flow.routes[agent.offer_route(flow.record, flow.costs, fate.cost)] = ack.route[::-1]

    async def send(self, to: int, qos: int, beats: int = 1, gaps: float = 0) -> None:
        """One payload. If it has no route, it must be held until an acknowledgment brings one."""
        rig, payload = self.rig, self.rig.traffic.payload(beats)
        flow = await self._flow(to, qos)
        routes = [flow.routes[slot] for slot in np.flatnonzero(flow.costs).tolist()]
        if any(rig.oracle.link_to(route[1]) != NONE for route in routes):
            rig.send(rig.local, payload, gaps, tdest=to, tuser=qos)
            await self._depart(to, qos, payload)
            return
        await rig.check()
        # With one link up, it does not matter which smart packets see the route's reward.
        up = [link for link in rig.links if rig.oracle.up[link]]
        link, began = rig.traffic.pick(up), rig.cycle
        await rig.set_carriers([link])
        rig.send(rig.local, payload, tdest=to, tuser=qos)
        _, with_data = self._take_route(to, qos)
        await rig.run(_CLOCK_SLACK * (1 + len(routes)))
        assert rig.queued(rig.local) == beats, "A payload was taken before it had a route."
        await self.acknowledge(to, qos, rig.traffic.pick(range(200, 300)), link=link)
        retries = (rig.cycle - began) // (self.timeout >> RETRY_SHIFT)
        with_data += await self._depart(to, qos, payload)
        await rig.drain()
        asked = self._smart_sent() - with_data
        assert 1 <= asked <= 1 + retries, f"{asked} smart packets sought the route."
        for _ in range(asked):
            self.expect_probe(to, qos)
        await rig.set_carriers(up)

    async def send_in_vain(self, to: int, held: int, payloads: int = 1) -> int:
        """They must be dropped after about `held` cycles. Returns how many smart packets went."""
        rig, began = self.rig, self.rig.cycle
        for _ in range(payloads):
            rig.send(rig.local, rig.traffic.payload(1), tdest=to)
            rig.expect("route_drops")
        await rig.run(max(1, held - _CLOCK_SLACK // 2))
        assert rig.queued(rig.local) == payloads, "A payload was given up too soon."
        while rig.queued(rig.local):
            assert rig.cycle < began + held + _CLOCK_SLACK * payloads, "It was held too long."
            await rig.run(4)
        self.gave_up_at = rig.cycle if held else self.gave_up_at
        await rig.run(_CLOCK_SLACK)
        await rig.drain()
        for _ in range(asked := self._smart_sent()):
            self.expect_probe(to, 0)
        await rig.check()
        return asked

    def _smart_sent(self) -> int:
        """Since the last check, and not counting guided ones."""
        rig = self.rig
        sent = [Packet.decode(frame.beats) for link in rig.links for frame in rig.packets(link)]
        return sum(each.kind == Kind.SMART and not each.guided for each in sent)

    def _take_route(self, to: int, qos: int) -> tuple[tuple[int, ...], int]:
        """Return a route whose first link is up, if any, and how many smart packets go with it."""
        rig, flow, explorers = self.rig, self.flows[to, qos], 0
        while (slot := agent.take_route(flow.record, flow.costs)) != NONE:
            smart, guided = agent.probes(flow.record, flow.costs, rig.cycle, self.timeout)
            if smart:
                explorers += 1
                self.expect_probe(to, qos)
            if guided != NONE:
                self.expect_probe(to, qos, flow.routes[guided], guided)
            if rig.oracle.link_to(flow.routes[slot][1]) != NONE:
                return flow.routes[slot], explorers
            agent.lose_route(flow.record, flow.costs, slot, rig.cycle)
        return (), explorers

    async def _depart(self, to: int, qos: int, payload: tuple[int, ...]) -> int:
        """Expect the payload to leave, and return how many smart packets go too."""
        rig = self.rig
        route, explorers = self._take_route(to, qos)
        dumb = Packet(Kind.DUMB, rig.address, to, plain_map(*route), 1, payload, qos)
        rig.expect(Sent(rig.oracle.link_to(route[1]), dumb.encode()))
        deadline = rig.cycle + 200 + 4 * rig.router.map_words + rig.queued(rig.local)
        deadline += _CLOCK_SLACK * explorers
        while rig.queued(rig.local):
            assert rig.cycle < deadline, "The local port holds a payload that has a route."
            await rig.run(4)
        if not rig.queue_holds(1):
            await rig.run(2 * rig.router.switch.decision_period + rig.router.map_words)
        return explorers

    def expect_probe(self, to: int, qos: int, route: tuple[int, ...] = (), slot: int = 0) -> None:
        rig = self.rig
        probe = Packet(Kind.SMART, rig.address, to, plain_map(*route or [rig.address]), qos=qos)
        rig.expect(rig.oracle.route(rig.local, replace(probe, guided=int(bool(route)), slot=slot)))

    async def _flow(self, to: int, qos: int) -> Flow:
        rig = self.rig
        if (to, qos) not in self.flows:
            if len(self.flows) == rig.router.destinations:
                del self.flows[next(iter(self.flows))]
            flow = self.flows[to, qos] = Flow()
            agent.start_flow(flow.record, flow.costs, rig.cycle)
        flow = self.flows[to, qos]
        for limit in (self.timeout, self.timeout << CHECK_SHIFT):
            if abs(rig.cycle - flow.record.guided_at - limit) < 2 * _CLOCK_SLACK:
                await rig.run(flow.record.guided_at + limit + 2 * _CLOCK_SLACK - rig.cycle)
        agent.notice_timeout(flow.record, flow.costs, rig.cycle, self.timeout)
        return flow
