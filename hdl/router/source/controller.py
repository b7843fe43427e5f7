"""The system controller: it routes smart packets, turns them round, and forwards what returns."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...arithmetic import one_hot, saturate, select_one
from ...pipeline import delay_flag, register
from ...ram import Ram
from ...streams import Stream, stream_of
from ..control_queue import WORD
from ..drops import DROPS
from ..packet import ADDRESSES, HEADER, HOP, MAP_START, Kind
from ..parameters import RouterParameters
from ..status import status_layout
from .loader import PacketLoader
from .mailbox import COST_BITS, COST_LATENCY, deposit_layout
from .states import States


class SystemController(wiring.Component):
    """One packet at a time, from `loader` to the queue marked in `write`: a link's, or the last,
    which is the source agent's. An acknowledgment for the agent has its goal in place of its delay.
    """

    status: Any
    lookup: Stream
    route: Stream
    deposit: Any
    cost: Signal
    fits_ack: Signal
    fits_smart: Signal
    write: Signal
    word: Any
    drops: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, targets = parameters, parameters.ports + 1
        formats = parameters.spp.formats
        super().__init__(
            {
                "status": In(status_layout(parameters)),
                "lookup": Out(stream_of(formats.lookup)),
                "route": In(stream_of(formats.route)),
                "deposit": Out(deposit_layout(parameters)),
                "cost": In(COST_BITS),
                "fits_ack": In(targets),
                "fits_smart": In(targets),
                "write": Out(targets),
                "word": Out(WORD),
                "drops": Out(DROPS),
            }
        )
        self.loader = PacketLoader(parameters)
        self._header: Any = Signal(HEADER, name="header")
        self._ends: Any = Signal(ADDRESSES, name="ends")
        self._target = Signal(targets, name="target")
        # The map as it came is in a RAM's lower half, and an acknowledgment's is made above it.
        self._place = Signal(ceil_log2(parameters.map_words + 1), name="place")
        self._upper = Signal(name="upper")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.loader = packet = self.loader
        place = self._place
        hops = Ram(m, HOP.size, 2 << len(place), "hops")
        self._hop = register(m, HOP(hops.read(Cat(place, self._upper))), "hop")
        self._storing, self._store_at = Signal(), Signal(len(place) + 1)
        self._stored: Any = Signal(HOP)
        hops.write(self._store_at, self._stored, self._storing)
        m.d.comb += [packet.status.eq(self.status), self.route.ready.eq(1)]
        m.d.sync += [self.drops.eq(0), self.write.eq(0), self.deposit.valid.eq(0)]
        self._store(m, packet.index, packet.hop, packet.write)
        self._describe(m)

        costed = delay_flag(m, self.deposit.valid, COST_LATENCY, "costed")
        self._states = States(m, "waiting")
        self._classify(m)
        self._route_smart(m)
        self._turn_round(m)
        self._pass_acknowledgment(m, costed)
        self._send(m)
        self._states.finish()
        return m

    def _store(self, m: Module, place: Value, hop: Any, when: Any = 1) -> None:
        m.d.comb += [self._storing.eq(when), self._store_at.eq(place), self._stored.eq(hop)]

    def _drop(self, m: Module, cause: Value) -> None:
        m.d.sync += cause.eq(1)
        m.d.comb += self.loader.release.eq(1)
        self._states.go("waiting")

    def _describe(self, m: Module) -> None:
        """The lookup for the loaded packet, and the deposit if it is an acknowledgment."""
        packet, parameters = self.loader, self.parameters
        header, behind, lookup = packet.header, packet.behind, self.lookup.payload

        def key(source: Value, destination: Value) -> Value:
            ends = [destination, source] if parameters.key == "pair" else [destination]
            return Cat(*(end[: parameters.address_bits] for end in ends), header.qos)

        m.d.comb += [
            lookup.key.eq(key(packet.ends.source, packet.ends.destination)),
            lookup.in_port.eq(packet.source),
            lookup.avoid.eq(packet.visited if parameters.spp.adaptive else 0),
        ]
        deposit = self.deposit
        m.d.sync += [
            deposit.key.eq(key(packet.ends.destination, packet.ends.source)),
            deposit.port.eq(packet.source),
            deposit.qos.eq(header.qos),
            deposit.delay.eq(saturate(header.delay + behind.delay, len(header.delay))),
            deposit.loss.eq(saturate(header.loss + behind.loss, len(header.loss))),
        ]

    def _classify(self, m: Module) -> None:
        packet, header, parameters = self.loader, self._header, self.parameters
        with self._states.during("waiting"):
            m.d.sync += [header.eq(packet.header), self._ends.eq(packet.ends), self._upper.eq(0)]
            m.d.sync += [header.position.eq(packet.header.position + 1), self._place.eq(0)]
            m.d.sync += self._target.eq(packet.ahead)
            with m.If(packet.loaded):
                with m.If(packet.header.kind == Kind.ACK):
                    m.d.sync += self.deposit.valid.eq(1)
                    self._states.go("depositing")
                with m.Elif(packet.arrived):
                    m.d.sync += [self._place.eq(packet.header.position), header.hops.eq(0)]
                    self._states.go("turning")
                with m.Elif(packet.header.guided):
                    self._states.go("recording")
                with m.Elif(packet.header.hops > parameters.hop_limit):
                    self._drop(m, self.drops.expired)
                with m.Elif(packet.direct.any() & (not parameters.spp.adaptive)):
                    m.d.sync += [self._target.eq(packet.direct), header.hops.eq(packet.index + 1)]
                    self._states.go("recording")
                with m.Else():
                    m.d.sync += header.hops.eq(packet.index + 1)
                    m.d.comb += self.lookup.valid.eq(1)
                    self._states.go("routing")

    def _route_smart(self, m: Module) -> None:
        packet, status, route = self.loader, self.status, self.route.payload
        links = self.parameters.ports
        with self._states.during("routing"), m.If(self.route.valid):
            # The direct link may be the slow one, so it is taken only when nothing is known.
            chosen = Mux(route.none, 0, one_hot(route.port, links))
            m.d.sync += self._target.eq(
                Mux(~route.hit & packet.direct.any(), packet.direct, chosen)
            )
            self._states.go("recording")
        with self._states.during("recording"):
            target = self._target
            hop: Any = Signal(HOP)
            m.d.comb += [
                hop.address.eq(select_one(target, list(status.neighbour))),
                hop.delay.eq(select_one(target, list(status.delay))),
                hop.loss.eq(select_one(target, list(status.loss))),
                hop.previous.eq(packet.first_visit),
            ]
            self._store(m, self._header.position[: len(self._place)], hop)
            self._begin_sending(m, self.fits_smart)

    def _turn_round(self, m: Module) -> None:
        """Each hop points to its sender's first visit, so walking back skips every loop."""
        packet, header, hop, place = self.loader, self._header, self._hop, self._place
        with self._states.during("turning"):
            self._states.go("reading")
        with self._states.during("reading"):
            self._states.go("stepping")
        with self._states.during("stepping"):
            self._store(m, Cat(header.hops[: len(place)], 1), hop)
            m.d.sync += [header.hops.eq(header.hops + 1), place.eq(hop.previous)]
            with m.If(place == 0):
                m.d.sync += [
                    header.kind.eq(Kind.ACK),
                    header.position.eq(1),
                    header.delay.eq(0),
                    header.loss.eq(0),
                    self._ends.eq(Cat(packet.ends.destination, packet.ends.source)),
                    self._target.eq(one_hot(packet.source, self.parameters.ports) & self.status.up),
                    self._upper.eq(1),
                    place.eq(0),
                ]
                self._states.go("returning")
            with m.Elif(hop.previous >= place):
                self._drop(m, self.drops.malformed)
            with m.Else():
                self._states.go("turning")

    def _pass_acknowledgment(self, m: Module, costed: Value) -> None:
        header, deposit = self._header, self.deposit
        with self._states.during("depositing"):
            m.d.sync += [header.delay.eq(deposit.delay), header.loss.eq(deposit.loss)]
            with m.If(header.position != header.hops):
                self._states.go("returning")
            with m.Elif(costed):
                m.d.sync += [
                    header.delay.eq(self.cost),
                    self._target.eq(1 << self.parameters.ports),
                ]
                self._states.go("returning")
        with self._states.during("returning"):
            self._begin_sending(m, self.fits_ack)

    def _begin_sending(self, m: Module, fits: Value) -> None:
        target = self._target
        # Only what must wait for the verdict does, as it comes late in the cycle.
        m.d.sync += [self.write.eq(target & fits), self.word.eq(self._header), self._place.eq(1)]
        with m.If((target & fits).any()):
            self._states.go("addressing")
        with m.Else():
            self._drop(m, self.drops.control_drops)

    def _send(self, m: Module) -> None:
        """Reads of the map run two cycles ahead."""
        place = self._place
        count = Signal(range(self.parameters.control_beats + 1))
        with self._states.during("addressing"):
            m.d.sync += [self.write.eq(self._target), self.word.eq(self._ends)]
            m.d.sync += [place.eq(MAP_START), count.eq(1)]
            self._states.go("sending")
        with self._states.during("sending"):
            last = count == self._header.hops
            m.d.sync += [self.write.eq(self._target), self.word.eq(Cat(self._hop, last))]
            m.d.sync += [place.eq(place + 1), count.eq(count + 1)]
            with m.If(last):
                m.d.comb += self.loader.release.eq(1)
                self._states.go("waiting")
