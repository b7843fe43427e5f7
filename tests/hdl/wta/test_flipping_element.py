"""The element's comparator against the model's rule, in every case."""

from itertools import product

from amaranth.hdl import Module, Signal
from amaranth.sim import Simulator

from neuroswitch.hdl.wta.flipping_element import preference, should_cross
from neuroswitch.sim.wta.flipping import _gain


def test_it_crosses_exactly_when_that_gains():
    m = Module()
    a, b, a_rank, b_rank = Signal(4), Signal(4), Signal(3), Signal(3)
    on_tie, crosses = Signal(), Signal()
    upper, lower = preference(m, a, a_rank, "a"), preference(m, b, b_rank, "b")
    m.d.comb += crosses.eq(should_cross(upper, lower, on_tie, cross=0, stay=Signal()))
    ranks = [(0, 7), (3, 4), (5, 5), (4, 3), (7, 0)]

    async def bench(ctx):
        for ax, ay, bx, by, (ra, rb), tie in product(*[range(4)] * 4, ranks, range(2)):
            given = [(a, ax + 4 * ay), (b, bx + 4 * by), (a_rank, ra), (b_rank, rb), (on_tie, tie)]
            for signal, value in given:
                ctx.set(signal, value)
            gain = _gain(ax, ay, bx, by, (ra > rb) - (ra < rb))
            assert ctx.get(crosses) == (gain > 0 if gain else tie), (ax, ay, bx, by, ra, rb)

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
