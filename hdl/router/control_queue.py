"""A queue of smart packets and acknowledgments."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..ram import Ram
from ..streams import Stream, stream_of
from .packet import WORD_BITS

WORD = data.StructLayout({"bits": WORD_BITS, "last": 1})
_IN_FLIGHT = 4


def _address_bits(longest: int) -> int:
    return ceil_log2(6 * longest + _IN_FLIGHT)


def room_for(longest: int) -> tuple[int, int]:
    """An acknowledgment, and a smart packet, are let in while a queue holds fewer words."""
    space = (1 << _address_bits(longest)) - _IN_FLIGHT
    return space - longest, space - 3 * longest


class ControlQueue(wiring.Component):
    """Words can be read once committed, and until then `discard` takes them back.

    `commit` includes the word written in its cycle. `fits_ack` says that the longest packet fits,
    and `fits_smart` that it leaves room for two more, which only acknowledgments may use.
    """

    write: Signal
    word: Any
    commit: Signal
    discard: Signal
    fits_ack: Signal
    fits_smart: Signal
    words: Stream

    def __init__(self, longest: int) -> None:
        self._longest = longest
        super().__init__(
            {
                "write": In(1),
                "word": In(WORD),
                "commit": In(1),
                "discard": In(1),
                "fits_ack": Out(1, init=1),
                "fits_smart": Out(1, init=1),
                "words": Out(stream_of(WORD)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = _address_bits(self._longest)
        ram = Ram(m, WORD.size, 1 << bits, "ram")
        names = ("written", "committed", "read", "held")
        written, committed, read, held = (Signal(bits, name=name) for name in names)
        ram.write(written, self.word, self.write)
        with m.If(self.discard):
            m.d.sync += written.eq(committed)
        with m.Elif(self.write):
            m.d.sync += written.eq(written + 1)
            with m.If(self.commit):
                m.d.sync += committed.eq(written + 1)
        ack_room, smart_room = room_for(self._longest)
        m.d.sync += [
            held.eq(written - read),
            self.fits_ack.eq(held < ack_room),
            self.fits_smart.eq(held < smart_room),
        ]

        fetched, advance = Signal(), ~self.words.valid | self.words.ready
        fetching = ~fetched | advance
        stored = ram.read(read, fetching)
        with m.If(fetching):
            m.d.sync += [fetched.eq(read != committed), read.eq(read + (read != committed))]
        output = Signal(WORD, reset_less=True)
        with m.If(advance):
            m.d.sync += [self.words.valid.eq(fetched), output.eq(stored)]
        m.d.comb += self.words.payload.eq(output)
        return m
