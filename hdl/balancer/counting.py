"""Counters that step through the ports, the buckets or the rows of a table."""

from amaranth.hdl import Module, Signal, Value


def count_from(
    m: Module, start: Value, count: int, name: str, *, pace: int = 1
) -> tuple[Value, Signal]:
    """Return a flag and an index that runs from 0 to `count` − 1, beginning a cycle after `start`.

    The flag is high once for each index, every `pace` cycles.
    """
    running = Signal(name=f"{name}_running")
    index, phase = Signal(range(count), name=name), Signal(range(pace), name=f"{name}_phase")
    valid = running & (phase == 0)
    with m.If(start):
        m.d.sync += [running.eq(1), index.eq(0), phase.eq(0)]
    with m.Elif(valid):
        m.d.sync += [running.eq(index != count - 1), index.eq(index + 1), phase.eq(pace - 1)]
    with m.Elif(running):
        m.d.sync += phase.eq(phase - 1)
    return valid, index


def count_after_reset(m: Module, rows: int, name: str) -> tuple[Signal, Signal]:
    """Return a flag that is high for `rows` cycles after reset, and the row to clear in each."""
    clearing, row = Signal(name=f"{name}_clearing", init=1), Signal(range(rows), name=name)
    with m.If(clearing):
        m.d.sync += [row.eq(row + 1), clearing.eq(row != rows - 1)]
    return clearing, row
