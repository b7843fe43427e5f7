"""The lookup pipeline: from a destination and a stream hash to a port."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import look_up
from ..counters import occupancy
from ..pipeline import delay, delay_flag, named, register, stage
from ..ram import Ram
from ..spp.pick import UniformPick
from ..streams import Stream, send_results, stream_of
from .formats import BUCKET_BITS, BUCKETS
from .parameters import BalancerParameters
from .schedule import TABLE_LATENCY


class PortSelector(wiring.Component):
    """Answers each lookup with its bucket's port, or with another if that one cannot be used."""

    link_up: Signal
    lookup: Stream
    route: Stream
    clearing: Signal
    bucket_write: data.View
    group_write: data.View

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "link_up": In(parameters.ports),
                "lookup": In(stream_of(formats.lookup)),
                "route": Out(stream_of(formats.route)),
                "clearing": In(1),
                "bucket_write": In(formats.bucket_write),
                "group_write": In(formats.group_write),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        formats, schedule = parameters.formats, parameters.schedule
        lookup = self.lookup.payload

        accepted = named(m, self.lookup.valid & self.lookup.ready, "accepted")
        answered = self.route.valid & self.route.ready
        unanswered = occupancy(m, schedule.lookup_room, accepted, answered, "unanswered")
        m.d.comb += self.lookup.ready.eq(~unanswered[-1])

        asked = stage(
            m, "asked", destination=lookup.destination, bucket=lookup.stream[:BUCKET_BITS]
        )
        write, group_write = self.bucket_write, self.group_write
        stored = _read_table(
            m,
            Cat(asked.bucket, asked.destination),
            Cat(write.bucket, write.destination),
            write.port,
            write.enable,
            "buckets",
        )
        group = formats.group(
            _read_table(
                m,
                asked.destination,
                group_write.destination,
                group_write.group.as_value(),
                group_write.enable,
                "groups",
            )
        )
        reported = group.reported & ~delay(m, self.clearing, TABLE_LATENCY, "clearing")
        even = look_up([bucket % parameters.ports for bucket in range(BUCKETS)], asked.bucket)
        up = delay(m, self.link_up, TABLE_LATENCY, "link_up")
        found = stage(
            m,
            "found",
            allowed=Mux(reported, up & group.usable, up),
            port=Mux(reported, stored, delay(m, even, TABLE_LATENCY - 1, "even")),
        )

        m.submodules.pick = pick = UniformPick(parameters.processor)
        draw = delay(m, lookup.stream[-len(pick.draw) :], schedule.allowed, "draw")
        m.d.comb += [pick.allowed.eq(found.allowed), pick.draw.eq(draw)]
        wait = schedule.choose - schedule.allowed
        keep = delay(m, found.allowed.bit_select(found.port, 1), wait, "keep")
        port = Mux(keep, delay(m, found.port, wait, "port"), pick.port)

        route: Any = Signal(formats.route)
        m.d.comb += [
            route.port.eq(register(m, port, "chosen")),
            route.tag.eq(delay(m, lookup.tag, schedule.choose + 1, "tag")),
            route.none.eq(delay(m, found.allowed == 0, wait + 1, "none")),
        ]
        valid = delay_flag(m, accepted, schedule.choose + 1, "valid")
        send_results(m, self.route, valid, route, schedule.lookup_room)
        return m


def _read_table(
    m: Module, address: Value, write_address: Value, word: Value, write: Value, name: str
) -> Value:
    """Return the word at `address` two cycles later, counting a write in the same cycle."""
    ram = Ram(m, len(word), 1 << len(address), name)
    ram.write(write_address, word, write)
    read = stage(m, f"{name}_read", clash=write & (address == write_address), word=word)
    late = stage(m, f"{name}_late", clash=read.clash, word=read.word, stored=ram.read(address))
    return Mux(late.clash, late.word, late.stored)
