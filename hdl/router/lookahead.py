"""A short queue, for what must wait until later beats of its packet have been seen."""

from amaranth.hdl import Module, Signal, Value

from ..ram import SmallRam

_DEPTH = 16
"""About twice the beats that can come before a dumb packet's next hop is known."""


class Lookahead:
    """A word is `valid` two cycles after it is written, at the earliest, and stays until `taken`.

    It never fills, so it keeps no level: that adder would lie behind both `write` and `taken`.
    """

    def __init__(self, m: Module, word: Value, write: Value, name: str) -> None:
        self.valid, self.taken = Signal(name=f"{name}_valid"), Signal(name=f"{name}_taken")
        self.word = Signal(len(word), name=f"{name}_word", reset_less=True)
        ram = SmallRam(m, len(word), _DEPTH, name)
        written, read = (Signal(range(_DEPTH), name=f"{name}_{end}") for end in ("written", "read"))
        ram.write(written, word, write)
        oldest = ram.read(read)
        with m.If(write):
            m.d.sync += written.eq(written + 1)
        with m.If(~self.valid | self.taken):
            m.d.sync += [self.valid.eq(read != written), self.word.eq(oldest)]
            with m.If(read != written):
                m.d.sync += read.eq(read + 1)
