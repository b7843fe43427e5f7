"""Counting to a constant, in many lanes at once."""

from collections.abc import Sequence

from amaranth.hdl import Const, Module, Value

from ..pipeline import named


def at_least(m: Module, count: int, masks: Sequence[Value], name: str) -> Value:
    """Bit i is high if bit i is high in `count` or more of `masks`, which must be so many.

    Carry-save adders find the sum's low bits. Any carry beyond those is enough by itself.
    """
    column, digits = list(masks), []
    for weight in range((count - 1).bit_length()):
        carries: list[Value] = []
        while len(column) > 1:
            (a, b, *third), column = column[:3], column[3:]
            c = third[0] if third else Const(0, len(a))
            label = f"{name}_{weight}_{len(carries)}"
            column.append(named(m, a ^ b ^ c, f"{label}_sum"))
            carries.append(named(m, a & b | c & (a | b), f"{label}_carry"))
        digits.append(column[0])
        column = carries
    # From the lowest digit up: whether the sum so far exceeds that much of count − 1.
    exceeds: Value = Const(0, len(masks[0]))
    for weight, digit in enumerate(digits):
        exceeds = digit & exceeds if count - 1 >> weight & 1 else digit | exceeds
    return named(m, _any([exceeds, *column]), name)


def _any(masks: Sequence[Value]) -> Value:
    half = len(masks) // 2
    return _any(masks[:half]) | _any(masks[half:]) if half else masks[0]
