"""The load balancer, put together."""

from typing import Any, ClassVar

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..counters import count_events
from ..registers import RegisterFile
from ..registers.bus import BUS_NOTES, bus_members
from ..streams import Stream, stream_of
from .learner import Learner
from .parameters import BalancerParameters
from .registers import COUNTER_NOTES, counter_notes
from .selector import PortSelector


class Balancer(wiring.Component):
    """Picks a port for each packet, and learns from reports of cost how to split the traffic.

    Each lookup gets one route, in order, `lookup_latency` cycles after it is accepted, or as soon
    as the routes before it have left. It sees `link_up` and `queue_depth` as they were in the cycle
    of acceptance. Learning never stalls a lookup. With flowlets, a stream changes its port only
    after it has been idle for the gap, or when that port is down or no longer usable.

    Each report gets one summary, `summary_latency` cycles after it is accepted, and lookups see its
    whole effect by then. The next report is accepted once that summary has been taken, and no
    sooner than `report_interval` cycles after the last. Two reports in a row for one destination
    are learned from at least `same_destination_interval` cycles apart, which may delay the second.

    Reset forgets everything. `lookup_ready` then rises after `lookups_after_reset` cycles, and
    `report_ready` after `clear_after_reset` cycles.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = {
        "link_up": "Bit i is high while port i can send.",
        "queue_depth": "Packets waiting at each port, with port 0 in the low bits, or else all 0.",
        "lookup_valid": "A lookup is offered.",
        "lookup_ready": "Low while routes pile up, and while the flowlet table is cleared.",
        "lookup_destination": "The number of the destination, or ECMP group.",
        "lookup_stream": "A hash of whatever must stay in order, such as the packet's 5-tuple.",
        "lookup_tag": "Any value, which comes back with the route.",
        "route_valid": "A route is offered, in the order of the lookups.",
        "route_ready": "The route is taken.",
        "route_port": "The port to send on; 0 if `route_none` is high.",
        "route_tag": "The lookup's tag.",
        "route_none": "No port that leads to the destination is up.",
        "report_valid": "A report is offered.",
        "report_ready": "Low during a round of learning, and until its summary has been taken.",
        "report_destination": "The destination that the costs are for.",
        "report_cost": "16 bits for each port, with port 0 in the low bits. Lower is better, 8 is "
        "about one packet's time, and all ones means that the port does not lead there.",
        "report_restart": "Spreads all the buckets afresh over the least costly ports.",
        "summary_valid": "The summary of a report is offered.",
        "summary_ready": "The summary is taken. Tie it high if summaries are not needed.",
        "summary_destination": "The report's destination.",
        "summary_cost": "The mean cost of the buckets; all ones if no port is usable.",
        "summary_used": "Bit i is high if a bucket names port i.",
        "summary_unsettled": "A bucket was on a clearly more costly port, and so may yet move.",
        **COUNTER_NOTES,
        **BUS_NOTES,
    }

    link_up: Signal
    queue_depth: data.View
    lookup: Stream
    route: Stream
    report: Stream
    summary: Stream
    unroutable_lookups: Signal
    diverted_lookups: Signal
    new_flowlets: Signal
    reports: Signal
    bucket_moves: Signal

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        self._file = RegisterFile(parameters.register_map) if parameters.registers else None
        super().__init__(
            {
                "link_up": In(parameters.ports),
                **({"queue_depth": In(formats.depths)} if parameters.flowlets else {}),
                "lookup": In(stream_of(formats.lookup)),
                "route": Out(stream_of(formats.route)),
                "report": In(stream_of(formats.report)),
                "summary": Out(stream_of(formats.summary)),
                **{name: Out(parameters.counter_bits) for name in counter_notes(parameters)},
                **(bus_members(parameters.register_map) if parameters.registers else {}),
            }
        )
        self.selector = PortSelector(parameters)
        self.learner = Learner(parameters, self._file)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.selector = selector = self.selector
        m.submodules.learner = learner = self.learner
        wiring.connect(m, wiring.flipped(self.lookup), selector.lookup)
        wiring.connect(m, selector.route, wiring.flipped(self.route))
        wiring.connect(m, wiring.flipped(self.report), learner.report)
        wiring.connect(m, learner.summary, wiring.flipped(self.summary))
        m.d.comb += [selector.link_up.eq(self.link_up), selector.write.eq(learner.write)]

        decided, choice = selector.decided, selector.choice
        self._count(m, self.unroutable_lookups, decided & choice.none)
        self._count(m, self.diverted_lookups, decided & choice.diverted)
        self._count(m, self.reports, learner.learned)
        self._count(m, self.bucket_moves, learner.moved)
        if self.parameters.flowlets:
            self._count(m, self.new_flowlets, decided & choice.new_flowlet)
            m.d.comb += [
                selector.queue_depth.eq(self.queue_depth),
                selector.gap_cycles.eq(self.parameters.gap_cycles),
            ]
        if self._file is not None:
            self._connect_registers(m, self._file)
        return m

    def _count(self, m: Module, count: Signal, event: Value) -> None:
        clear = None if self._file is None else self._file.pulse["clear_counters"]
        count_events(m, count, event, clear)

    def _connect_registers(self, m: Module, file: RegisterFile) -> None:
        """Serve the bus. The settings here take the place of the fixed values above."""
        selector = self.selector
        file.serve(m, self)
        alive = (self.link_up | file["force_up"]) & ~file["force_down"]
        m.d.comb += selector.link_up.eq(alive)
        m.d.sync += file["links_alive"].eq(alive)
        if self.parameters.flowlets:
            m.d.comb += selector.gap_cycles.eq(file["gap_cycles"])
        m.d.comb += [file[name].eq(getattr(self, name)) for name in counter_notes(self.parameters)]
        routed = selector.decided & ~selector.choice.none
        for port, count in enumerate(file["routes"]):
            self._count(m, count, routed & (selector.choice.port == port))
