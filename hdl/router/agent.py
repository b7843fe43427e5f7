"""The source agent: the user gives it a destination and a payload, and it finds the way."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import register
from ..streams import Stream, stream_of
from ..wta.choosing import choose
from .control_queue import WORD, ControlQueue
from .drops import DROPS
from .flow import FLOW, Flow
from .head_writer import HeadWriter
from .link_output import word_as_beat
from .packet import ADDRESSES, HEADER, HOP, NO_ADDRESS, VERSION, Kind
from .parameters import RouterParameters
from .route_store import SLOT_BITS, FlowKeys, Table, slot_layout
from .rules import RETRY_SHIFT, ROUTE_SLOTS
from .status import links_to, status_layout

_FIND_CYCLES, _READ_CYCLES = 2, 2


class SourceAgent(wiring.Component):
    """Serves one acknowledgment or one payload at a time, acknowledgments first.

    A payload with no route is left waiting on its stream, and tried again and again.
    """

    payloads: Stream
    acks: Stream
    status: Any
    data: Stream
    smart: Stream
    drops: Any
    overflow: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "payloads": In(stream_of(parameters.local_layout("tdest"))),
                "acks": In(stream_of(WORD)),
                "status": In(status_layout(parameters)),
                "data": Out(stream_of(parameters.switch.input_layout)),
                "smart": Out(stream_of(WORD)),
                "drops": Out(DROPS),
                "overflow": Out(parameters.ports + 1),
            }
        )
        key = data.StructLayout({"address": parameters.address_bits, "qos": parameters.qos_bits})
        self._key: Any = Signal(key, name="key")
        self._slot, self._pause = Signal(SLOT_BITS, name="slot"), Signal(2, name="pause")
        self._for_ack = Signal(name="for_ack")
        self._ack: Any = Signal(HEADER, name="ack")
        self._smart_due, self._guided_due = Signal(name="smart_due"), Signal(name="guided_due")
        self._queue = ControlQueue(parameters.control_beats)
        self._head = HeadWriter(parameters)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, head = self.parameters, self._head
        m.submodules.queue, m.submodules.head = self._queue, head
        wiring.connect(m, self._queue.words, wiring.flipped(self.smart))
        self._keys = FlowKeys(m, parameters.destinations, Cat(self._key))
        self._number = Signal.like(self._keys.number, name="number")
        self._index = Signal.like(head.index, name="index")
        self._flow = Flow(m, self.status.now, parameters.timeout_cycles)
        self._flows = Table(m, FLOW, self._number, "flows")
        self._slots = Table(m, slot_layout(parameters), Cat(self._slot, self._number), "slots")
        index = Mux(self._for_ack, self._index, head.index)
        hop = data.StructLayout({"address": parameters.address_bits})
        self._hops = Table(m, hop, Cat(index, self._slot, self._number), "hops")
        self._links = register(m, links_to(self.status, self._slots.word.first), "links")

        m.d.comb += [head.source.eq(self.status.address), head.destination.eq(self._key.address)]
        m.d.comb += [head.hop.eq(self._hops.word.address), self._queue.word.eq(head.word)]
        m.d.comb += [head.header.version.eq(VERSION), head.header.qos.eq(self._key.qos)]
        m.d.sync += [self.drops.eq(0), self.overflow.eq(0)]
        self._ready = Signal(init=1, name="ready")
        m.d.sync += [
            self._pause.eq(self._pause - self._pause.any()),
            self._ready.eq(~self._pause[1]),
        ]
        self._heading, self._carrying = Signal(name="heading"), Signal(name="carrying")
        self._drive_data(m)
        self._nowhere = register(m, self._for_nobody(), "nowhere")
        m.d.sync += self._keys.claim.eq(0)
        # These count down while the payload at the head of the stream is held.
        timeout = parameters.timeout_cycles
        self._holding = Signal(name="holding")
        self._patience = Signal(range(timeout + 1), name="patience")
        self._retry = Signal(range((timeout >> RETRY_SHIFT) + 1), name="retry")
        m.d.sync += [
            self._patience.eq(Mux(self._holding, self._patience - self._patience.any(), timeout)),
            self._retry.eq(self._retry - self._retry.any()),
        ]
        with m.FSM():
            self._fetch_flow(m)
            self._take_acknowledgment(m)
            self._plan(m)
            self._send_probes(m)
            self._send_data(m)
        return m

    def _then(self, m: Module, state: str, pause: int = 0) -> None:
        """Go to `state`, where `_ready` is low for so many cycles."""
        m.d.sync += [self._pause.eq(pause), self._ready.eq(pause == 0)]
        m.next = state

    def _for_nobody(self) -> Value:
        address, qos = self._key.address, self._key.qos
        unknown_class = qos >= self.parameters.qos_classes
        return (address == NO_ADDRESS) | (address == self.status.address) | unknown_class

    def _drive_data(self, m: Module) -> None:
        """By flags of its own, as decoding the state is too slow for so wide a word."""
        out, beat, head = self.data.payload, self.payloads.payload, self._head
        payload = Cat(beat.tdata, beat.tkeep, beat.tlast)
        word = Mux(self._carrying, payload, word_as_beat(self.parameters, head.word.bits))
        m.d.sync += [
            Cat(out.tdata, out.tkeep, out.tlast).eq(word),
            self.data.valid.eq(self._heading & head.valid | self._carrying & self.payloads.valid),
        ]

    def _fetch_flow(self, m: Module) -> None:
        keys, word, beat = self._keys, self.acks.payload.bits, self.payloads.payload
        with m.State("idle"):
            m.d.comb += self.acks.ready.eq(1)
            m.d.sync += [self._for_ack.eq(self.acks.valid), self._ack.eq(word)]
            m.d.sync += self._key.eq(Cat(beat.tdest, beat.tuser))
            with m.If(self.acks.valid):
                m.next = "addressing"
            with m.Elif(self.payloads.valid):
                self._then(m, "finding", _FIND_CYCLES)
        with m.State("addressing"), m.If(self.acks.valid):
            m.d.comb += self.acks.ready.eq(1)
            m.d.sync += [
                self._key.address.eq(ADDRESSES(word).source),
                self._key.qos.eq(self._ack.qos),
            ]
            self._then(m, "finding", _FIND_CYCLES)
        with m.State("finding"), m.If(self._ready):
            m.d.sync += self._number.eq(keys.number)
            with m.If(keys.found):
                self._then(m, "reading", _READ_CYCLES)
            with m.Elif(self._for_ack):
                m.next = "skipping"
            with m.Elif(self._nowhere):
                m.d.sync += self.drops.malformed.eq(1)
                m.next = "discarding"
            with m.Else():
                m.d.sync += keys.claim.eq(1)
                self._flow.start()
                self._then(m, "planning", 1)
        with m.State("reading"), m.If(self._ready):
            m.d.sync += [self._flow.record.eq(self._flows.word), self._slot.eq(0)]
            self._flow.begin_survey()
            with m.If(~self._for_ack):
                self._then(m, "planning", 1)
            with m.Elif(self._ack.guided):
                m.d.sync += self._slot.eq(self._ack.slot)
                self._then(m, "refreshing", _READ_CYCLES)
            with m.Else():
                self._then(m, "surveying", _READ_CYCLES)

    def _save_flow(self, m: Module) -> None:
        m.d.comb += self._flows.store(self._flow.record)

    def _take_acknowledgment(self, m: Module) -> None:
        """Its `delay` is the route's cost, and its map runs from the destination back to here."""
        flow, slots, ack, word = self._flow, self._slots, self._ack, self.acks.payload
        similar, address = Signal(), HOP(word.bits).address
        with m.State("refreshing"), m.If(self._ready):
            with m.If(flow.record.guided_out & (flow.record.guided_turn == ack.slot)):
                m.d.comb += [*slots.store(slots.word), slots.new.cost.eq(ack.delay)]
                m.d.sync += flow.record.guided_out.eq(0)
            m.next = "passing"
        with m.State("surveying"):
            m.d.sync += self._slot.eq(self._slot + 1)
            slot = (self._slot - _READ_CYCLES)[:SLOT_BITS]
            with m.If(self._ready):
                flow.survey(slot, slots.word.cost, ack.delay)
                with m.If(slot == ROUTE_SLOTS - 1):
                    m.next = "weighing"
        with m.State("weighing"):
            m.d.sync += similar.eq(flow.is_similar(ack.delay))
            m.next = "choosing"
        with m.State("choosing"):
            keeps, slot = flow.offer_route(similar)
            m.d.sync += [self._slot.eq(slot), self._index.eq(ack.hops - 2)]
            m.next = "passing"
            with m.If(keeps):
                m.next = "keeping"
        with m.State("keeping"), m.If(self.acks.valid):
            m.d.comb += [self.acks.ready.eq(1), *self._hops.store(address)]
            m.d.sync += self._index.eq(self._index - 1)
            with m.If(self._index == 0):
                m.d.comb += [slots.storing.eq(1), slots.new.cost.eq(ack.delay)]
                m.d.comb += [slots.new.hops.eq(ack.hops - 1), slots.new.first.eq(address)]
                m.next = "passing"
        with m.State("passing"):
            self._save_flow(m)
            m.next = "skipping"
        with m.State("skipping"):
            m.d.comb += self.acks.ready.eq(1)
            with m.If(self.acks.valid & word.last):
                m.next = "idle"

    def _plan(self, m: Module) -> None:
        flow, timeout = self._flow, self.parameters.timeout_cycles
        holding, patience, retry = self._holding, self._patience, self._retry
        with m.State("planning"), m.If(self._ready):
            m.next = "probing"
            with m.If(flow.overdue):
                flow.start()
                self._then(m, "planning", 1)
            with m.Elif(flow.record.filled.any()):
                smart, guided = flow.take_route()
                m.d.sync += [self._smart_due.eq(smart), self._guided_due.eq(guided), holding.eq(0)]
            with m.Else():
                asks, gives_up = (
                    ~holding | (retry == 0),
                    flow.record.given_up | holding & (patience == 0),
                )
                m.d.sync += [self._smart_due.eq(asks), self._guided_due.eq(0)]
                m.d.sync += [flow.record.given_up.eq(gives_up), holding.eq(~gives_up)]
                with m.If(asks):
                    m.d.sync += retry.eq(timeout >> RETRY_SHIFT)

    def _send_probes(self, m: Module) -> None:
        """One that finds no room is skipped, and counted."""
        flow, head, queue = self._flow.record, self._head, self._queue
        header, guiding = head.header, Signal()
        with m.State("probing"):
            self._save_flow(m)
            m.d.sync += guiding.eq(~self._smart_due)
            with m.If(self._smart_due):
                m.d.sync += self._smart_due.eq(0)
                m.next = "preparing"
            with m.Elif(self._guided_due):
                m.d.sync += [self._guided_due.eq(0), self._slot.eq(flow.guided_turn)]
                self._then(m, "preparing", _READ_CYCLES)
            with m.Elif(flow.filled.any()):
                m.d.sync += self._slot.eq(flow.turn)
                self._then(m, "routing", _READ_CYCLES + 1)
            with m.Elif(flow.given_up):
                m.d.sync += self.drops.route_drops.eq(1)
                m.next = "discarding"
            with m.Else():
                m.next = "idle"
        with m.State("preparing"), m.If(self._ready):
            m.d.comb += head.start.eq(queue.fits_ack)
            m.d.sync += self.drops.control_drops.eq(~queue.fits_ack)
            m.next = "probing"
            with m.If(queue.fits_ack):
                m.next = "launching"
        with m.State("launching"):
            m.d.comb += [
                header.kind.eq(Kind.SMART),
                header.guided.eq(guiding),
                header.slot.eq(Mux(guiding, self._slot, 0)),
                header.hops.eq(1 + Mux(guiding, self._slots.word.hops, 0)),
                queue.write.eq(head.valid),
                queue.commit.eq(head.word.last),
            ]
            with m.If(head.valid & head.word.last):
                m.next = "probing"

    def _send_data(self, m: Module) -> None:
        head, links, status = self._head, self._links, self.status
        out, beat, header = self.data.payload, self.payloads.payload, head.header
        with m.State("routing"), m.If(self._ready):
            port, full = choose(m, links, "port"), links & status.congested
            priority = self._key.qos == self.parameters.qos_classes - 1
            m.d.sync += [out.tdest.eq(port.number), out.tuser.eq(priority), self.overflow.eq(full)]
            m.d.sync += [
                self.drops.link_drops.eq(~port.found),
                self.drops.queue_drops.eq(full.any()),
            ]
            m.next = "discarding"
            with m.If(port.found & ~full.any()):
                m.d.comb += head.start.eq(1)
                m.d.sync += self._heading.eq(1)
                m.next = "heading"
        with m.State("heading"):
            m.d.comb += [header.kind.eq(Kind.DUMB), header.position.eq(1)]
            m.d.comb += header.hops.eq(1 + self._slots.word.hops)
            with m.If(head.valid & head.word.last):
                m.d.sync += [self._heading.eq(0), self._carrying.eq(1)]
                m.next = "carrying"
        for state in ("carrying", "discarding"):
            with m.State(state):
                m.d.comb += self.payloads.ready.eq(1)
                with m.If(self.payloads.valid & beat.tlast):
                    m.d.sync += self._carrying.eq(0)
                    m.next = "idle"
