"""The RAM of the weight table, which only learning reads and writes."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...pipeline import delay
from ...ram import Ram


class EntryRam(wiring.Component):
    """Words that are read, changed and written back.

    `word` follows `address` by `read_latency` cycles, 1 or 2. If the access was `fresh`, it is
    `first_word` instead, so nothing need be cleared at reset or on an eviction. `write` stores
    `new_word` at the address given `write_latency` cycles before.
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
        ram = Ram(m, len(Value.cast(self.word)), 1 << len(self.address), "words")
        stored = delay(m, ram.read(self.address), self._read_latency - 1, "stored")
        fresh = delay(m, self.fresh, self._read_latency, "fresh")
        m.d.comb += self.word.eq(Mux(fresh, self.first_word, stored))
        ram.write(delay(m, self.address, self._write_latency, "address"), self.new_word, self.write)
        return m
