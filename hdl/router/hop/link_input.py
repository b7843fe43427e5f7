"""A link's input: it checks each packet, and sorts the packets by kind."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import at_least
from ...pipeline import delay_flag, latch, named, register, stage
from ...streams import Stream, stream_of
from .. import packet as version_1
from ..neighbour import hello_layout
from ..packet import ADDRESSES, NO_ADDRESS, WORD_BITS
from ..parameters import RouterParameters
from .packet import ADVERTISEMENT_HEADER, DATA_HEADER, ENTRY, NUMBER_BITS, VERSION, Kind
from .rules import MAX_DETOURS, MAX_STRAY_HOPS


class LinkInput(wiring.Component):
    """Takes a link's packets apart, three cycles after they arrive, and never stalls the link.

    `link` has the beats, and `cut` marks the last beat of a packet that a falling carrier ended.

    A data packet raises `request` for its route, and its beats come out on `passed` and `beat` from
    the same cycle on. `first` marks its header, and `bad` a last beat that was cut. If the previous
    request has not been taken yet, the packet is dropped instead.

    `hello` reports each hello. `numbered` pulses with the `number` of each data packet and each
    advertisement. For an advertisement `reported` pulses with its `report`, and then `entered`
    with each `entry`. `drops` pulses for the packets that are dropped here.
    """

    link: Stream
    cut: Signal
    request: Stream
    passed: Signal
    first: Signal
    bad: Signal
    beat: Any
    hello: Any
    numbered: Signal
    number: Signal
    reported: Signal
    report: Any
    entered: Signal
    entry: Any
    drops: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats = parameters, parameters.formats
        super().__init__(
            {
                "link": In(stream_of(parameters.link_layout)),
                "cut": In(1),
                "request": Out(stream_of(formats.request)),
                "passed": Out(1),
                "first": Out(1),
                "bad": Out(1),
                "beat": Out(parameters.link_layout),
                "hello": Out(hello_layout(parameters)),
                "numbered": Out(1),
                "number": Out(NUMBER_BITS),
                "reported": Out(1),
                "report": Out(formats.link_report),
                "entered": Out(1),
                "entry": Out(formats.entry),
                "drops": Out(parameters.drop_layout),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.link.ready.eq(1)
        valid = delay_flag(m, self.link.valid, 2, "valid")
        now = self._decode(m, stage(m, "arrived", beat=self.link.payload, cut=self.cut))
        last = now.beat.tlast

        # `at[i]` is high while the next beat is number i of its packet.
        at = Signal(2, init=1)
        with m.If(valid):
            m.d.sync += at.eq(Cat(last, at[0] & ~last))
        first, second = valid & at[0], valid & at[1]
        # The previous beat is the header while the second beat is awaited.
        previous = latch(m, now.beat, valid, "previous")

        word, header = now.beat.tdata[:WORD_BITS], previous.tdata[:WORD_BITS]
        addressed = second & now.narrow_addresses & ~now.cut
        is_hello = addressed & last & latch(m, now.hello, valid, "was_hello")
        m.d.sync += [
            self.hello.valid.eq(is_hello),
            self.hello.reply.eq(version_1.HEADER(header).guided),
            self.hello.stamp.eq(version_1.HEADER(header).delay),
            self.hello.sender.eq(ADDRESSES(word).source),
            self.numbered.eq(first & (now.data | now.advertisement) & ~now.cut),
            self.number.eq(DATA_HEADER(word).number),
        ]
        is_data = addressed & ~last & latch(m, now.data & now.known_class, valid, "was_data")
        self._pass_data(m, valid, named(m, is_data, "is_data"), now, previous)
        advertising = self._take_advertisement(m, valid, at[0], now)

        # A data packet is answered for by its verdict, or by the switch, from its second beat on.
        answered_for = Signal()
        with m.If(valid):
            m.d.sync += answered_for.eq(~last & (answered_for | is_data))
        sound = answered_for | is_hello | advertising & ~now.cut
        m.d.sync += self.drops.malformed.eq(valid & last & ~sound)
        return m

    def _decode(self, m: Module, arrived: Any) -> Any:
        """Return the beat a cycle later, with what it would mean at each place in a packet."""
        width, word = self.parameters.address_bits, arrived.beat.tdata[:WORD_BITS]
        header, ends, address = DATA_HEADER(word), ADDRESSES(word), ENTRY(word).address
        return stage(
            m,
            "decoded",
            **vars(arrived),
            hello=(header.version == version_1.VERSION) & (header.kind == version_1.Kind.HELLO),
            data=(header.version == VERSION) & (header.kind == Kind.DATA),
            advertisement=(header.version == VERSION) & (header.kind == Kind.ADVERTISEMENT),
            known_class=~at_least(header.qos, self.parameters.qos_classes),
            narrow_addresses=~ends.source[width:].any() & ~ends.destination[width:].any(),
            sound_entry=~address[width:].any() & (address[:width] != NO_ADDRESS),
        )

    def _pass_data(self, m: Module, valid: Value, is_data: Value, now: Any, previous: Any) -> None:
        """Pass on each beat from `previous`, where the header waits for the addresses."""
        request, header = self.request, DATA_HEADER(previous.tdata[:WORD_BITS])
        ends = ADDRESSES(now.beat.tdata[:WORD_BITS])
        free = named(m, ~request.valid | request.ready, "free")
        asks = named(m, is_data & free, "asks")
        m.d.sync += [request.valid.eq(is_data | ~free), self.drops.lookup_drops.eq(is_data & ~free)]
        asked = Cat(
            ends.destination[: self.parameters.address_bits],
            ends.source[: self.parameters.address_bits],
            header.stream,
            at_least(header.hops, self.parameters.hop_limit),
            at_least(header.detours, MAX_DETOURS),
            at_least(header.detours, MAX_STRAY_HOPS),
        )
        m.d.comb += request.payload.eq(latch(m, asked, free, "asked"))

        passing, follows = Signal(), Signal()
        with m.If(valid):
            m.d.sync += passing.eq(~now.beat.tlast & (passing | asks))
        m.d.sync += [
            follows.eq(valid & (passing | asks)),
            self.passed.eq(asks | follows),
            self.first.eq(asks),
            self.bad.eq(register(m, now.cut, "was_cut")),
        ]
        m.d.comb += self.beat.eq(register(m, previous, "passed_beat"))

    def _take_advertisement(self, m: Module, valid: Value, is_first: Value, now: Any) -> Value:
        """Return whether this beat belongs to an advertisement that is sound so far."""
        word = now.beat.tdata[:WORD_BITS]
        inside, spoiled = Signal(), Signal()
        sound = is_first & now.advertisement | inside & ~spoiled & now.sound_entry
        with m.If(valid):
            m.d.sync += [
                inside.eq(~now.beat.tlast & (inside | is_first & now.advertisement)),
                spoiled.eq(~sound),
            ]
        m.d.sync += [
            self.reported.eq(valid & is_first & now.advertisement & ~now.cut),
            self.entered.eq(valid & inside & now.sound_entry & ~now.cut),
        ]
        word = register(m, word, "word")
        for part, layout in ((self.report, ADVERTISEMENT_HEADER), (self.entry, ENTRY)):
            m.d.comb += [part[name].eq(layout(word)[name]) for name, _ in part.shape()]
        return sound
