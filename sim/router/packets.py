"""Packets in Python, by the layouts that the RTL uses."""

from collections.abc import Iterator, Sequence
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
        head = [pack(HEADER, self), pack(ADDRESSES, self)]
        return [*head, *(pack(HOP, hop) for hop in self.map), *self.payload]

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


def pack(layout: StructLayout, holder: object) -> int:
    """Return a word whose fields are the attributes of `holder`. Spare fields are 0."""
    word = 0
    for name, offset, mask in _places(layout):
        value = int(getattr(holder, name))
        if not 0 <= value <= mask:
            raise PacketError(f"{name} is {value}; give 0 to {mask}.")
        word |= value << offset
    return word


def unpack(layout: StructLayout, word: int) -> dict[str, int]:
    """Return the fields of a word, without the spare ones."""
    word = int(word) & (1 << WORD_BITS) - 1
    return {name: word >> offset & mask for name, offset, mask in _places(layout)}


def _places(layout: StructLayout) -> Iterator[tuple[str, int, int]]:
    for name, field in layout:
        if not name.startswith("spare"):
            yield name, field.offset, (1 << field.width) - 1
