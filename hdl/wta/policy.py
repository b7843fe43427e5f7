"""What every arbitration policy looks like from the arbiter."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import named
from .arbiter_parameters import RANK_BITS, ArbiterParameters


class Policy(wiring.Component):
    """Turns a request into a grant over `decision_cycles` cycles.

    Bit c of `phase` is high in cycle c of a decision, and `request` holds still throughout. So
    most registers need no enable: they just settle. The last bit commits the decision, and
    `grant` counts in that cycle. It may come late, while the grant before is still waiting.
    """

    request: Any
    phase: Signal
    grant: Any

    def __init__(self, parameters: ArbiterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "request": In(parameters.request_layout),
                "phase": In(parameters.decision_cycles),
                "grant": Out(parameters.grant_layout),
            }
        )

    @property
    def commit(self) -> Value:
        return self.phase[-1]

    def _levels(self, source: int) -> list[Value]:
        return list(self.request.level[source])

    def _rank(self, source: int) -> Value:
        rank = self.request.backlog[source][self.parameters.rank_shift :]
        return rank[:RANK_BITS] | rank[RANK_BITS:].any().replicate(RANK_BITS)

    def _in_each_round(self, m: Module, cycle: int, rounds: range, name: str) -> Value:
        """High in this cycle of each of these rounds."""
        cycles = (round_ * self.parameters.round_cycles + cycle for round_ in rounds)
        return named(m, Cat(self.phase[each] for each in cycles).any(), name)
