"""Version 2 of the packet format, which hop forwarding uses, for the RTL and for Python alike.

Each word is 64 bits, in the low bits of a beat of its own. A data packet is a `DATA_HEADER`, an
`ADDRESSES` word and a payload of one beat or more. An advertisement is an `ADVERTISEMENT_HEADER`
and up to `MAX_ENTRIES` words of `ENTRY`. Hellos are the same under both kinds of forwarding, and
so keep version 1. Spare bits are sent as 0 and ignored.
"""

from enum import IntEnum

from amaranth.lib.data import StructLayout

VERSION = 2
HEAD_BEATS = 2
"""The beats of a data packet that come before its payload."""
MAX_ENTRIES = 7
"""An advertisement is short enough to hide in the FIFO at the switch's output."""
PACE_CYCLES = 8
"""The unit of an advertisement's `pace`, which is the time that the longest one takes."""


class Kind(IntEnum):
    """What a version 2 packet is."""

    ADVERTISEMENT = 1
    DATA = 2


DATA_HEADER = StructLayout(
    {
        "version": 4,
        "kind": 2,
        "spare_0": 1,
        "qos": 4,
        "spare_1": 5,
        "number": 8,  # Counts the data packets and advertisements on this link, modulo 256.
        "hops": 8,  # The links that the packet has crossed, including the one that it is on.
        "stream": 16,  # The payload's tid at its source. The packets of a stream keep to one path.
        "detours": 5,  # The hops so far that did not lead nearer to the destination.
        "spare_2": 11,
    }
)
ADVERTISEMENT_HEADER = StructLayout(
    {
        "version": 4,
        "kind": 2,
        "spare_0": 5,
        "missing": 1,  # The sender may have missed entries, and asks for all of them again.
        "resending": 1,  # The sender has seen `missing`, and is starting to send all entries.
        "restarted": 1,  # The sender's link has just come up, so it holds no entries at all.
        "spare_1": 2,
        "number": 8,  # The same count as in a data packet.
        "pace": 6,  # The sender can take an advertisement every `PACE_CYCLES` times this.
        "spare_2": 2,
        "loss": 16,  # The share of the receiver's packets that did not arrive, in 65,536ths.
        "spare_3": 16,
    }
)
ENTRY = StructLayout(
    {
        "address": 24,  # Of the destination.
        "sequence": 7,  # The destination's sequence number, as in Babel (RFC 8966).
        "request": 1,  # The sender needs a newer sequence number than this one.
        "via_you": 1,  # The sender routes some of this destination's traffic through the receiver.
        "distance": 18,  # Ticks to the destination in an idle network, or `UNREACHABLE`.
        "surcharge": 13,  # How much more than that the sender's traffic costs, on average.
    }
)

NUMBER_BITS = DATA_HEADER["number"].width
STREAM_BITS = DATA_HEADER["stream"].width
MAX_HOPS = 2 ** DATA_HEADER["hops"].width - 1
MAX_ADDRESS_BITS = ENTRY["address"].width
SEQUENCE_BITS = ENTRY["sequence"].width
DISTANCE_BITS = ENTRY["distance"].width
SURCHARGE_BITS = ENTRY["surcharge"].width
LOSS_BITS = ADVERTISEMENT_HEADER["loss"].width
UNREACHABLE = 2**DISTANCE_BITS - 1
