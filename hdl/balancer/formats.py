"""The widths and layouts of what the balancer takes, stores and gives."""

from typing import TYPE_CHECKING

from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.utils import ceil_log2

if TYPE_CHECKING:
    from .parameters import BalancerParameters

BUCKET_BITS = 5
BUCKETS = 1 << BUCKET_BITS
STREAM_BITS = 16
COST_BITS = 16
UNUSABLE = (1 << COST_BITS) - 1
"""The cost of a port that does not lead to the destination."""


class Formats:
    """The widths and layouts that follow from the parameters."""

    def __init__(self, parameters: "BalancerParameters") -> None:
        ports, tag = parameters.ports, parameters.tag_bits
        self.port_bits = port = parameters.processor.formats.port_bits
        self.destination_bits = destination = ceil_log2(parameters.destinations)

        self.lookup = StructLayout({"destination": destination, "stream": STREAM_BITS, "tag": tag})
        self.route = StructLayout({"port": port, "tag": tag, "none": 1})
        self.report = StructLayout(
            {"destination": destination, "cost": ArrayLayout(COST_BITS, ports), "restart": 1}
        )
        self.summary = StructLayout(
            {"destination": destination, "cost": COST_BITS, "used": ports, "unsettled": 1}
        )
        self.group = StructLayout({"usable": ports, "reported": 1})
        """What is stored for each destination beside its buckets."""
        self.bucket_write = StructLayout(
            {"enable": 1, "destination": destination, "bucket": BUCKET_BITS, "port": port}
        )
        self.group_write = StructLayout(
            {"enable": 1, "destination": destination, "group": self.group}
        )
