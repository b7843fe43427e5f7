"""Works out what each link costs a destination's traffic."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...arithmetic import Term, add_all, at_least
from ...balancer.rules import COST_BITS, TIE
from ...pipeline import delay, register, stage
from ..parameters import RouterParameters
from .packet import DISTANCE_BITS


class Pricing(wiring.Component):
    """The kernel `price_ports`, for one destination a clock.

    The inputs are the base route's `distance`, the `totals` by way of each link, the neighbours'
    `surcharges`, the links' `prices` and the links that are `allowed`. The balancer's `costs`,
    their `checksum` and the mask of the `shortest` links come the schedule's `price` cycles later.
    """

    distance: Signal
    totals: Any
    surcharges: Any
    prices: Any
    allowed: Signal
    costs: Any
    checksum: Signal
    shortest: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        formats, links = parameters.formats, parameters.ports
        super().__init__(
            {
                "distance": In(DISTANCE_BITS),
                "totals": In(data.ArrayLayout(DISTANCE_BITS, links)),
                "surcharges": In(formats.prices),
                "prices": In(formats.prices),
                "allowed": In(links),
                "costs": Out(formats.costs),
                "checksum": Out(COST_BITS),
                "shortest": Out(links),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        links = range(len(self.allowed))
        costs, shortest = zip(*(self._price(m, link) for link in links), strict=True)
        levels = ceil_log2(len(links))
        terms = [Term(costs[link], link % 2) for link in links]
        m.d.comb += [
            self.checksum.eq(add_all(m, terms, "checksum")),
            self.costs.eq(delay(m, Cat(costs), levels, "costs")),
            self.shortest.eq(delay(m, Cat(shortest), levels + 1, "shortest")),
        ]
        return m

    def _price(self, m: Module, link: int) -> tuple[Value, Value]:
        """Return a link's cost three cycles later, and whether it is a shortest one after two."""
        now = stage(
            m,
            f"parts_{link}",
            detour=self.totals[link] - self.distance,
            charges=self.prices[link] + self.surcharges[link],
            allowed=self.allowed[link],
        )
        # A link that is not feasible can be nearer than the base route. Its detour counts as 0.
        nearer, detour = now.detour[-1], now.detour[:-1]
        now = stage(
            m,
            f"sum_{link}",
            cost=Mux(nearer, now.charges, detour + now.charges),
            shortest=now.allowed & (nearer | ~at_least(detour, TIE)),
            allowed=now.allowed,
        )
        # The cost stops one short of all ones, which is kept for a link that is not allowed.
        high = now.cost[COST_BITS:].any()
        lowest_bit = ~now.allowed | now.cost[0] & ~high & ~now.cost[1:COST_BITS].all()
        upper_bits = Mux(high | ~now.allowed, 2 ** (COST_BITS - 1) - 1, now.cost[1:COST_BITS])
        return register(m, Cat(lowest_bit, upper_bits), f"cost_{link}"), now.shortest
