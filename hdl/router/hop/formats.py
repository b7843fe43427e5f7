"""The layouts of what the parts of hop forwarding store, and pass to each other."""

from typing import TYPE_CHECKING

from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.utils import ceil_log2

from ...balancer.rules import COST_BITS
from .packet import (
    ADVERTISEMENT_HEADER,
    DISTANCE_BITS,
    ENTRY,
    SEQUENCE_BITS,
    STREAM_BITS,
    SURCHARGE_BITS,
)
from .rules import FORGET_PERIODS, MAX_DELAY

if TYPE_CHECKING:
    from ..parameters import RouterParameters

FIFO_WORDS = 16
"""The depth of the small FIFOs, which is that of an FPGA's LUT RAM."""
_FEWEST_ROW_BITS = 6


class Formats:
    """The widths and layouts that follow from a router's parameters.

    A destination's *slot* is its row in the router's tables, and its number in the balancer. A
    *mask* has a bit for each link.
    """

    def __init__(self, parameters: "RouterParameters") -> None:
        mask, address = parameters.ports, parameters.address_bits
        self.slot_bits = slot = max(1, ceil_log2(parameters.destinations))
        self.row_bits = max(_FEWEST_ROW_BITS, slot + 1)
        """Each of the directory's hash tables has 2^this rows, so it is at most half full."""
        self.link_bits = link = max(1, ceil_log2(parameters.ports))

        self.request = StructLayout(
            {
                "destination": address,
                "source": address,
                "stream": STREAM_BITS,
                "expired": 1,  # The packet may cross no more links.
                "no_detours": 1,  # It must keep to feasible links.
                "no_straying": 1,  # It must be dropped if its base link is not feasible.
                "may_wait": 1,  # Its sender can hold it, and ask again, if there is no route.
            }
        )
        """What an input asks about a data packet."""
        self.verdict = StructLayout(
            {"port": parameters.switch.port_bits, "detour": 1, "drop": 1, "wait": 1}
        )
        """The answer: the switch's output, and whether taking it counts as a detour."""
        self.query = StructLayout({"valid": 1, "address": address, "removes": 1})
        """An operation on the directory. It is all zeros in an idle cycle."""
        self.answer = StructLayout(
            {"own": 1, "found": 1, "created": 1, "removed": 1, "refused": 1, "slot": slot}
        )
        """The directory's answer. `found` includes `created`, and `refused` means no room."""

        said = {name: field.width for name, field in ENTRY if name != "address"}
        self.entry = StructLayout({"address": address} | said)
        """An entry of an advertisement, with no more bits of address than this router has."""
        self.heard = StructLayout(said | {"spoken": 1})
        """A neighbour's last entry for a destination. Unless `spoken`, it has sent none."""
        flags = ("missing", "resending", "restarted", "pace", "loss")
        self.link_report = StructLayout({name: ADVERTISEMENT_HEADER[name].width for name in flags})
        """What the header of an advertisement says about the link."""
        self.tenant = StructLayout({"address": address, "listed": 1})
        """The destination that has a slot. Unless it is `listed` in the directory, none has."""
        self.entry_write = StructLayout(
            {"slot": slot, "links": mask, "spoken": mask, "heard": self.heard}
            | {"changes_tenant": 1, "tenant": self.tenant}
        )
        """A write to a slot of the neighbours' table, in the columns of `links`."""

        self.distances = ArrayLayout(MAX_DELAY.bit_length(), mask)
        self.prices = ArrayLayout(SURCHARGE_BITS, mask)
        self.costs = ArrayLayout(COST_BITS, mask)
        self.route = StructLayout(
            {
                "distance": DISTANCE_BITS,
                "least_distance": DISTANCE_BITS,
                "sequence": SEQUENCE_BITS,
                "request": 1,
                "age": FORGET_PERIODS.bit_length(),
                "base_port": link,
            }
        )
        """A destination's base route. `sim.router.hop.routes` explains the fields."""
        self.forwarding = StructLayout(
            {"open": 1, "balanced": 1, "base_port": link, "allowed": mask, "feasible": mask}
        )
        """All that a data packet needs to know of its destination."""
        self.forwarding_write = StructLayout({"enable": 1, "slot": slot, "word": self.forwarding})
        self.split = StructLayout(
            {
                "balanced": 1,
                "used": mask,
                "surcharge": SURCHARGE_BITS,
                "edition": 1,  # Flips whenever the surcharge is replaced.
                "unsettled": 1,
                "checksum": COST_BITS,
            }
        )
        """What the balancer's last round did for a destination."""
        self.reporting = StructLayout({"shortest": mask, "restart": 1, "reported": 1})
        """What decides a destination's next report. `reported` refers to the present round."""
        self.pending = StructLayout({"routine": mask, "urgent": mask, "used": mask, "edition": 1})
        """The links that are owed a destination's entry, and its split when that was noted."""
        self.row = StructLayout(
            {"route": self.route, "reporting": self.reporting, "pending": self.pending}
        )
        """What the sweep keeps from one visit to a destination until the next."""
        self.seen = StructLayout(
            {"known": 1, "ends": 1, "slot": slot, "address": address}
            | {"route": self.route, "forwarding": self.forwarding, "split": self.split}
        )
        """The results of a visit to a `known` destination, or else whether a pass `ends`."""
