"""The pseudo-random generator: Marsaglia's xorshift32, stepped once per transaction."""

from amaranth.hdl import Module, Signal, Value

from .pipeline import named

STATE_BITS = 32
LARGEST_SEED = 2**STATE_BITS - 1


def first_state(seed: int) -> int:
    """Spread a seed of 1 or more over the state. The factor is odd, so the state is never 0."""
    return seed * 0x9E3779B1 % 2**STATE_BITS


def random_word(m: Module, seed: int, step: Value, name: str) -> Signal:
    """32 random bits, which change after each cycle with `step` high."""
    state = Signal(STATE_BITS, name=name, init=first_state(seed))
    first = named(m, state ^ state.shift_left(13)[:STATE_BITS], f"{name}_first")
    second = named(m, first ^ first.shift_right(17), f"{name}_second")
    with m.If(step):
        m.d.sync += state.eq(second ^ second.shift_left(5))
    return state
