"""The inlet half or the outlet half of a Beneš switch, seen one level at a time."""

from typing import NamedTuple

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from ..pipeline import named, stage
from .benes_parameters import BenesParameters
from .words import assign_bits, decoded

_LINES_AT_ONCE = 16
"""Any value gives the same hardware, but wide words of single bits are slow to simulate."""


def other_line(line: Value) -> Value:
    """Of the same element."""
    return Cat(~line[0], line[1:])


class Neighbour(NamedTuple):
    """The other line of a call's element."""

    placed: Value
    """It has a call, which has a side."""
    waiting: Value
    """It has a call, which has none yet."""
    side_left: Value
    """The side to which the element, as it is set, sends the first call."""

    def registered(self, m: Module, name: str) -> "Neighbour":
        return Neighbour(**vars(stage(m, name, **self._asdict())))


class Half:
    """The elements of the level in hand, and what is on their lines.

    Every level is wired alike, so the same logic serves each in turn. The planned settings of all
    levels form a ring, which has gone round once when the last level is done.
    """

    def __init__(self, m: Module, parameters: BenesParameters, name: str) -> None:
        self._m, self._name, self._ports = m, name, parameters.ports
        self.plan = [
            Signal(parameters.ports // 2, name=f"{name}_plan_{level}")
            for level in range(parameters.levels)
        ]
        self._placed, self.waiting, self._changed = (
            Signal(parameters.ports, name=f"{name}_{flag}", reset_less=True)
            for flag in ("placed", "waiting", "changed")
        )

    def neighbour(self, line: Value) -> Neighbour:
        m, name, other = self._m, self._name, other_line(line)
        return Neighbour(
            named(m, self._placed.bit_select(other, 1), f"{name}_other_placed"),
            named(m, self.waiting.bit_select(other, 1), f"{name}_other_waiting"),
            named(m, self.plan[0].bit_select(line[1:], 1) ^ line[0], f"{name}_side_left"),
        )

    def place(self, line: Value, side: Value, when: Value) -> None:
        m = self._m
        here = named(m, decoded(line, self._ports, when), f"{self._name}_here")
        element = named(m, decoded(line[1:], self._ports // 2, when), f"{self._name}_element")
        m.d.sync += [
            self._placed.eq(self._placed | here),
            self._changed.eq(self._changed | here),
            self.waiting.eq(self.waiting & ~here),
            self.plan[0].eq(assign_bits(self.plan[0], element, side ^ line[0])),
        ]

    def begin(self, placed: Value, waiting: Value) -> None:
        self._m.d.sync += [self._placed.eq(placed), self.waiting.eq(waiting), self._changed.eq(0)]

    def descend(self) -> None:
        """A call that was placed or moved at this level has to be placed anew at the next."""
        self.begin(self._onward(self._placed & ~self._changed), self._onward(self._changed))
        self._m.d.sync += Cat(self.plan).eq(Cat(self.plan[1:], self.plan[0]))

    def _onward(self, flags: Value) -> Value:
        flags, sides = named(self._m, flags, f"{self._name}_flags"), []
        for start in range(0, self._ports, _LINES_AT_ONCE):
            lines = flags[start : start + _LINES_AT_ONCE]
            even, odd = lines[::2], lines[1::2]
            swap = (even ^ odd) & self.plan[0][start // 2 :][: len(even)]
            sides.append((even ^ swap, odd ^ swap))
        return Cat(*zip(*sides, strict=True))


def either(first: Value, one: Neighbour, other: Neighbour) -> Neighbour:
    """`one` if `first` is high, and otherwise `other`."""
    return Neighbour(*(Mux(first, *pair) for pair in zip(one, other, strict=True)))
