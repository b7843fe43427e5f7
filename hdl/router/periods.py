"""Strobes that mark the passing of time."""

from amaranth.hdl import Module, Mux, Signal


def every(m: Module, cycles: int, name: str) -> Signal:
    """Return a strobe that is high for one cycle in every `cycles`."""
    count, strobe = Signal(range(cycles), name=f"{name}_count"), Signal(name=name)
    m.d.sync += [count.eq(Mux(count == cycles - 1, 0, count + 1)), strobe.eq(count == cycles - 1)]
    return strobe
