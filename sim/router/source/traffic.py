"""Random packets, as a router's neighbours would send them."""

from dataclasses import replace

import numpy as np

from ....hdl.router import RouterParameters
from ....hdl.router.packet import HEADER, HOP, MAP_START, WORD_BITS, Kind
from ..dice import Dice
from ..packets import Hop, Packet, plain_map

_FAR_ROUTERS = 4


class Traffic(Dice):
    """Makes up the addresses, too. If there are too few, some links share a neighbour."""

    def __init__(self, router: RouterParameters, rng: np.random.Generator) -> None:
        super().__init__(router, rng)
        self.address, *self.others = self.addresses(1 + router.ports + _FAR_ROUTERS)
        self.neighbours = [self.others[link % len(self.others)] for link in range(router.ports)]
        self.far = self.others[router.ports :] or self.others

    def length(self) -> int:
        """Of a map: mostly short, which is quick, and sometimes the longest."""
        longest = self.router.map_words
        return longest if self.rng.random() < 0.1 else self.pick(range(2, min(longest, 7) + 1))

    def route(self, link: int, onward: int | None, hops: int) -> tuple[list[int], int]:
        """Addresses that come in by `link` and leave by `onward`, and this router's place."""
        route = [self.pick(self.far) for _ in range(hops)]
        place = hops - 1 if onward is None or hops == 2 else self.pick(range(1, hops - 1))
        route[place - 1 : place + 1] = self.neighbours[link], self.address
        if onward is not None and hops > 2:
            route[place + 1] = self.neighbours[onward]
        return route, place

    def smart(self, link: int, destination: int, hops: int) -> Packet:
        """It has walked at random, with loops, and through this router unless it ends here."""
        walk = [self.pick(self.others)]
        visitable = self.others + [self.address] * (destination != self.address)
        walk += [self.pick(visitable) for _ in range(hops - 1)]
        walk[-2:] = self.neighbours[link], self.address
        return self._packet(Kind.SMART, walk, hops - 1, destination)

    def guided(self, link: int, onward: int | None, hops: int) -> Packet:
        packet = self._packet(Kind.SMART, *self.route(link, onward, hops))
        return replace(packet, guided=1, slot=self.bits(HEADER["slot"].width))

    def ack(self, link: int, onward: int | None, hops: int) -> Packet:
        packet = self._packet(Kind.ACK, *self.route(link, onward, hops))
        return replace(packet, delay=self._size(HEADER["delay"].width), loss=self._size(8))

    def dumb(self, link: int, onward: int | None, beats: int, qos: int | None = None) -> Packet:
        """Its source is the neighbour, so each link's packets are a flow of their own."""
        route = [self.neighbours[link], self.address]
        if onward is not None:
            route += [self.neighbours[onward], *self.far[: self.bits(1)]]
        route = route[: self.router.map_words]
        qos = self.pick(range(self.router.qos_classes)) if qos is None else qos
        return Packet(
            Kind.DUMB, route[0], route[-1], plain_map(*route), 1, self.payload(beats), qos
        )

    def sound(self, link: int) -> Packet:
        """Of any kind but a hello."""
        onward = self.pick([None, *range(self.router.ports)])
        match self.pick(range(6)):
            case 0:
                return self.dumb(link, onward, min(self.router.payload_beats, 1 + self.bits(2)))
            case 1:
                return self.guided(link, onward, self.length())
            case 2 | 3:
                return self.ack(link, onward, self.length())
        return self.smart(link, self.pick([self.address, *self.others]), self.length())

    def spoiled(self, link: int) -> list[int]:
        """A sound packet that is cut, padded or has a bit flipped; or noise."""
        beats = self.sound(link).encode()
        match self.pick(range(6)):
            case 0:
                return beats[: self.pick(range(1, len(beats)))]
            case 1:
                return [*beats, *self.payload(1 + self.bits(1))]
            case 2:
                return list(self.payload(1 + self.bits(2)))
            case 3:
                beats[0] ^= 1 << self.pick(range(HEADER["delay"].offset))
            case _:
                place = self.pick(range(1, min(len(beats), MAP_START + 4)))
                beats[place] ^= 1 << self.pick([0, 1, 32, self.pick(range(WORD_BITS))])
        return beats

    def _size(self, width: int) -> int:
        """Mostly small, and sometimes the largest, so that sums saturate."""
        return (1 << width) - 1 if self.rng.random() < 0.05 else self.bits(width // 3)

    def _packet(self, kind: Kind, route: list[int], place: int, to: int | None = None) -> Packet:
        delay, loss = HOP["delay"].width, HOP["loss"].width
        hops = tuple(
            Hop(address, self._size(delay), self._size(loss), route.index(route[max(0, i - 1)]))
            for i, address in enumerate(route)
        )
        qos = self.pick(range(self.router.qos_classes)[-2:])
        return Packet(kind, route[0], to or route[-1], hops, place, qos=qos)
