"""Counters of events and of items held."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from .arithmetic import count_ones
from .pipeline import register

COUNT_LATENCY = 2
"""Cycles from an event to the count that includes it."""


def count_events(m: Module, count: Signal, event: Value, clear: Value | None = None) -> None:
    """Drive `count`, of three bits or more, with the number of events. It stops at its maximum.

    It is 0 in the cycle after `clear`.
    """
    happened = register(m, event, f"{count.name}_event", reset=True)
    # The upper bits rest for three cycles before the lower two fill, so this may lag.
    upper_full = register(m, count[2:].all(), f"{count.name}_upper_full", reset=True)
    with m.If(happened & ~(upper_full & count[:2].all())):
        m.d.sync += count.eq(count + 1)
    _clear(m, count, clear)


def count_many(m: Module, count: Signal, events: Value, clear: Value | None = None) -> None:
    """As `count_events`, for events that can coincide: one for each bit of `events`.

    It takes a cycle longer, since the events come from all over the chip.
    """
    events = register(m, events, f"{count.name}_gathered", reset=True)
    step = register(m, count_ones(events), f"{count.name}_events", reset=True)
    total, low = count + step, len(step)
    overflows = total[len(count) :].any()
    # If the sum overflows, the bits above the step's are all ones already, so they need no logic.
    m.d.sync += count[:low].eq(Mux(overflows, -1, total))
    with m.If(~overflows):
        m.d.sync += count[low:].eq(total[low:])
    _clear(m, count, clear)


def _clear(m: Module, count: Signal, clear: Value | None) -> None:
    if clear is not None:
        with m.If(clear):
            m.d.sync += count.eq(0)


def occupancy(m: Module, capacity: int, enter: Value, leave: Value, name: str) -> Signal:
    """A count of items as a thermometer code: bit i is set while more than i are held."""
    more_than = Signal(capacity, name=name)
    # No clock enable, since `leave` often comes late.
    entered = more_than | Mux(enter, Cat(1, more_than), 0)
    m.d.sync += more_than.eq(entered[1:] | Mux(leave, 0, entered))
    return more_than
