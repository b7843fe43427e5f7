"""What travels along a Banyan's lines while its elements flip.

Lines are numbered as in a butterfly, where stage k joins the two lines that differ in bit k.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ..pipeline import named, register
from .flipping_element import preference


class Cargo(NamedTuple):
    """What a line brings to a stage about its input."""

    preference: Value
    cells: Value
    """Whether it has a cell for what the element's upper side leads to, and for the lower."""
    rank: Value
    levels: list[Value]
    """For each later stage, the levels for all that the line can reach after it."""

    @property
    def parts(self) -> list[Value]:
        return [self.preference, self.cells, self.rank, *self.levels]

    @classmethod
    def of(cls, parts: Iterable[Value]) -> "Cargo":
        preferred, cells, rank, *levels = parts
        return cls(preferred, cells, rank, levels)


def elements(stage: int, ports: int) -> Iterator[tuple[int, int, int]]:
    """Each element of a stage, with its upper and its lower line."""
    uppers = (line for line in range(ports) if not line >> stage & 1)
    return ((element, upper, upper | 1 << stage) for element, upper in enumerate(uppers))


def look_back(m: Module, crossed: list[Signal], line: int, row: list[Value]) -> list[Value]:
    """Item k is an input's level for what lies behind each line it can reach after stage k."""
    reached = [named(m, Cat(row), f"reached_{line}")]
    for stage in reversed(range(1, len(crossed))):
        count, behind = 1 << stage, reached[0]
        swaps = crossed[stage].word_select(line >> stage + 1, count)
        straight, swapped = (
            [behind.word_select(side * count + i, 2) for i in range(count)]
            for side in (line >> stage & 1, ~line >> stage & 1)
        )
        levels = Cat(Mux(swaps[i], swapped[i], straight[i]) for i in range(count))
        reached.insert(0, named(m, levels, f"reached_{line}_{stage}"))
    return reached


def bring(m: Module, rank: Value, levels: list[Value], name: str) -> Cargo:
    here, *later = levels
    cells = Cat(here[:2].any(), here[2:].any())
    return Cargo(preference(m, here, rank, f"{name}_preference"), cells, rank, later)


def offers_of(m: Module, stage: int, lines: list[Cargo], *, registered: bool) -> list[list[Cargo]]:
    """What each line would bring to the next stage, if it left this one on either side."""

    def offer(line: int, side: int) -> Cargo:
        name, cargo = f"offer_{stage}_{line}_{side}", lines[line]
        halves = [
            Cat(levels.word_select(i, 2) for i in range(side, len(levels) // 2, 2))
            for levels in cargo.levels
        ]
        parts = bring(m, cargo.rank, halves, name).parts
        if registered:
            # At the first stage, the longest list of levels is the request, which holds still.
            moving = len(parts) - (stage == 0 and len(halves) > 1)
            parts[:moving] = [register(m, part, name) for part in parts[:moving]]
        return Cargo.of(parts)

    return [[offer(line, side) for side in range(2)] for line in range(len(lines))]


def pass_through(m: Module, stage: int, offers: list[list[Cargo]], crossed: Value) -> list[Cargo]:
    passed = {}
    for element, upper, lower in elements(stage, len(offers)):
        for side, (line, other) in enumerate([(upper, lower), (lower, upper)]):
            straight, swapped = offers[line][side].parts, offers[other][side].parts
            passed[line] = Cargo.of(
                named(m, Mux(crossed[element], b, a), f"line_{stage}_{line}_{part}")
                for part, (a, b) in enumerate(zip(straight, swapped, strict=True))
            )
    return [passed[line] for line in range(len(offers))]


def outcomes_of(
    m: Module, crossed: list[Signal], cells: list[Value], output_at: list[int]
) -> list[Value]:
    """For each input, whether it sends and then where, traced back from the last stage."""
    last, outcomes = len(crossed) - 1, list(cells)
    for element, upper, lower in elements(last, len(cells)):
        for side, line in enumerate((upper, lower)):
            x, y = (
                Cat(cells[line][outlet], Const(output_at[leaves], len(crossed)))
                for outlet, leaves in enumerate((upper, lower))
            )
            outcomes[line] = named(m, Mux(crossed[last][element] ^ side, y, x), f"outcome_{line}")
    for stage in reversed(range(last)):
        for element, upper, lower in elements(stage, len(cells)):
            x, y, swap = outcomes[upper], outcomes[lower], crossed[stage][element]
            outcomes[upper] = named(m, Mux(swap, y, x), f"outcome_{stage}_{upper}")
            outcomes[lower] = named(m, Mux(swap, x, y), f"outcome_{stage}_{lower}")
    return outcomes
