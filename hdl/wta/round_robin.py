"""A round-robin arbiter for one shared resource."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import named
from .choosing import above_lowest, next_in_turn


class RoundRobin(wiring.Component):
    """Sets one bit of `grant` in the cycle after any `requests` meet `enable`.

    A request is ignored in the cycle of its own grant, so its owner has that cycle to withdraw it.
    Each other request is granted at most once before it.
    """

    requests: Signal
    enable: Signal
    grant: Signal

    def __init__(self, rivals: int) -> None:
        super().__init__({"requests": In(rivals), "enable": In(1), "grant": Out(rivals)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        asking, later = named(m, self.requests & ~self.grant, "asking"), Signal.like(self.grant)
        winner = next_in_turn(m, asking, later, "winner")
        m.d.sync += self.grant.eq(Mux(self.enable, winner, 0))
        with m.If(self.enable & asking.any()):
            m.d.sync += later.eq(above_lowest(winner))
        return m
