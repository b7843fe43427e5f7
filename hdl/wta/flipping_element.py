"""One 2×2 element of switch flipping, as a comparator.

What crossing gains is what one input gains by the lower output, less what the other would. So
each input's preference for the lower output is worked out a stage early, as one number, and the
element gives that output to the greater.
"""

from amaranth.hdl import Cat, Module, Value

from ..arithmetic import look_up
from ..pipeline import named

_CODES = [
    *(0b1000, 0b0011, 0b0010, 0b0000),
    *(0b1100, 0b1000, 0b0111, 0b0100),
    *(0b1101, 0b1001, 0b1000, 0b0101),
    *(0b1111, 0b1011, 0b1010, 0b1000),
]
"""A row for each level of the lower output, and a column for each of the upper. The top three bits
order the gain in cells and then in urgent cells, and the last the gain in long queues."""


def preference(m: Module, levels: Value, rank: Value, name: str) -> Value:
    """More cells come first, then more urgent ones, then the fuller input, then longer queues."""
    code = named(m, look_up(_CODES, levels), f"{name}_code")
    # Backlog counts only where the input sends on one side and not on the other.
    gains, loses = code[2:].all(), ~code[2:].any()
    backlog = rank & gains.replicate(len(rank)) | ~rank & loses.replicate(len(rank))
    return named(m, Cat(code[0], backlog, code[1:]), name)


def should_cross(upper: Value, lower: Value, on_tie: Value, cross: Value, stay: Value) -> Value:
    """Whether the upper line's preference is the greater, unless told to `cross` or to `stay`."""
    # One carry chain, with the tie at its foot and the orders at its head.
    return (Cat(on_tie, upper, cross) + Cat(1, ~lower, ~stay))[-1]
