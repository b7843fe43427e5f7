"""The input port controller: it sorts a link's packets by kind, and never stalls the link."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...pipeline import delay_flag, latch, named, register
from ...streams import Stream, stream_of
from ...wta.choosing import choose
from ..control_queue import WORD, ControlQueue
from ..drops import DROPS
from ..lookahead import Lookahead
from ..neighbour import hello_layout
from ..packet import ADDRESSES, HEADER, MAP_START, WORD_BITS, Kind
from ..parameters import RouterParameters
from ..rules import SMART_BURST
from ..status import status_layout
from .inspector import Inspector


class LinkInput(wiring.Component):
    """Dumb packets go on to the switch at line rate, less their map's first hop. Smart packets
    and acknowledgments are stored whole for the controller. `overflow` pulses by output.
    """

    link: Stream
    cut: Signal
    status: Any
    smart_token: Signal
    data: Stream
    control: Stream
    hello: Any
    drops: Any
    overflow: Signal

    def __init__(self, parameters: RouterParameters, link: int) -> None:
        self.parameters, self._link = parameters, link
        super().__init__(
            {
                "link": In(stream_of(parameters.link_layout)),
                "cut": In(1),
                "status": In(status_layout(parameters)),
                "smart_token": In(1),
                "data": Out(stream_of(parameters.switch.input_layout)),
                "control": Out(stream_of(WORD)),
                "hello": Out(hello_layout(parameters)),
                "drops": Out(DROPS),
                "overflow": Out(parameters.ports + 1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.inspector = packet = Inspector(self.parameters, self._link)
        m.d.comb += [
            self.link.ready.eq(1),
            packet.valid.eq(self.link.valid),
            packet.beat.eq(self.link.payload),
            packet.cut.eq(self.cut),
            packet.status.eq(self.status),
        ]
        ends, faults = packet.seen & packet.seen_beat.tlast, packet.faults
        sound = named(m, ~faults.as_value().any(), "sound")
        m.d.sync += [self.drops.eq(0), self.overflow.eq(0)]
        m.d.sync += [
            self.hello.valid.eq(ends & sound & (packet.header.kind == Kind.HELLO)),
            self.hello.reply.eq(packet.header.guided),
            self.hello.stamp.eq(packet.header.delay),
            self.hello.sender.eq(ADDRESSES(packet.seen_beat.tdata[:WORD_BITS]).source),
        ]
        self._store_control(m, packet, sound)
        dumb = packet.header.kind == Kind.DUMB
        with m.If(Mux(dumb, self._switch_data(m, packet, sound), ends)):
            m.d.sync += [
                self.drops.malformed.eq(faults.malformed),
                self.drops.expired.eq(faults.expired & ~faults.malformed),
                self.drops.mismatched.eq(faults.mismatched & ~faults.expired & ~faults.malformed),
            ]
        return m

    def _store_control(self, m: Module, packet: Inspector, sound: Value) -> None:
        m.submodules.queue = queue = ControlQueue(self.parameters.control_beats)
        wiring.connect(m, queue.words, wiring.flipped(self.control))
        smart, last = packet.header.kind == Kind.SMART, packet.seen_beat.tlast
        control = packet.seen & (smart | (packet.header.kind == Kind.ACK))
        starts = packet.at[0]
        fits = Mux(smart, queue.fits_smart, queue.fits_ack)
        fits = Mux(starts, fits, latch(m, fits, starts, "fitted"))

        spent = Signal(range(SMART_BURST + 1))
        allowed = ~smart | (spent != SMART_BURST)
        keeps = named(m, control & last & sound & fits & allowed, "keeps")
        admitted = delay_flag(m, keeps & smart, 1, "admitted")
        m.d.sync += spent.eq(spent + admitted - (self.smart_token & spent.any()))
        m.d.comb += [
            queue.word.eq(Cat(packet.seen_beat.tdata[:WORD_BITS], last)),
            queue.write.eq(control & sound & fits),
            queue.commit.eq(last),
            queue.discard.eq(control & last & ~keeps),
        ]
        with m.If(control & last & sound):
            m.d.sync += [
                self.drops.rate_limited.eq(~allowed),
                self.drops.control_drops.eq(allowed & ~fits),
            ]

    def _switch_data(self, m: Module, packet: Inspector, sound: Value) -> Value:
        """Returns the strobe on which a dumb packet's fate is settled."""
        parameters, header, beat = self.parameters, packet.header, packet.seen_beat
        seen, links = packet.seen & (header.kind == Kind.DUMB), parameters.ports
        arrived = register(m, header.hops == 2, "arrived")
        decisive = Mux(arrived, packet.at[MAP_START + 1], packet.at[MAP_START + 2])
        settled = Signal()
        settles = named(m, seen & ~settled & (beat.tlast | decisive), "settles")
        with m.If(seen):
            m.d.sync += settled.eq((settled | settles) & ~beat.tlast)

        outputs = named(m, Mux(arrived, 1 << links, packet.onward), "outputs")
        port = choose(m, outputs, "port")
        blocked = (outputs & self.status.congested).any()
        with m.If(settles & sound):
            m.d.sync += [
                self.drops.link_drops.eq(~port.found),
                self.drops.queue_drops.eq(blocked),
                self.overflow.eq(outputs & self.status.congested),
            ]
        priority = header.qos == parameters.qos_classes - 1
        verdict = Cat(sound & port.found & ~blocked, priority, port.number)

        shortened: Any = Signal(parameters.link_layout)
        m.d.comb += shortened.eq(beat)
        with m.If(packet.at[0]):
            m.d.comb += HEADER(shortened.tdata[:WORD_BITS]).hops.eq(header.hops - 1)
        # The head of a packet that is cut may be in the switch by now, which then takes it back.
        kept = seen & (~packet.at[MAP_START] | beat.tlast)
        beats = Lookahead(m, Cat(shortened, packet.seen_cut), kept, "beats")
        verdicts = Lookahead(m, verdict, settles, "verdicts")
        moves, out = beats.valid & verdicts.valid, self.data.payload
        m.d.comb += [
            Cat(out.tdata, out.tkeep, out.tlast, out.tuser[0]).eq(beats.word),
            Cat(out.tuser[1], out.tdest).eq(verdicts.word[1:]),
            self.data.valid.eq(moves & verdicts.word[0]),
            beats.taken.eq(moves),
            verdicts.taken.eq(moves & out.tlast),
        ]
        return settles
