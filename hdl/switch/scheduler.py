"""What the two schedulers share: their ports, and a beat to which they ask the arbiter."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..wta.arbiter import Arbiter
from .parameters import SwitchParameters
from .reader import control_signature


class Scheduler(wiring.Component):
    """Tells each input which queue to send from, and when."""

    inputs: Any
    room: Signal
    stalled: Signal

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters = parameters
        self.arbiter = Arbiter(parameters.arbiter)
        super().__init__(
            {
                "inputs": Out(control_signature(parameters)).array(parameters.ports),
                "room": In(parameters.ports),
                "stalled": In(parameters.ports),
            }
        )

    def _ask_regularly(self, m: Module) -> Value:
        """Returns the strobe on which to register a request; it goes out in the next cycle."""
        m.submodules.arbiter = arbiter = self.arbiter
        period = self.parameters.decision_period
        cycle, strobe = Signal(range(period)), Signal(init=1)
        m.d.comb += arbiter.grant.ready.eq(1)
        m.d.sync += [
            cycle.eq(Mux(strobe, 1, cycle + 1)),
            strobe.eq(cycle == period - 1),
            arbiter.request.valid.eq(strobe | arbiter.request.valid & ~arbiter.request.ready),
        ]
        return strobe
