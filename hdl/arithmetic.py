"""Pipelined arithmetic in plain logic, with one carry chain a stage.

Open tools leave the registers inside DSP blocks unused, which holds an inferred multiplier near
140 MHz on an ECP5. These run faster.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Shape, Value
from amaranth.utils import ceil_log2

from .pipeline import delay, named, register, stage

_BITS_COMPARED_IN_A_CYCLE = 24


class Term(NamedTuple):
    """`value` · 2^`shift`."""

    value: Value
    shift: int = 0


def add_all(m: Module, terms: Sequence[Term], name: str) -> Value:
    """The sum of `terms`, ceil(log2(len(terms))) cycles later."""
    terms = sorted(terms, key=lambda term: term.shift)
    for level in range(ceil_log2(len(terms))):
        sums = [_add(*terms[i : i + 2]) for i in range(0, len(terms), 2)]
        terms = [
            Term(register(m, value, f"{name}_{level}_{i}"), shift)
            for i, (value, shift) in enumerate(sums)
        ]
    return terms[0].value.shift_left(terms[0].shift)


def _add(low: Term, high: Term | None = None) -> Term:
    if high is None:
        return low
    # Bits below the higher term need no adder.
    gap = high.shift - low.shift
    assert gap <= len(low.value)
    upper = low.value.shift_right(gap) + high.value
    total = Cat(low.value[:gap], upper)
    return Term(total.as_signed() if upper.shape().signed else total, low.shift)


def partial_products(value: Value, factor: Value) -> list[Term]:
    """Terms whose sum is `value` · `factor`, for an unsigned `factor`."""
    zero = Const(0, value.shape())
    return [Term(Mux(factor[bit], value, zero), bit) for bit in range(len(factor))]


def multiply(
    m: Module, value: Value, factor: Value, name: str, *, plus: Sequence[Term] = ()
) -> Value:
    """`value` · `factor` + `plus`, `multiply_latency` cycles later."""
    terms = [*partial_products(value, factor), *plus]
    rows = [
        Term(register(m, row, f"{name}_row_{i}"), shift) for i, (row, shift) in enumerate(terms)
    ]
    return add_all(m, rows, name)


def multiply_latency(factor_bits: int, added_terms: int = 0) -> int:
    return 1 + ceil_log2(factor_bits + added_terms)


def divide(m: Module, dividend: Value, divisor: Value, quotient_bits: int, name: str) -> Value:
    """floor(`dividend` / `divisor`), `quotient_bits` cycles later. The quotient must fit."""
    width = len(divisor)
    remainder = fit(dividend[quotient_bits:], width)
    # The dividend's low bits leave this register at the top as the quotient enters at the bottom.
    digits = fit(dividend, quotient_bits)
    for step in range(quotient_bits):
        doubled = Cat(digits[-1], remainder)
        trial = named(m, (doubled - divisor)[: width + 1], f"{name}_{step}_trial")
        too_small = trial[-1]
        after = stage(
            m,
            f"{name}_{step}",
            remainder=Mux(too_small, doubled[:width], trial[:width]),
            digits=Cat(~too_small, digits[:-1]),
        )
        remainder, digits = after.remainder, after.digits
        divisor = delay(m, divisor, 1, f"{name}_{step}_divisor")
    return digits


def equal(m: Module, a: Value, b: Value, name: str) -> Value:
    """Whether `a` and `b` were equal a cycle ago. A wide compare is split around the register."""
    step = _BITS_COMPARED_IN_A_CYCLE
    parts = Cat(a[i : i + step] == b[i : i + step] for i in range(0, len(a), step))
    return register(m, parts, name).all()


def exceeds(a: Value, b: Value) -> Value:
    """a > b as a borrow. For `>`, Yosys builds a slower test of equality beside the carry chain."""
    return (b - a)[-1]


def at_least(value: Value, bound: int) -> Value:
    """Return `value` >= `bound`, for an unsigned `value`, in plain logic.

    For `>=`, Yosys builds a carry chain even against a constant, at about three times the LUTs.
    """
    if bound <= 0 or bound >> len(value):
        return Const(bound <= 0)
    reached: Value = Const(1)
    for bit in range(len(value)):
        reached = value[bit] & reached if bound >> bit & 1 else value[bit] | reached
    return reached


def fit(value: Value, width: int) -> Value:
    """An unsigned `value` cut or padded to `width` bits."""
    return Cat(value, Const(0, Shape(max(0, width - len(value)))))[:width]


def bits_of(value: Value) -> list[Value]:
    return [value[bit] for bit in range(len(value))]


def one_hot(number: Value, width: int) -> Value:
    return Cat(number == bit for bit in range(width))


def select_one(chosen: Value, options: Sequence[Value]) -> Value:
    """The option whose bit is set, or 0 if none is."""
    words = [Mux(chosen[i], option, 0)[: len(option)] for i, option in enumerate(options)]
    while len(words) > 1:
        words = [reduce(or_, words[i : i + 2]) for i in range(0, len(words), 2)]
    return words[0]


def select_one_later(m: Module, chosen: Value, options: Sequence[Value], name: str) -> Value:
    """Return what `select_one` would have returned a cycle ago, in a third of the LUTs.

    Each option has a register of its own, whose synchronous reset does the masking.
    """
    masked = (Mux(chosen[i], option, 0) for i, option in enumerate(options))
    return reduce(or_, (register(m, word, f"{name}_{i}") for i, word in enumerate(masked)))


def look_up(table: Sequence[int], index: Value) -> Value:
    """`table[index]` in logic, and 0 past its end."""
    columns = (
        sum((word >> bit & 1) << row for row, word in enumerate(table))
        for bit in range(max(table).bit_length())
    )
    return Cat(Const(column, len(table)).bit_select(index, 1) for column in columns)


def count_ones(bits: Value) -> Value:
    half = len(bits) // 2
    return count_ones(bits[:half]) + count_ones(bits[half:]) if half else bits


def saturate(value: Value, bits: int) -> Value:
    """An unsigned `value`, held at the most that `bits` can say."""
    return Mux(value[bits:].any(), 2**bits - 1, fit(value, bits))
