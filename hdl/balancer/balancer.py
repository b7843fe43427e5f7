"""The load balancer, put together."""

from typing import Any, ClassVar

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..streams import Stream, stream_of
from .learner import Learner
from .parameters import BalancerParameters
from .selector import PortSelector


class Balancer(wiring.Component):
    """Picks a port for each packet, and learns from reports of cost how to split the traffic.

    Each lookup gets one route, in order, `lookup_latency` cycles after it is accepted, or as soon
    as the routes before it have left. `lookup_ready` stays high while `route_ready` does.

    Each report gets one summary, `summary_latency` cycles after it is accepted. The next report is
    accepted once that summary has been taken, and no sooner than `report_interval` cycles after
    the last. Reset forgets everything, and `report_ready` then stays low for `clear_after_reset`
    cycles.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = {}

    link_up: Signal
    lookup: Stream
    route: Stream
    report: Stream
    summary: Stream

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "link_up": In(parameters.ports),
                "lookup": In(stream_of(formats.lookup)),
                "route": Out(stream_of(formats.route)),
                "report": In(stream_of(formats.report)),
                "summary": Out(stream_of(formats.summary)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.selector = selector = PortSelector(self.parameters)
        m.submodules.learner = learner = Learner(self.parameters)
        wiring.connect(m, wiring.flipped(self.lookup), selector.lookup)
        wiring.connect(m, selector.route, wiring.flipped(self.route))
        wiring.connect(m, wiring.flipped(self.report), learner.report)
        wiring.connect(m, learner.summary, wiring.flipped(self.summary))
        m.d.comb += [
            selector.link_up.eq(self.link_up),
            selector.clearing.eq(learner.clearing),
            selector.bucket_write.eq(learner.bucket_write),
            selector.group_write.eq(learner.group_write),
        ]
        return m
