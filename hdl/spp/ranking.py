"""Finding the two most excited neurons."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..arithmetic import exceeds, fit
from ..pipeline import delay_flag, named, register
from .parameters import SppParameters


class Ranker(wiring.Component):
    """The ports with the two highest q, `schedule.rank` cycles after the first beat.

    Ties go to the lower port. A real q is never 0, so 0 stands for no neuron.
    """

    marks: data.View
    q: data.View
    ranking: data.View

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        neuron = data.StructLayout({"q": formats.q_bits, "port": formats.port_bits})
        self._podium = data.StructLayout({"best": neuron, "second": neuron})
        super().__init__(
            {
                "marks": In(formats.beat_marks),
                "q": In(formats.q_beat),
                "ranking": Out(formats.ranking),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        lanes, folded = self.parameters.lanes, self.parameters.folds > 1
        port_bits = self.parameters.formats.port_bits
        first_port: Any = Const(0)
        if folded:
            next_port = Signal(port_bits, reset_less=True)
            first_port = named(m, Mux(self.marks.first, 0, next_port), "first_port")
            m.d.sync += next_port.eq(first_port + lanes)

        podiums = [
            self._podium(
                fit(Cat(self.q[lane], fit(first_port + lane, port_bits)), self._podium.size)
            )
            for lane in range(lanes)
        ]
        for level in range(ceil_log2(lanes)):
            podiums = [
                register(m, self._merge(*podiums[i : i + 2]), f"podium_{level}_{i // 2}")
                for i in range(0, len(podiums), 2)
            ]
        podium = podiums[0]
        if folded:
            first = delay_flag(m, self.marks.first, ceil_log2(lanes), "first")
            so_far: Any = Signal(self._podium, reset_less=True)
            m.d.sync += so_far.eq(Mux(first, podium, self._merge(so_far, podium)))
            podium = so_far
        m.d.comb += [
            self.ranking.best.eq(podium.best.port),
            self.ranking.second.eq(podium.second.port),
        ]
        return m

    def _merge(self, low: data.View, high: data.View | None = None) -> data.View:
        """The best two of two podiums, of which `low` has the lower ports."""
        if high is None:
            return low
        high_wins = Cat(high.best, Mux(exceeds(high.second.q, low.best.q), high.second, low.best))
        low_wins = Cat(low.best, Mux(exceeds(high.best.q, low.second.q), high.best, low.second))
        return self._podium(Mux(exceeds(high.best.q, low.best.q), high_wins, low_wins))
