"""The lookups' own copy of every destination's buckets and usable ports."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import look_up
from ..pipeline import delay, read_through, stage
from .formats import BUCKET_BITS, even_buckets
from .parameters import BalancerParameters
from .schedule import TABLE_LATENCY


class SplitTable(wiring.Component):
    """Finds the port of a destination's bucket, and the ports that the destination may use.

    `split` follows `destination`, `bucket` and `link_up` by `TABLE_LATENCY` cycles. The learner
    keeps the table up to date through `write`, which never delays a read. A destination that has
    had no report has its buckets spread evenly over all the ports.
    """

    destination: Signal
    bucket: Signal
    link_up: Signal
    write: data.View
    split: data.View

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "destination": In(formats.destination_bits),
                "bucket": In(BUCKET_BITS),
                "link_up": In(parameters.ports),
                "write": In(formats.table_write),
                "split": Out(formats.split),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, write = self.parameters, self.write
        asked = stage(m, "asked", destination=self.destination, bucket=self.bucket)
        stored = read_through(
            m,
            Cat(asked.bucket, asked.destination),
            Cat(write.buckets.bucket, write.destination),
            write.buckets.port,
            write.buckets.enable,
            "buckets",
        )
        group = read_through(
            m, asked.destination, write.destination, write.group, write.group_enable, "groups"
        )

        # Until the groups have been cleared after a reset, they still hold what was there before.
        reported = group.reported & ~delay(m, write.clearing, TABLE_LATENCY - 1, "clearing")
        even = look_up(even_buckets(parameters.ports), asked.bucket)
        up = delay(m, self.link_up, TABLE_LATENCY - 1, "link_up")
        m.d.sync += [
            self.split.port.eq(Mux(reported, stored, delay(m, even, TABLE_LATENCY - 2, "even"))),
            self.split.allowed.eq(Mux(reported, up & group.usable, up)),
        ]
        if parameters.flowlets:
            m.d.sync += self.split.used.eq(Mux(reported, group.used, -1))
        return m
