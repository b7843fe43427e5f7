"""The test that keeps small movements of a measurement from being passed on."""

from amaranth.hdl import Cat, Module, Value

from ...arithmetic import exceeds
from ...pipeline import register, stage

HYSTERESIS_LATENCY = 2


def has_moved(m: Module, old: Value, new: Value, margin: int, shift: int, name: str) -> Value:
    """Return whether `new` differs from `old` by more than `margin` plus 2^-`shift` of `old`.

    The result comes `HYSTERESIS_LATENCY` cycles later.
    """
    now = stage(m, name, step=new - old, limit=old[shift:] + margin)
    # The sign, as a lowest bit, stands in for the 1 that negating a number adds.
    falls = now.step[-1]
    size = Cat(falls, now.step[:-1] ^ falls.replicate(len(now.step) - 1))
    return register(m, exceeds(size, Cat(0, now.limit)), f"{name}_moved")
