"""Inferred RAM with nothing around it."""

from typing import Any

from amaranth.hdl import Module, Value
from amaranth.lib.memory import Memory


class Ram:
    """One write port, and one read port that answers in the next cycle.

    A word read in the cycle in which it is written is undefined, as in block RAM itself, and the
    user must not rely on it. That spares the bypass that synthesis would put on the slowest path.

    A word may have several equal `lanes`, each written only if its own bit of `enable` is set.
    """

    def __init__(self, m: Module, width: int, depth: int, name: str, lanes: int = 1) -> None:
        self._m = m
        memory = Memory(shape=width, depth=depth, init=[], attrs={"no_rw_check": 1})
        m.submodules[name] = memory
        self._write = memory.write_port(granularity=width // lanes if lanes > 1 else None)
        self._read = memory.read_port()

    def write(self, address: Value, word: Any, enable: Value | int = 1) -> None:
        port = self._write
        self._m.d.comb += [port.addr.eq(address), port.data.eq(word), port.en.eq(enable)]

    def read(self, address: Value, enable: Value | int = 1) -> Value:
        self._m.d.comb += [self._read.addr.eq(address), self._read.en.eq(enable)]
        return self._read.data


class SmallRam:
    """A few words in LUT RAM or registers, with any number of read ports that answer at once."""

    def __init__(self, m: Module, width: int, depth: int, name: str) -> None:
        self._m = m
        m.submodules[name] = self._memory = Memory(shape=width, depth=depth, init=[])

    def write(self, address: Value, word: Any, enable: Value) -> None:
        port = self._memory.write_port()
        self._m.d.comb += [port.addr.eq(address), port.data.eq(word), port.en.eq(enable)]

    def read(self, address: Value) -> Value:
        port = self._memory.read_port(domain="comb")
        self._m.d.comb += port.addr.eq(address)
        return port.data
