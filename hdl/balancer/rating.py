"""The first step of a round: comparing each port's cost with the least."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import exceeds, saturate
from ..pipeline import delay, delay_flag, register
from ..spp.formats import REWARD_BITS
from .counting import count_from
from .parameters import BalancerParameters
from .rules import COST_BITS, NO_ROUTE, REWARD_SHIFT, TIE


class CostRating(wiring.Component):
    """Goes through `costs` twice, a port at a time: to find the `least`, and to rate each port.

    `costs` and `usable` must hold still from the cycle after `start`. For n ports, `least` is
    valid n + 2 cycles after `start`. Two cycles later the rewards begin: one every
    `schedule.reward_pace` cycles, with `rewarding` high for a usable port. `tied` is complete with
    the last of them, and marks the usable ports whose cost ties with the least.
    """

    start: Signal
    costs: data.View
    usable: Signal
    least: Signal
    tied: Signal
    rewarding: Signal
    port: Signal
    reward: Signal

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "start": In(1),
                "costs": In(parameters.formats.costs),
                "usable": In(parameters.ports),
                "least": Out(COST_BITS),
                "tied": Out(parameters.ports),
                "rewarding": Out(1),
                "port": Out(parameters.formats.port_bits),
                "reward": Out(REWARD_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ports, pace = self.parameters.ports, self.parameters.schedule.reward_pace

        searching, searched = count_from(m, self.start, ports, "searched")
        searched_all = searching & (searched == ports - 1)
        rating, rated = count_from(m, searched_all, ports, "rated", pace=pace)
        cost = register(m, self.costs[Mux(searching, searched, rated)], "cost")

        comparing = delay_flag(m, searching, 1, "comparing")
        with m.If(self.start):
            m.d.sync += self.least.eq(NO_ROUTE)
        with m.Elif(comparing & exceeds(self.least, cost)):
            m.d.sync += self.least.eq(cost)

        excess = register(m, (cost - self.least)[:COST_BITS], "excess")
        usable = delay_flag(m, rating & self.usable.bit_select(rated, 1), 2, "usable")
        with m.If(delay_flag(m, rating, 2, "rating")):
            m.d.sync += self.tied.eq(Cat(self.tied[1:], usable & (excess < TIE)))
        m.d.sync += [
            self.rewarding.eq(usable),
            self.port.eq(delay(m, rated, 2, "port")),
            self.reward.eq(~saturate(excess.shift_left(REWARD_SHIFT), REWARD_BITS)),
        ]
        return m
