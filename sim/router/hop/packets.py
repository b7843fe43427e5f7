"""The packets of hop forwarding in Python, by the layouts that the RTL uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....hdl.router import packet as version_1
from ....hdl.router.hop.packet import (
    ADVERTISEMENT_HEADER,
    DATA_HEADER,
    ENTRY,
    HEAD_BEATS,
    UNREACHABLE,
    VERSION,
    Kind,
)
from ..packets import Packet, PacketError, pack, unpack


@dataclass(frozen=True)
class DataPacket:
    """The fields of `DATA_HEADER` and `ADDRESSES`, and the tdata of each beat of the payload."""

    source: int
    destination: int
    payload: tuple[int, ...] = field(repr=False)
    stream: int = 0
    qos: int = 0
    hops: int = 1
    detours: int = 0
    number: int = 0
    kind: int = Kind.DATA
    version: int = VERSION

    def encode(self) -> list[int]:
        """Return the tdata of each beat."""
        return [pack(DATA_HEADER, self), pack(version_1.ADDRESSES, self), *self.payload]


@dataclass(frozen=True)
class Entry:
    """What a router tells a neighbour about one destination, in the fields of `ENTRY`."""

    address: int
    distance: int = UNREACHABLE
    surcharge: int = 0
    sequence: int = 0
    request: int = 0
    via_you: int = 0


@dataclass(frozen=True)
class Advertisement:
    """The fields of `ADVERTISEMENT_HEADER`, and the entries that follow it."""

    entries: tuple[Entry, ...] = ()
    missing: int = 0
    restarted: int = 0
    resending: int = 0
    pace: int = 0
    loss: int = 0
    number: int = 0
    kind: int = Kind.ADVERTISEMENT
    version: int = VERSION

    def encode(self) -> list[int]:
        """Return the tdata of each beat."""
        return [pack(ADVERTISEMENT_HEADER, self), *(pack(ENTRY, each) for each in self.entries)]


def decode(words: Sequence[int]) -> DataPacket | Advertisement | Packet:
    """Return the packet whose beats have this tdata. A hello is a `Packet` of version 1."""
    if not words:
        raise PacketError("A packet has one word or more, and this has none.")
    header = unpack(DATA_HEADER, words[0])
    if header["version"] == version_1.VERSION:
        return Packet.decode(words)
    if header["version"] != VERSION or header["kind"] not in list(Kind):
        raise PacketError(f"Version {header['version']} has no packet of kind {header['kind']}.")
    if header["kind"] == Kind.ADVERTISEMENT:
        entries = tuple(Entry(**unpack(ENTRY, word)) for word in words[1:])
        return Advertisement(entries, **unpack(ADVERTISEMENT_HEADER, words[0]))
    if len(words) <= HEAD_BEATS:
        raise PacketError(f"A data packet has over {HEAD_BEATS} words, and this has {len(words)}.")
    payload = tuple(map(int, words[HEAD_BEATS:]))
    return DataPacket(payload=payload, **header, **unpack(version_1.ADDRESSES, words[1]))
