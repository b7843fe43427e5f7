"""The register and delay plumbing of pipelines that never stall.

Data registers have no reset, which keeps the reset net small. Flags that say which data is
real do have one.
"""

from types import SimpleNamespace
from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value

from .ram import Ram

_LONGEST_SHIFT_REGISTER = 16
_FEWEST_BITS_IN_RAM = 512


def register(m: Module, value: Any, name: str, *, reset: bool = False) -> Any:
    """`value` one cycle later, with the same shape or layout."""
    later = Signal(value.shape(), name=name, reset_less=not reset)
    m.d.sync += later.eq(value)
    return later


def stage(m: Module, name: str, **values: Any) -> SimpleNamespace:
    """One pipeline stage: each of `values`, one cycle later, as an attribute."""
    return SimpleNamespace(
        **{field: register(m, value, f"{name}_{field}") for field, value in values.items()}
    )


def delay_flag(m: Module, flag: Any, cycles: int, name: str) -> Any:
    """`flag` some cycles later. Reset clears the flags on their way."""
    assert cycles >= 0
    for cycle in range(1, cycles + 1):
        flag = register(m, flag, f"{name}_{cycle}", reset=True)
    return flag


def delay(
    m: Module, value: Any, cycles: int, name: str, *, longest_chain: int = _LONGEST_SHIFT_REGISTER
) -> Any:
    """`value` some cycles later. A wide delay of over `longest_chain` is a ring buffer in RAM."""
    assert cycles >= 0
    bits = cycles * len(Value.cast(value))
    if cycles > longest_chain and bits >= _FEWEST_BITS_IN_RAM:
        return register(m, _ring_buffer(m, value, cycles - 1, name), name)
    for cycle in range(1, cycles + 1):
        value = register(m, value, f"{name}_{cycle}")
    return value


def _ring_buffer(m: Module, value: Any, cycles: int, name: str) -> Any:
    depth = 1 << cycles.bit_length()
    ring = Ram(m, len(Value.cast(value)), depth, f"{name}_ring")
    # Two counters, so that no adder lies between a register and the RAM.
    head = Signal(range(depth), name=f"{name}_head", init=cycles - 1)
    tail = Signal(range(depth), name=f"{name}_tail")
    m.d.sync += [head.eq(head + 1), tail.eq(tail + 1)]
    ring.write(head, value)
    oldest = Signal(value.shape(), name=f"{name}_oldest")
    m.d.comb += oldest.eq(ring.read(tail))
    return oldest


def read_through(
    m: Module, address: Value, write_address: Value, word: Any, write: Value, name: str
) -> Any:
    """Build a RAM, and return the word at `address` two cycles later.

    A word that is being written in the same cycle is undefined in block RAM, so it goes round.
    """
    ram = Ram(m, len(Value.cast(word)), 1 << len(address), name)
    ram.write(write_address, word, write)
    read = stage(m, f"{name}_read", clash=write & (address == write_address), word=word)
    late = stage(m, f"{name}_late", clash=read.clash, word=read.word, stored=ram.read(address))
    found = Signal(word.shape(), name=f"{name}_found")
    m.d.comb += found.eq(Mux(late.clash, late.word, late.stored))
    return found


def latch(m: Module, value: Any, when: Value, name: str) -> Any:
    """`value` as it was in the last earlier cycle with `when` high."""
    held = Signal(value.shape(), name=name, reset_less=True)
    with m.If(when):
        m.d.sync += held.eq(value)
    return held


def named(m: Module, value: Any, name: str) -> Any:
    """`value` as a wire, so that it is built once however often it is used."""
    wire = Signal(value.shape(), name=name)
    m.d.comb += wire.eq(value)
    return wire
