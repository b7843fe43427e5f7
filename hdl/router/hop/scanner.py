"""The head of the sweep, which chooses the slot to read in each cycle."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import at_least, exceeds
from ...pipeline import register
from ..parameters import RouterParameters

VISIT = data.StructLayout({"valid": 1, "blanks": 1, "ends": 1})
"""What one cycle of the sweep is for. A `valid` visit is to a destination. One that `blanks` gives
a slot its first contents after reset. One that `ends` a pass is for the router's own address."""


class Scanner(wiring.Component):
    """Counts through the `used` slots again and again. `visit` describes the `slot` of a cycle ago.

    A slot is read again if `stall` is high, because it was being written. A pass always outlasts
    the sweep's pipeline, so that each visit reads what the last one wrote. The first pass after
    reset blanks every slot. The cycle before the end of a pass is never a valid visit.
    """

    used: Signal
    stall: Signal
    slot: Signal
    visit: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "used": In(range(parameters.destinations + 1)),
                "stall": In(1),
                "slot": Out(parameters.formats.slot_bits),
                "visit": Out(VISIT),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        slots, depth = self.parameters.destinations, self.parameters.schedule.visit
        step, blanking, ends = Signal(range(max(slots, depth) + 2)), Signal(init=1), Signal()
        length = Signal.like(self.used, init=slots)
        m.d.sync += length.eq(Mux(blanking, slots, self.used))
        inside = exceeds(length, step)
        # The step only rises within a pass, so this flag may lag.
        long_enough = register(m, at_least(step, depth - 1) & ~ends, "long_enough", reset=True)
        m.d.comb += self.slot.eq(step)
        m.d.sync += [
            ends.eq(~inside & long_enough & ~ends),
            self.visit.valid.eq(inside & ~ends & ~self.stall & ~blanking),
            self.visit.blanks.eq(inside & ~ends & blanking),
            self.visit.ends.eq(ends),
        ]
        with m.If(ends):
            m.d.sync += [step.eq(0), blanking.eq(0), length.eq(self.used)]
        with m.Elif(~self.stall | blanking):
            m.d.sync += step.eq(step + 1)
        return m


def for_a_pass(m: Module, pulses: Value, visit: Any, name: str) -> Value:
    """Return a bit for each of `pulses`, which is high for the whole pass after the pulse."""
    waiting, present = Signal.like(pulses, name=f"{name}_waiting"), Signal.like(pulses, name=name)
    m.d.sync += waiting.eq(pulses | Mux(visit.ends, 0, waiting))
    with m.If(visit.ends):
        m.d.sync += present.eq(waiting)
    return present
