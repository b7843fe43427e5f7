"""How many cycles each part of hop forwarding takes."""

from typing import TYPE_CHECKING

from amaranth.utils import ceil_log2

if TYPE_CHECKING:
    from ..parameters import RouterParameters

DIRECTORY_LATENCY = 7
"""From a query to its answer. The stream hash takes as long."""
ENTRY_TURN_BITS = 5
"""One cycle in 2^this is kept from data lookups, so that short packets cannot stop all routing."""


class Schedule:
    """Latencies, in cycles, by which the RTL lines up its pipelines."""

    def __init__(self, parameters: "RouterParameters") -> None:
        inputs, balancer = parameters.switch_ports, parameters.balancer.timing
        self.balance = balancer["lookup_latency"]
        self.verdict = DIRECTORY_LATENCY + self.balance + 2
        """From the cycle in which a request is taken to its verdict."""
        self.longest_wait = inputs + -(-inputs // (2**ENTRY_TURN_BITS - 1))
        """From a request to the cycle in which it is taken, if all other inputs go first."""
        self.link_delay = self.longest_wait + self.verdict + 2
        """From a packet's request until its verdict is sure to be ready for its header."""

        levels = ceil_log2(parameters.ports)
        self.read = 2
        self.choose = 2 + levels + 2
        self.price = 3 + levels
        self.report = self.announce = 2
        self.visit = self.read + self.choose + self.price + self.report
        """From the sweep's read of a slot to its write. A pass takes longer than this."""
        self.entry_write = DIRECTORY_LATENCY + 1
        """From taking an entry out of its FIFO to writing it into the neighbours' table."""
        self.clearing = 2**parameters.formats.row_bits
        """The time for which the tables are cleared after reset, or a fallen link's column is."""
