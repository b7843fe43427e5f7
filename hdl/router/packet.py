"""The packet format, for the RTL and for Python alike.

A packet is a `HEADER`, an `ADDRESSES`, then `hops` words of `HOP`: its cognitive map. Each is 64
bits, in the low bits of a beat of its own. Only a dumb packet has a payload, which follows.
"""

from enum import IntEnum

from amaranth.lib.data import StructLayout

VERSION = 1
WORD_BITS = 64
MAP_START = 2
NO_ADDRESS = 0


class Kind(IntEnum):
    HELLO = 0
    """Between neighbours, with no map. A reply is `guided`, and returns the `delay` it was sent."""
    SMART = 1
    """Its map is its walk so far, from the source. If `guided`, the whole route is given."""
    DUMB = 2
    """Its map starts with the router that sent it. Each router takes off the first hop."""
    ACK = 3
    """Its map is a smart packet's, backward and without loops. Source and destination swap."""


HEADER = StructLayout(
    {
        "version": 4,
        "kind": 2,
        "guided": 1,
        "qos": 4,
        "slot": 5,  # Which of the source's routes a guided packet measures.
        "hops": 8,
        "position": 8,  # The receiver's place in the map; 1 in a dumb packet.
        "delay": 24,  # In an acknowledgment, summed from the sender to the old destination.
        "loss": 8,
    }
)
ADDRESSES = StructLayout({"source": 32, "destination": 32})
HOP = StructLayout(
    {
        "address": 32,
        "delay": 18,  # Of the queue and the link by which the smart packet first came here.
        "loss": 6,
        "previous": 8,  # The place in the map from which it did.
    }
)
