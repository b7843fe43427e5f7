"""The lookup pipeline: from a destination and a stream's hash to a port."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..counters import occupancy
from ..pipeline import delay, delay_flag, named
from ..spp.pick import UniformPick
from ..streams import Stream, send_results, stream_of
from .flowlets import FlowletTable
from .formats import BUCKET_BITS
from .parameters import BalancerParameters
from .placement import Placement
from .placement_rules import PHASE_BITS, PHASE_STEP
from .schedule import TABLE_LATENCY
from .tables import SplitTable


class PortSelector(wiring.Component):
    """Answers each `lookup` with a `route`, `lookup_latency` cycles later unless routes stall.

    A lookup never stops on its way, so it sees `link_up`, `queue_depth` and the tables as they were
    when it was accepted. `write` comes from the learner. `decided` is high, with the lookup's
    `choice`, a cycle before its route can leave. `queue_depth` and `gap_cycles` exist only with
    flowlets.
    """

    link_up: Signal
    queue_depth: data.View
    gap_cycles: Signal
    lookup: Stream
    route: Stream
    write: data.View
    decided: Signal
    choice: data.View

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        members = {
            "link_up": In(parameters.ports),
            "lookup": In(stream_of(formats.lookup)),
            "route": Out(stream_of(formats.route)),
            "write": In(formats.table_write),
            "decided": Out(1),
            "choice": Out(formats.choice),
        }
        if parameters.flowlets:
            members |= {"queue_depth": In(formats.depths), "gap_cycles": In(formats.gap_bits)}
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, lookup = self.parameters, self.lookup.payload
        schedule = parameters.schedule

        accepted = named(m, self.lookup.valid & self.lookup.ready, "accepted")
        answered = self.route.valid & self.route.ready
        full = occupancy(m, schedule.lookup_room, accepted, answered, "unanswered")[-1]

        m.submodules.table = table = SplitTable(parameters)
        m.d.comb += [
            table.destination.eq(lookup.destination),
            table.link_up.eq(self.link_up),
            table.write.eq(self.write),
        ]
        if parameters.flowlets:
            full |= self._choose_by_flowlet(m, table, accepted)
        else:
            self._choose_by_hash(m, table)

        route: Any = Signal(parameters.formats.route)
        m.d.comb += [
            self.lookup.ready.eq(~full),
            self.decided.eq(delay_flag(m, accepted, schedule.lookup_latency - 1, "valid")),
            route.port.eq(self.choice.port),
            route.tag.eq(delay(m, lookup.tag, schedule.lookup_latency - 1, "tag")),
            route.none.eq(self.choice.none),
        ]
        send_results(m, self.route, self.decided, route, schedule.lookup_room)
        return m

    def _choose_by_hash(self, m: Module, table: SplitTable) -> None:
        """Take the port of the stream's bucket, or else the allowed port that its hash picks."""
        stream, split = self.lookup.payload.stream, table.split
        m.submodules.pick = pick = UniformPick(self.parameters.processor)
        m.d.comb += [
            table.bucket.eq(stream[:BUCKET_BITS]),
            pick.allowed.eq(split.allowed),
            pick.draw.eq(delay(m, stream[-len(pick.draw) :], TABLE_LATENCY, "draw")),
        ]
        picking = self.parameters.schedule.choose - 1
        stays = delay(m, split.allowed.bit_select(split.port, 1), picking, "stays")
        routable = delay(m, split.allowed.any(), picking, "routable")
        m.d.sync += [
            self.choice.port.eq(Mux(stays, delay(m, split.port, picking, "port"), pick.port)),
            self.choice.none.eq(~routable),
            self.choice.diverted.eq(routable & ~stays),
        ]

    def _choose_by_flowlet(self, m: Module, table: SplitTable, accepted: Value) -> Value:
        """Take the port of the stream's flowlet, or else place a new one.

        Returns the flag that holds lookups off while the flowlet table is cleared.
        """
        parameters, lookup = self.parameters, self.lookup.payload
        m.submodules.placement = placement = Placement(parameters)
        m.submodules.flowlets = flowlets = FlowletTable(parameters)

        # The flowlet table keeps streams in order, so the bucket can be a fair sample of the split.
        phase = Signal(PHASE_BITS)
        with m.If(accepted):
            m.d.sync += phase.eq(phase + PHASE_STEP)

        # Each destination has entries of its own, since it may not share another's usable ports.
        index = Cat(lookup.stream[: parameters.formats.flowlet_bits], lookup.destination)
        place, lead = parameters.schedule.place, parameters.schedule.flowlet_lead
        m.d.comb += [
            table.bucket.eq(phase[-BUCKET_BITS:]),
            placement.split.eq(table.split),
            placement.queue_depth.eq(delay(m, self.queue_depth, TABLE_LATENCY, "depth")),
            placement.decided.eq(self.decided),
            placement.choice.eq(flowlets.choice),
            flowlets.gap_cycles.eq(self.gap_cycles),
            flowlets.valid.eq(delay_flag(m, accepted, lead, "flowlet_valid")),
            flowlets.index.eq(delay(m, index, lead, "index")),
            flowlets.allowed.eq(delay(m, table.split.allowed, place, "allowed")),
            flowlets.offered.eq(placement.port),
            self.choice.eq(flowlets.choice),
        ]
        return flowlets.clearing
