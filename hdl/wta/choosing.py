"""Picking one of the set bits of a mask, by a tree of two-way winner-take-alls."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Value
from amaranth.utils import ceil_log2

from ..arithmetic import fit
from ..pipeline import named

Pause = Callable[[Value, str], Value]


class Choice(NamedTuple):
    found: Value
    number: Value
    payload: Value
    """Of the chosen bit."""


def choose(
    m: Module,
    mask: Value,
    name: str,
    *,
    payloads: Sequence[Value] = (),
    shuffle: Value | None = None,
    midway: Pause | None = None,
) -> Choice:
    """The lowest set bit; with `shuffle`, the one whose number XOR that is lowest.

    Everything passes through `midway` half-way up the tree, which is the place for a register.
    """
    levels = ceil_log2(len(mask))
    nodes = [Choice(mask[i], Cat(), payloads[i] if payloads else Cat()) for i in range(len(mask))]
    for level in range(levels):
        if midway and level == levels // 2:
            nodes = [Choice(*(midway(part, f"{name}_half") for part in node)) for node in nodes]
        prefer_high = Const(0) if shuffle is None else shuffle[level]
        pairs, nodes = [nodes[i : i + 2] for i in range(0, len(nodes), 2)], []
        for place, (low, *rest) in enumerate(pairs):
            node = low._replace(number=Cat(low.number, 0))
            for high in rest:
                take_high = high.found & (prefer_high | ~low.found)
                take_high = named(m, take_high, f"{name}_{level}_{place}")
                node = Choice(
                    low.found | high.found,
                    Cat(Mux(take_high, high.number, low.number), take_high),
                    Mux(take_high, high.payload, low.payload),
                )
            nodes.append(node)
    return nodes[0]


def choose_from_either(
    m: Module,
    first: Value,
    second: Value,
    name: str,
    payloads: Sequence[Value] = (),
    *,
    shuffle: Value | None = None,
    midway: Pause | None = None,
) -> tuple[Choice, Value]:
    """The lowest set bit of `first`, or else of `second`; and whether it is of `second`."""
    bits = ceil_log2(len(first))
    padded = [*payloads, *payloads[:1] * ((1 << bits) - len(payloads)), *payloads]
    both = Cat(fit(first, 1 << bits), second)
    shuffle = None if shuffle is None else Cat(shuffle[:bits], 0)
    choice = choose(m, both, name, payloads=padded, shuffle=shuffle, midway=midway)
    return choice._replace(number=choice.number[:bits]), choice.number[bits]


def after(number: Value, width: int) -> Value:
    """A mask of the bits above `number`."""
    return (Const(-2, width) << number)[:width]


def above_lowest(mask: Value) -> Value:
    """A mask of the bits above the lowest set one."""
    return Cat(mask[:bit].any() for bit in range(len(mask)))


def lowest(mask: Value) -> Value:
    """Only the lowest set bit."""
    return mask & ~above_lowest(mask)


def next_in_turn(m: Module, mask: Value, later: Value, name: str) -> Value:
    """Return only the lowest set bit of `mask` that is in `later`, or else its lowest."""
    ahead = named(m, mask & later, f"{name}_ahead")
    pool = named(m, Mux(ahead.any(), ahead, mask), f"{name}_pool")
    return named(m, lowest(pool), name)
