"""The routes that a router should have once it has settled, by the golden kernels."""

from collections import defaultdict
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from .....hdl.router import RouterParameters
from .....hdl.router.hop.packet import UNREACHABLE
from ...records import NONE
from ..forwarding import local_port, next_port
from ..meter import METER
from ..packets import DataPacket, Entry
from ..routes import (
    ENTRY,
    ROUTE,
    choose_route,
    clear_entry,
    grow_older,
    renew_own_route,
    start_route,
)

_VISITS = 3
"""The sweep's result for a destination stops changing after fewer visits than this."""


class Claim(NamedTuple):
    """The part of an entry that does not depend on load, nor on which neighbour is told."""

    distance: int
    sequence: int
    request: int

    @classmethod
    def of(cls, holder: Any) -> "Claim":
        """Return the claim of an entry or of a route."""
        return cls(int(holder.distance), int(holder.sequence), int(holder.request))


Fate = dict[int, int] | str
"""The outputs open to a packet, each with its detours by then, or the counter that rises."""


class Oracle:
    """It knows nothing of cycles, so give it one change to a destination at a time.

    It leaves the balancer free to pick any port that the rules allow.
    """

    def __init__(self, router: RouterParameters, address: int) -> None:
        self.router, self.address = router, address
        self.up = 0
        self.meters: Any = np.zeros(router.ports, METER)
        self.routes: dict[int, Any] = {}
        self.own: Any = np.zeros(1, ROUTE)[0]
        self.claims: dict[int, set[Claim]] = defaultdict(set)
        """All that the router has been right to say of each destination at some time."""
        self.claims[address].add(Claim.of(self.own))
        self._heard: dict[int, Any] = {}

    def due(self) -> dict[int, Claim]:
        """Return what every neighbour should have been told last, by destination."""
        return {
            to: Claim.of(route) for to, route in {self.address: self.own, **self.routes}.items()
        }

    def hear(self, link: int, entry: Entry) -> bool:
        """Take a neighbour's entry. Returns False if its destination is new and does not fit."""
        to = entry.address
        if to == self.address:
            heard = self._silence()
            _store(heard[link], entry)
            renew_own_route(self.own, heard, 1 << link)
            self.claims[to].add(Claim.of(self.own))
            return True
        if to not in self.routes:
            if entry.distance == UNREACHABLE:
                return True
            if len(self.routes) == self.router.destinations:
                return False
            self.routes[to], self._heard[to] = np.zeros(1, ROUTE)[0], self._silence()
            start_route(self.routes[to])
        _store(self._heard[to][link], entry)
        self._choose(to)
        return True

    def set_link(self, link: int, distance: int | None) -> None:
        """Give a link a new distance, or with None take it down and forget what it has said."""
        self.up = self.up & ~(1 << link) | (distance is not None) << link
        self.meters[link].distance = distance or 0
        for to in self.routes:
            if distance is None:
                clear_entry(self._heard[to][link])
            self._choose(to)

    def end_period(self) -> None:
        """Age the unreachable destinations by a hello period, and forget the oldest."""
        for to, route in list(self.routes.items()):
            grow_older(route)
            forgotten = not route.known
            if forgotten:
                start_route(route)
            self._choose(to)
            if forgotten and route.distance == UNREACHABLE:
                del self.routes[to]

    def fate(self, packet: DataPacket) -> Fate:
        """Return what becomes of a sound packet while all queues are short.

        A payload from a local port is given as a packet that has made no hops.
        """
        router = self.router
        if packet.destination == self.address:
            port = local_port(packet.source, packet.stream, router.local_ports)
            outputs = {router.ports + port: packet.detours}
        elif packet.hops >= router.hop_limit:
            return "expired"
        elif not (outputs := self._links_for(packet)):
            return "route_drops"
        return "oversize" if len(packet.payload) > router.payload_beats else outputs

    def _links_for(self, packet: DataPacket) -> dict[int, int]:
        if (route := self.routes.get(packet.destination)) is None:
            return {}
        links = set()
        for route.balanced in (0, 1):
            for proposed in range(self.router.ports):
                links.add(next_port(route, proposed, packet.detours, self.up, 0))
        detours = ~int(route.feasible)
        return {link: packet.detours + (detours >> link & 1) for link in links - {NONE}}

    def _choose(self, to: int) -> None:
        route = self.routes[to]
        for _ in range(_VISITS):
            # Which ports carry traffic is the balancer's choice. Assuming all allows the most.
            route.used = -1
            choose_route(route, self._heard[to], self.meters, self.up)
            self.claims[to].add(Claim.of(route))

    def _silence(self) -> Any:
        heard = np.zeros(self.router.ports, ENTRY)
        for entry in heard:
            clear_entry(entry)
        return heard


def _store(record: Any, entry: Entry) -> None:
    for field in fields(entry):
        record[field.name] = getattr(entry, field.name)
