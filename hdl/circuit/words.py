"""Registers that are addressed like a memory, but of which every bit can be seen."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value


def decoded(number: Value, width: int, enable: Any = 1) -> Value:
    """Bit `number` of `width`, if enabled. One shift simulates faster than many comparisons."""
    return Mux(enable, (Const(1) << number)[:width], 0)


def assign_bits(word: Value, mask: Value, bit: Value) -> Value:
    """`word`, with `bit` wherever `mask` is high."""
    return word & ~mask | Mux(bit, mask, 0)


def pick(words: Sequence[Value], number: Value) -> Value:
    """`words[number]`, by a balanced tree. Past the end it is one of the others."""
    for level in range(len(number)):
        pairs = [words[i : i + 2] for i in range(0, len(words), 2)]
        words = [Mux(number[level], pair[1], pair[0]) if pair[1:] else pair[0] for pair in pairs]
    return words[0]


def pick_first(words: Sequence[Value], flags: Sequence[Value]) -> Value:
    """The first word whose flag is high, or else the last.

    It takes a quarter of the operators of `choose`, which counts where there are thousands.
    """
    half = len(words) // 2
    if not half:
        return words[0]
    early = Cat(flags[:half]).any() if half > 1 else flags[0]
    return Mux(
        early, pick_first(words[:half], flags[:half]), pick_first(words[half:], flags[half:])
    )


def written_words(m: Module, enables: Sequence[Value], word: Value, name: str) -> Value:
    """A register with a word for each of `enables`, which takes `word` while that is high."""
    width = len(word)
    words = Signal(width * len(enables), name=name)
    places = zip(enables, range(0, len(words), width), strict=True)
    m.d.sync += words.eq(Cat(Mux(enable, word, words[i : i + width]) for enable, i in places))
    return words
