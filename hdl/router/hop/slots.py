"""The slots that no destination has."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from ...arithmetic import at_least
from ...pipeline import register
from ..parameters import RouterParameters
from .formats import FIFO_WORDS


class SlotPool(wiring.Component):
    """Hands out a slot a clock: first those that were never used, in order, and then returned ones.

    `take` takes `slot`, and is allowed only if `has_slot` was high in the cycle before. `give`
    returns the slot `given`, and needs `has_room`. `used` counts the slots ever taken.
    """

    has_slot: Signal
    slot: Signal
    take: Signal
    has_room: Signal
    give: Signal
    given: Signal
    used: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self._slots, bits = parameters.destinations, parameters.formats.slot_bits
        super().__init__(
            {
                "has_slot": Out(1),
                "slot": Out(bits),
                "take": In(1),
                "has_room": Out(1),
                "give": In(1),
                "given": In(bits),
                "used": Out(range(self._slots + 1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.returned = returned = SyncFIFO(width=len(self.slot), depth=FIFO_WORDS)
        unused_left = Signal(init=1)
        with m.If(self.take & unused_left):
            m.d.sync += [self.used.eq(self.used + 1), unused_left.eq(self.used != self._slots - 1)]
        free = Signal.like(self.used, init=self._slots)
        m.d.sync += free.eq(free + Mux(self.take == self.give, 0, Mux(self.take, -1, 1)))
        # These count a returned slot a cycle late, which is harmless and keeps them fast.
        has_one, has_two = (
            register(
                m, Mux(self.take, at_least(free, n + 1), at_least(free, n)), f"has_{n}", reset=True
            )
            for n in (1, 2)
        )
        m.d.comb += [
            self.has_slot.eq(Mux(self.take, has_two, has_one)),
            self.slot.eq(Mux(unused_left, self.used, returned.r_data)),
            self.has_room.eq(returned.w_rdy),
            returned.w_en.eq(self.give),
            returned.w_data.eq(self.given),
            returned.r_en.eq(self.take & ~unused_left),
        ]
        return m
