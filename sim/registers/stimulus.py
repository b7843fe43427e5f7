"""Random accesses, as rows for the bus's five streams."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np

from ...fpga.trace import Trace
from ...hdl.registers import Register, RegisterMap
from ...hdl.registers.bus import BUS
from ...hdl.registers.description import WORD_BITS, WORD_BYTES, word_of
from ..columns import narrow_column
from .bus import ALL_BYTES

Write = tuple[int, int, int]
"""An address, a word and its strobes."""
_MEAN_GAP = 4


def writes_of(register: Register, value: int, *index: int) -> list[Write]:
    return [
        (register.address_of(index, word), word_of(value, word), ALL_BYTES)
        for word in range(register.words)
    ]


def _any_address(registers: RegisterMap, mapped: Sequence[int], rng: np.random.Generator) -> int:
    """Mostly a mapped one; else one a bit away from that, which may be unaligned or unmapped."""
    address = mapped[int(rng.integers(len(mapped)))]
    return address ^ int(rng.random() < 0.2) << int(rng.integers(registers.address_bits))


def stray_writes(
    registers: RegisterMap, rng: np.random.Generator, *, sparing: Collection[str] = ()
) -> Iterator[Write]:
    """Words of any size with any strobes, to anywhere but the registers of `sparing`."""
    words = registers.words()
    mapped = list(words)
    while True:
        address = _any_address(registers, mapped, rng)
        target = words.get(address - address % WORD_BYTES)
        if target is None or target.register.name not in sparing:
            word = int(rng.integers(2**WORD_BITS)) >> int(rng.integers(WORD_BITS))
            yield address, word, int(rng.integers(ALL_BYTES + 1))


def bus_stimulus(
    registers: RegisterMap, rng: np.random.Generator, cycles: int, writes: Iterator[Write]
) -> Trace:
    """`writes` in order, among reads of any address, with gaps and stalls on every channel."""
    count = cycles // registers.answer_cycles + 1
    address, word, strobes = np.array(list(islice(writes, count))).T
    # Every other read favours no register for having many words.
    mapped = [list(registers.words()), [register.address for register in registers]]
    reads = np.array([_any_address(registers, mapped[i % 2], rng) for i in range(count)])
    stimulus: dict[str, np.ndarray] = {f"{n}ready": rng.random(cycles) < 0.7 for n in ("b", "r")}
    for name, fields in {
        "aw": {"addr": (address, registers.address_bits)},
        "w": {"data": (word, WORD_BITS), "strb": (strobes, WORD_BYTES)},
        "ar": {"addr": (reads, registers.address_bits)},
    }.items():
        rows = rng.geometric(1 / _MEAN_GAP, count).cumsum()
        rows = rows[rows < cycles]
        stimulus[f"{name}valid"] = np.isin(np.arange(cycles), rows)
        for field, (values, bits) in fields.items():
            stimulus[name + field] = rng.integers(0, 2**bits, cycles)
            stimulus[name + field][rows] = values[: len(rows)]
    return {f"{BUS}_{name}": narrow_column(rows) for name, rows in stimulus.items()}
