"""iSLIP (McKeown, IEEE/ACM Transactions on Networking 7(2), 1999), the usual crossbar arbiter."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal

from ..pipeline import register
from .choosing import above_lowest, next_in_turn
from .policy import Policy


class Islip(Policy):
    """A round has two cycles: free outputs grant, then inputs accept, each by round robin."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ports = range(self.parameters.ports)
        accepting = self._in_each_round(m, 1, range(self.parameters.rounds), "accepting")
        matched_in, matched_out = Signal(len(ports)), Signal(len(ports))
        # A pointer is kept as the mask of those who come after it.
        grant_from, accept_from = (
            [Signal(len(ports), name=f"{side}_from_{port}") for port in ports]
            for side in ("grant", "accept")
        )

        offers = []
        for target in ports:
            asking = Cat(self._levels(source)[target].any() for source in ports) & ~matched_in
            offer = next_in_turn(m, asking, grant_from[target], f"granting_{target}")
            offers.append(register(m, Mux(matched_out[target], 0, offer), f"offer_{target}"))
        accepts = [
            next_in_turn(m, Cat(offer[i] for offer in offers), accept_from[i], f"accept_{i}")
            for i in ports
        ]
        offered = Cat(Cat(offer[source] for offer in offers).any() for source in ports)
        accepted = Cat(Cat(accept[target] for accept in accepts).any() for target in ports)

        for port in ports:
            with m.If(self.phase[1] & offered[port]):
                m.d.sync += accept_from[port].eq(above_lowest(accepts[port]))
            with m.If(self.phase[1] & accepted[port]):
                m.d.sync += grant_from[port].eq(above_lowest(offers[port]))
            earlier = Signal.like(self.grant.port[port], name=f"target_{port}", reset_less=True)
            number = Cat(
                Cat(accepts[port][target] for target in ports if target >> bit & 1).any()
                for bit in range(len(earlier))
            )
            m.d.comb += self.grant.port[port].eq(Mux(matched_in[port], earlier, number))
            m.d.sync += earlier.eq(self.grant.port[port])
        m.d.comb += self.grant.send.eq(matched_in | offered)
        with m.If(self.commit):
            m.d.sync += [matched_in.eq(0), matched_out.eq(0)]
        with m.Elif(accepting):
            m.d.sync += [matched_in.eq(self.grant.send), matched_out.eq(matched_out | accepted)]
        return m
