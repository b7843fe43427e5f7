"""Packets in Python, by the layouts that the RTL uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from amaranth.lib.data import StructLayout

from ...hdl.errors import NeuroswitchError
from ...hdl.router.packet import (
    ADDRESSES,
    HEADER,
    HOP,
    MAP_START,
    NO_ADDRESS,
    VERSION,
    WORD_BITS,
    Kind,
)


class PacketError(NeuroswitchError, ValueError):
    """A value does not fit its field, or some words are not a packet."""


@dataclass(frozen=True)
class Hop:
    """One entry of a cognitive map."""

    address: int
    delay: int = 0
    loss: int = 0
    previous: int = 0


@dataclass(frozen=True)
class Packet:
    """The fields of `HEADER` and `ADDRESSES`, the map, and the tdata of each beat of payload."""

    kind: Kind
    source: int
    destination: int = NO_ADDRESS
    map: tuple[Hop, ...] = ()
    position: int = 0
    payload: tuple[int, ...] = ()
    qos: int = 0
    guided: int = 0
    slot: int = 0
    delay: int = 0
    loss: int = 0
    version: int = VERSION

    @property
    def hops(self) -> int:
        return len(self.map)

    @property
    def route(self) -> tuple[int, ...]:
        """The addresses on the map."""
        return tuple(hop.address for hop in self.map)

    def encode(self) -> list[int]:
        """The tdata of each beat."""
        head = [_pack(HEADER, self), _pack(ADDRESSES, self)]
        return [*head, *(_pack(HOP, hop) for hop in self.map), *self.payload]

    @classmethod
    def decode(cls, words: Sequence[int]) -> Self:
        if len(words) < MAP_START:
            raise PacketError(f"A packet has {MAP_START} words or more, not {len(words)}.")
        fields: dict[str, Any] = unpack(HEADER, words[0]) | unpack(ADDRESSES, words[1])
        end = MAP_START + fields.pop("hops")
        if len(words) < end:
            raise PacketError(f"The packet ends after {len(words)} words, and its map after {end}.")
        fields["kind"] = Kind(fields["kind"])
        hops = tuple(Hop(**unpack(HOP, word)) for word in words[MAP_START:end])
        return cls(**fields, map=hops, payload=tuple(map(int, words[end:])))


def plain_map(*addresses: int) -> tuple[Hop, ...]:
    """A map with no measurements, as a dumb packet has."""
    return tuple(Hop(address) for address in addresses)


def _pack(layout: StructLayout, holder: object) -> int:
    word = 0
    for name, field in layout:
        value = int(getattr(holder, name))
        if value >> field.width:
            raise PacketError(f"{name} is {value}; give 0 to {(1 << field.width) - 1}.")
        word |= value << field.offset
    return word


def unpack(layout: StructLayout, word: int) -> dict[str, int]:
    word = int(word) & (1 << WORD_BITS) - 1
    return {name: word >> field.offset & (1 << field.width) - 1 for name, field in layout}
