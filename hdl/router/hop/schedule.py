"""How many cycles each part of hop forwarding takes."""

from typing import TYPE_CHECKING

from amaranth.utils import ceil_log2

from .packet import HEAD_BEATS

if TYPE_CHECKING:
    from ..parameters import RouterParameters

DIRECTORY_LATENCY = 7
"""From a query to its answer. The stream hash takes as long."""
ENTRY_TURN_BITS = 5
"""One cycle in 2^this is kept from data lookups, so that short packets cannot stop all routing."""
_LINK_REGISTERS, _LOCAL_REGISTERS, _SUMMARY_REGISTERS = 5, 7, 7
"""The cycles that a link's input, a local input and the reporter add to what they wait for."""
_PASS_PADDING = 2
"""A pass ends with an idle cycle and the visit for the router's own address."""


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

        self.timing = {
            # From a beat on a link's input to that beat at the switch.
            "link_to_switch": self.link_delay + _LINK_REGISTERS,
            # The same from an idle local port, if no other input wants the lookup.
            "local_to_switch": self.verdict + _LOCAL_REGISTERS,
            # The least time from one payload's first beat to the next one's, on a local port.
            "payload_interval": self.verdict + _LOCAL_REGISTERS - 1,
            # A link's packets always get their lookups if they start at least this far apart.
            "packet_interval": max(HEAD_BEATS + 1, self.longest_wait + 1),
            # The least time between two rounds of learning, for different destinations.
            "report_interval": max(
                balancer["report_interval"], balancer["summary_latency"] + _SUMMARY_REGISTERS
            ),
            # The sweep's pass over the destinations, when there are few and when the table is full.
            "shortest_pass": self.visit + _PASS_PADDING,
            "longest_pass": max(self.visit, parameters.destinations) + _PASS_PADDING,
            # No link is used for so long after reset, or after it has gone down.
            "clear_after_reset": self.clearing,
        }
        """The cycle counts that a user sees, by their names in the datasheet."""
