"""What becomes of each packet in a router with empty queues. It knows nothing of cycles."""

from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

from ....hdl.router import RouterParameters
from ....hdl.router.packet import ADDRESSES, HEADER, HOP, MAP_START, VERSION, Kind
from ....hdl.router.rules import DEFAULT_DELAY_WEIGHT, DEFAULT_LOSS_WEIGHT
from ...spp import SppModel
from ..packets import Hop, Packet, unpack
from ..records import NONE
from .transit import add_hop, goal, measure, next_port, reward_for


class Sent(NamedTuple):
    """At the local port, `beats` still has the head, with a map of one hop."""

    port: int
    beats: list[int]


class Returned(NamedTuple):
    """An acknowledgment that ends here."""

    ack: Packet
    cost: int


Fate = Sent | Returned | str | None
"""A string is the counter of a drop, and None is for a hello."""


class Oracle:
    def __init__(self, router: RouterParameters, address: int, neighbours: list[int]) -> None:
        self.router, self.address, self.neighbours = router, address, neighbours
        self.up = [True] * router.ports
        self.link_delays = [0] * router.ports
        self.goals = [(DEFAULT_DELAY_WEIGHT, DEFAULT_LOSS_WEIGHT)] * router.qos_classes
        self.spp = SppModel(router.spp)

    def receive(self, link: int, beats: list[int]) -> Fate:
        if fault := self.fault(link, beats):
            return fault
        kind = unpack(HEADER, beats[0])["kind"]
        if kind == Kind.HELLO:
            return None
        if kind == Kind.DUMB:
            return self._switch(beats)
        packet = Packet.decode(beats)
        return self._acknowledge(link, packet) if kind == Kind.ACK else self.route(link, packet)

    def fault(self, link: int, beats: list[int]) -> str | None:
        """Why the security controller refuses these beats, if it does."""
        head = SimpleNamespace(**unpack(HEADER, beats[0]))
        hops, position, dumb = head.hops, head.position, head.kind == Kind.DUMB
        placed = {
            Kind.HELLO: hops == 0,
            Kind.SMART: 0 < position < hops and (head.guided or position == hops - 1),
            Kind.DUMB: position == 1 < hops,
            Kind.ACK: 0 < position < hops,
        }[head.kind]
        known = head.version == VERSION and head.qos < self.router.qos_classes
        if not (placed and known and len(beats) >= MAP_START):
            return "malformed"
        ends = unpack(ADDRESSES, beats[1])
        if max(ends.values()) >> self.router.address_bits:
            return "malformed"
        if hops > self.router.map_words:
            return "expired"
        words = len(beats) - MAP_START
        # A dumb packet is already on its way once its next hop has been read.
        if words <= min(hops, 3) if dumb else words != hops:
            return "malformed"
        if head.kind == Kind.HELLO:
            return None
        crossed = [unpack(HOP, beats[MAP_START + position + i])["address"] for i in (-1, 0)]
        walking = head.kind == Kind.SMART and not head.guided
        astray = position == hops - 1 and not walking and ends["destination"] != self.address
        return "mismatched" if astray or crossed != [self.neighbours[link], self.address] else None

    def link_to(self, address: int) -> int:
        return next(iter(self._links_to([address])), NONE)

    def route(self, link: int, smart: Packet) -> Fate:
        """The paper's three cases: it has arrived, a neighbour is its destination, or neither."""
        if smart.destination == self.address:
            return self._turn_round(link, smart)
        if smart.guided:
            port = self._link_ahead(smart)
        elif smart.hops > self.router.hop_limit:
            return "expired"
        else:
            port = self._choose(link, smart)
        if port == NONE:
            return "control_drops"
        measured = SimpleNamespace()
        measure(measured, 0, self.link_delays[port], 0, self.router.tick_shift)
        hop = Hop(self.neighbours[port], previous=smart.route.index(self.address), **vars(measured))
        place = smart.position + 1
        extended = (*smart.map[:place], hop, *smart.map[place + 1 :])
        return Sent(port, replace(smart, map=extended, position=place).encode())

    def _links_to(self, addresses: Sequence[int]) -> list[int]:
        return [i for i, each in enumerate(self.neighbours) if self.up[i] and each in addresses]

    def _short(self, address: int) -> int:
        return address % (1 << self.router.address_bits)

    def _link_ahead(self, packet: Packet) -> int:
        return self.link_to(self._short(packet.route[packet.position + 1]))

    def _key(self, source: int, destination: int, qos: int) -> int:
        width = self.router.address_bits
        above = qos << width | source if self.router.key == "pair" else qos
        return above << width | destination

    def _choose(self, link: int, smart: Packet) -> int:
        straight, adaptive = self.link_to(smart.destination), self.router.spp.adaptive
        if straight != NONE and not adaptive:
            return straight
        visited = self._links_to([*map(self._short, smart.route)]) if adaptive else []
        found = self.spp.lookup(
            self._key(smart.source, smart.destination, smart.qos),
            in_port=link,
            avoid=sum(1 << each for each in visited),
            link_up=sum(up << each for each, up in enumerate(self.up)),
        )
        return next_port(NONE if found.none else found.port, found.hit, straight, adaptive)

    def _turn_round(self, link: int, smart: Packet) -> Fate:
        places = [smart.position]
        while places[-1]:
            places.append(smart.map[places[-1]].previous)
            if places[-1] >= places[-2]:
                return "malformed"
        back = tuple(smart.map[place] for place in places)
        ack = Packet(Kind.ACK, smart.destination, smart.source, back, position=1, qos=smart.qos)
        ack = replace(ack, guided=smart.guided, slot=smart.slot)
        return Sent(link, ack.encode()) if self.up[link] else "control_drops"

    def _acknowledge(self, link: int, ack: Packet) -> Fate:
        total = SimpleNamespace(delay=ack.delay, loss=ack.loss)
        add_hop(total, ack.map[ack.position - 1])
        cost = min(goal(total, *self.goals[ack.qos]), 2 ** HEADER["delay"].width - 1)
        key = self._key(ack.destination, ack.source, ack.qos)
        self.spp.reward(key, link, reward_for(cost, self.router.reward_shift))
        if ack.position == ack.hops - 1:
            return Returned(ack, cost)
        port, onward = self._link_ahead(ack), replace(ack, position=ack.position + 1, **vars(total))
        return "control_drops" if port == NONE else Sent(port, onward.encode())

    def _switch(self, beats: list[int]) -> Fate:
        arrived = unpack(HEADER, beats[0])["hops"] == 2
        onward = [beats[0] - (1 << HEADER["hops"].offset), beats[1], *beats[MAP_START + 1 :]]
        ahead = unpack(HOP, onward[MAP_START + 1])["address"]
        port = self.router.ports if arrived else self.link_to(ahead)
        if port == NONE:
            return "link_drops"
        return "oversize" if len(onward) > self.router.frame_beats else Sent(port, onward)
