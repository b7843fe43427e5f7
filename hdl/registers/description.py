"""A core's registers, described once for the RTL, the model, the driver, the header and the doc."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import product
from typing import NamedTuple

from amaranth.lib.data import Field as Placed
from amaranth.lib.data import FlexibleLayout
from amaranth.utils import ceil_log2

VERSION = 1
"""Rises when a register changes its meaning."""
WORD_BITS, WORD_BYTES = 32, 4
WORD_MASK = 2**WORD_BITS - 1
_FEWEST_ADDRESS_BITS = 12
"""AXI gives a slave at least 4 KiB."""


def word_of(value: int, number: int) -> int:
    """One word of a wide value, counted from the least significant."""
    return value >> WORD_BITS * number & WORD_MASK


class Kind(Enum):
    """Who may write a register. The value is how a table of registers shows it."""

    CONSTANT = "constant"
    STATUS = "read"
    COUNTER = "read; a counter"
    SETTING = "read, write"
    WINDOW = "read, write; commands fill it"
    PULSE = "write"
    """Writing anything but 0 has an effect, once. It reads as 0."""
    COMMAND = "write; answers when done"
    """A pulse whose write response waits for the core."""

    @property
    def live(self) -> bool:
        """Whether the core changes it from cycle to cycle."""
        return self in (Kind.STATUS, Kind.COUNTER)

    @property
    def stored(self) -> bool:
        return self in (Kind.SETTING, Kind.WINDOW)

    @property
    def acts(self) -> bool:
        return self in (Kind.PULSE, Kind.COMMAND)


class Field(NamedTuple):
    """Some bits of a register of one word."""

    name: str
    low: int
    bits: int
    note: str


@dataclass(frozen=True)
class Register:
    """An unsigned number, or an array of them, in 32-bit words with the least significant first."""

    name: str
    kind: Kind
    bits: int
    note: str
    reset: int = 0
    most: int | None = None
    """A write of more than this is refused. Without it, bits past `bits` are ignored."""
    shape: tuple[int, ...] = ()
    fields: tuple[Field, ...] = ()
    codes: tuple[tuple[str, int, str], ...] = ()
    """Named values, with their meanings."""
    fetch_cycles: int = 0
    """If above 0, the core gives only the element that is asked for, so many cycles later."""
    address: int = field(default=0, kw_only=True)

    @property
    def words(self) -> int:
        return -(-self.bits // WORD_BITS)

    @property
    def largest(self) -> int:
        return 2**self.bits - 1 if self.most is None else self.most

    @property
    def strides(self) -> tuple[int, ...]:
        """Bytes from one index to the next. Each is a power of two, so decoding needs no adder."""
        return tuple(self._span(self.shape[axis + 1 :]) for axis in range(len(self.shape)))

    @property
    def span(self) -> int:
        return self._span(self.shape)

    def _span(self, shape: tuple[int, ...]) -> int:
        return WORD_BYTES << sum(ceil_log2(size) for size in (*shape, self.words))

    @property
    def layout(self) -> FlexibleLayout:
        return FlexibleLayout(self.bits, {f.name: Placed(f.bits, f.low) for f in self.fields})

    def indices(self) -> Iterator[tuple[int, ...]]:
        """Of every element. A plain register has one, with no coordinates."""
        return product(*map(range, self.shape))

    def address_of(self, index: tuple[int, ...] = (), word: int = 0) -> int:
        steps = zip(index, self.strides, strict=True)
        return self.address + sum(i * stride for i, stride in steps) + WORD_BYTES * word


class Word(NamedTuple):
    """What is at an address."""

    register: Register
    element: tuple[int, ...]
    number: int


class RegisterMap:
    """Registers with their addresses, after the three that identify the core.

    `tag` is four letters for the kind of core. `facts` are the sizes that software needs.
    """

    def __init__(self, tag: str, facts: Mapping[str, int], registers: Iterable[Register]) -> None:
        self.tag, self.facts = tag, dict(facts)
        own = list(_placed(registers, 3 * WORD_BYTES))
        places = [(r.name, r.address, r.bits, r.shape, r.largest, r.reset) for r in own]
        constants = {
            "identity": (int.from_bytes(tag.encode()), f"`{tag}` in ASCII, from the top byte."),
            "version": (VERSION, "Rises when a register changes its meaning."),
            "layout": (
                zlib.crc32(repr([self.facts, places]).encode()),
                "A checksum of this map, so that software can tell that it has the right one.",
            ),
        }
        first = (Register(n, Kind.CONSTANT, WORD_BITS, t, v) for n, (v, t) in constants.items())
        self._registers = {r.name: r for r in [*_placed(first, 0), *own]}
        self.address_bits = max(_FEWEST_ADDRESS_BITS, ceil_log2(own[-1].address + own[-1].span))

        self.sample_cycles = 1 + max(1, *(r.fetch_cycles for r in own))
        """From the start of an access to the cycle whose values it reads."""
        self.answer_cycles = self.sample_cycles + 4
        """From the start of an access to its response, and to the effect of a write."""

    def __iter__(self) -> Iterator[Register]:
        return iter(self._registers.values())

    def __contains__(self, name: str) -> bool:
        return name in self._registers

    def __getitem__(self, name: str) -> Register:
        return self._registers[name]

    def words(self) -> dict[int, Word]:
        """Every address that is mapped."""
        return {
            register.address_of(index, word): Word(register, index, word)
            for register in self
            for index in register.indices()
            for word in range(register.words)
        }


def counter_registers(notes: Mapping[str, str], bits: int) -> list[Register]:
    """A register for each counter, and one that clears all of a core's counters."""
    return [
        Register("clear_counters", Kind.PULSE, 1, "1 sets every counter to 0, on its port too."),
        *(Register(name, Kind.COUNTER, bits, note) for name, note in notes.items()),
    ]


def _placed(registers: Iterable[Register], address: int) -> Iterator[Register]:
    for register in registers:
        address += -address % register.span
        yield replace(register, address=address)
        address += register.span
