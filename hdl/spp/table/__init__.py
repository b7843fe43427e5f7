"""The dual-port weight table.

Each port has its own copy of the keys, so neither ever waits for the other. The learning port's
*directory* finds or allots a slot for each reward. The lookup port's *route table* is told of
the key and its new ranking together, when learning ends, in the same order. An eviction
therefore takes effect for lookups on the very cycle of the reward that caused it.
"""

from .cam import CamDirectory, CamRouteTable
from .hashed import HashedDirectory, HashedRouteTable
from .ram import EntryRam

__all__ = ["CamDirectory", "CamRouteTable", "EntryRam", "HashedDirectory", "HashedRouteTable"]
