"""Brings the next smart packet or acknowledgment before the system controller."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import one_hot, select_one
from ...pipeline import delay_flag, register
from ...streams import stream_of
from ...wta.choosing import after, choose_from_either, lowest
from ..control_queue import WORD
from ..packet import ADDRESSES, HEADER, HOP, MAP_START
from ..parameters import RouterParameters
from ..status import links_to, status_layout


class PacketLoader(wiring.Component):
    """Takes the `queues` in turn; the last is the local one. It copies a packet's map out through
    `write`, notes what routing needs on the way, pulses `loaded`, and holds still until `release`.
    """

    queues: Any
    status: Any
    release: Signal
    write: Signal
    index: Signal
    hop: Any
    loaded: Signal
    source: Signal
    header: Any
    ends: Any
    visited: Signal
    first_visit: Signal
    behind: Any
    ahead: Signal
    direct: Signal
    arrived: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, links = parameters, parameters.ports
        super().__init__(
            {
                "queues": In(stream_of(WORD)).array(links + 1),
                "status": In(status_layout(parameters)),
                "release": In(1),
                "write": Out(1),
                "index": Out(range(parameters.map_words + 1)),
                "hop": Out(HOP),
                "loaded": Out(1),
                "source": Out(range(links + 1)),
                "header": Out(HEADER),
                "ends": Out(ADDRESSES),
                "visited": Out(links),  # The links to routers on the map.
                "first_visit": Out(range(parameters.map_words)),  # This router's first place on it.
                "behind": Out(HOP),
                "ahead": Out(links),  # The link to the next hop on the map.
                "direct": Out(links),  # The link to the destination.
                "arrived": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        count, width = len(self.queues), self.parameters.address_bits
        waiting = Cat(queue.valid for queue in self.queues)
        reading, occupied = Signal(count), Signal()
        choice, _ = choose_from_either(m, waiting & after(self.source, count), waiting, "turn")
        with m.If(~occupied & choice.found):
            m.d.sync += [
                occupied.eq(1),
                self.source.eq(choice.number),
                reading.eq(one_hot(choice.number, count)),
            ]
        with m.If(self.release):
            m.d.sync += occupied.eq(0)
        with m.If((reading & waiting & Cat(queue.payload.last for queue in self.queues)).any()):
            m.d.sync += reading.eq(0)
        m.d.comb += Cat(queue.ready for queue in self.queues).eq(reading)
        valid = delay_flag(m, (reading & waiting).any(), 1, "valid")
        word = register(m, WORD(select_one(reading, [Cat(q.payload) for q in self.queues])), "word")

        head, found_self = Signal(MAP_START, init=1), Signal()
        address, status, position = HOP(word.bits).address, self.status, self.header.position
        links = links_to(status, address[:width])
        m.d.comb += [self.write.eq(valid & ~head.any()), self.hop.eq(word.bits)]
        m.d.sync += self.loaded.eq(valid & word.last)
        with m.If(valid):
            m.d.sync += head.eq(Mux(word.last, 1, head << 1))
        with m.If(valid & head[0]):
            m.d.sync += [self.header.eq(word.bits), self.index.eq(0), found_self.eq(0)]
            m.d.sync += [self.visited.eq(0), self.ahead.eq(0)]
        with m.If(valid & head[1]):
            destination = ADDRESSES(word.bits).destination[:width]
            m.d.sync += [
                self.ends.eq(word.bits),
                self.direct.eq(lowest(links_to(status, destination))),
                self.arrived.eq(destination == status.address),
            ]
        with m.If(self.write):
            m.d.sync += [self.index.eq(self.index + 1), self.visited.eq(self.visited | links)]
            with m.If(~found_self):
                m.d.sync += [
                    found_self.eq(address == status.address),
                    self.first_visit.eq(self.index),
                ]
            with m.If(self.index < position):
                m.d.sync += self.behind.eq(word.bits)
            with m.If(self.index == position + 1):
                m.d.sync += self.ahead.eq(lowest(links))
        return m
