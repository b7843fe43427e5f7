"""The widths and layouts of what the balancer takes, stores and gives."""

from typing import TYPE_CHECKING

from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.utils import ceil_log2, exact_log2

from .rules import BUCKETS, COST_BITS

if TYPE_CHECKING:
    from .parameters import BalancerParameters

BUCKET_BITS = exact_log2(BUCKETS)
STREAM_BITS = 16

FLOWLET_BANKS = 4
"""The flowlet table is this many RAMs, which are all cleared at once after a reset."""
STAMP_BITS = 15
"""Width of a flowlet's timestamp, in ticks. With four ports, an entry then fills 18 bits of RAM."""
_GAP_TICK_BITS = 6
"""A tick is the power of two of cycles that makes the gap 32 to 63 ticks long."""
_GAP_HEADROOM_BITS = 6
"""The gap's register can hold a gap about 2^this times longer than the one that was generated."""


def even_buckets(ports: int) -> list[int]:
    """Return the port of each bucket of a destination that has had no report."""
    return [bucket % ports for bucket in range(BUCKETS)]


class Formats:
    """The widths and layouts that follow from the parameters."""

    def __init__(self, parameters: "BalancerParameters") -> None:
        ports, tag = parameters.ports, parameters.tag_bits
        self.port_bits = port = parameters.processor.formats.port_bits
        self.destination_bits = destination = exact_log2(parameters.destinations)

        self.costs = ArrayLayout(COST_BITS, ports)
        self.lookup = StructLayout({"destination": destination, "stream": STREAM_BITS, "tag": tag})
        self.route = StructLayout({"port": port, "tag": tag, "none": 1})
        self.report = StructLayout({"destination": destination, "cost": self.costs, "restart": 1})
        self.summary = StructLayout(
            {"destination": destination, "cost": COST_BITS, "used": ports, "unsettled": 1}
        )

        used = {"used": ports} if parameters.flowlets else {}
        self.group = StructLayout({"reported": 1, "usable": ports, **used})
        """What a lookup needs to know about its destination, apart from the buckets."""
        self.bucket_write = StructLayout({"enable": 1, "bucket": BUCKET_BITS, "port": port})
        self.table_write = StructLayout(
            {
                "destination": destination,
                "buckets": self.bucket_write,
                "group_enable": 1,
                "group": self.group,
                "clearing": 1,
            }
        )
        """What the learner tells the lookup tables in one cycle."""
        self.split = StructLayout({"port": port, "allowed": ports, **used})
        """A bucket's port, and the ports that are both usable and up."""
        self.choice = StructLayout({"port": port, "none": 1, "diverted": 1, "new_flowlet": 1})
        if parameters.flowlets:
            self._plan_flowlets(parameters)

    def _plan_flowlets(self, parameters: "BalancerParameters") -> None:
        self.depths = ArrayLayout(parameters.depth_bits, parameters.ports)
        self.flowlet_bits = exact_log2(parameters.flowlets) - self.destination_bits
        """How many low bits of a stream's hash pick its entry among those of its destination."""
        self.tick_shift = parameters.gap_cycles.bit_length() - _GAP_TICK_BITS
        self.gap_bits = parameters.gap_cycles.bit_length() + _GAP_HEADROOM_BITS
        self.leak_shift = ceil_log2(parameters.ports) + 2
        """Each lookup takes 1 / 2^this off every surplus, which so recalls four lookups a port."""
