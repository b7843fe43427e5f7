"""The RAM of the weight table, which only learning reads and writes."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...pipeline import delay


class EntryRam(wiring.Component):
    """Words that are read, changed and written back.

    `word` follows `address` by `read_latency` cycles, 1 or 2. It is `first_word` if the access is
    `fresh`, so nothing need be cleared at reset or on an eviction. `write` stores `new_word` at
    the address given `write_latency` cycles before.
    """

    address: Signal
    fresh: Signal
    first_word: Signal
    word: Any
    write: Signal
    new_word: Any

    def __init__(self, shape: Any, address_bits: int, read_latency: int, write_latency: int):
        self._shape, self._read_latency, self._write_latency = shape, read_latency, write_latency
        super().__init__(
            {
                "address": In(address_bits),
                "fresh": In(1),
                "first_word": In(shape),
                "word": Out(shape),
                "write": In(1),
                "new_word": In(shape),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width = len(Value.cast(self.word))
        m.submodules.words = words = Memory(shape=width, depth=1 << len(self.address), init=[])
        read, write = words.read_port(), words.write_port()
        word = Mux(
            delay(m, self.fresh, 1, "fresh"), delay(m, self.first_word, 1, "first_word"), read.data
        )
        m.d.comb += [
            read.addr.eq(self.address),
            self.word.eq(delay(m, word, self._read_latency - 1, "word")),
            write.addr.eq(delay(m, self.address, self._write_latency, "address")),
            write.data.eq(self.new_word),
            write.en.eq(self.write),
        ]
        return m
