"""The pipelined arithmetic against Python's own, exhaustively at small widths."""

from itertools import product

import pytest
from amaranth.hdl import Module, Signal, signed
from amaranth.sim import Simulator

from neuroswitch.hdl.arithmetic import Term, at_least, divide, multiply, multiply_latency
from neuroswitch.hdl.counters import COUNT_LATENCY, count_events
from neuroswitch.hdl.pipeline import delay


def stream_through(m, inputs, rows, output, latency):
    """The output for each row of inputs, given one a cycle."""
    seen = []

    async def bench(ctx):
        for row in rows + rows[-1:] * latency:
            for signal, value in zip(inputs, row, strict=True):
                ctx.set(signal, value)
            seen.append(ctx.get(output))
            await ctx.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen[latency:]


@pytest.mark.parametrize("factor_bits", [1, 3, 4])
def test_multiply_and_add(factor_bits):
    m, a, b, c = Module(), Signal(signed(4)), Signal(factor_bits), Signal(2)
    result = multiply(m, a, b, "product", plus=[Term(c, 2)])
    rows = list(product(range(-8, 8), range(2**factor_bits), range(4)))
    seen = stream_through(m, [a, b, c], rows, result, multiply_latency(factor_bits, 1))
    assert seen == [a * b + 4 * c for a, b, c in rows]


@pytest.mark.parametrize("bound", range(-1, 18))
def test_at_least(bound):
    m, a = Module(), Signal(4)
    reached = delay(m, at_least(a, bound), 1, "reached")
    rows = [(a,) for a in range(16)]
    assert stream_through(m, [a], rows, reached, 1) == [a >= bound for (a,) in rows]


def test_divide():
    m, a, b = Module(), Signal(7), Signal(4)
    quotient = divide(m, a, b, 4, "quotient")
    rows = [(a, b) for a, b in product(range(128), range(1, 16)) if a // b < 16]
    assert stream_through(m, [a, b], rows, quotient, 4) == [a // b for a, b in rows]


@pytest.mark.parametrize("cycles", [1, 16, 17, 32, 33, 34])
def test_delay_in_registers_or_in_ram(cycles):
    m, a = Module(), Signal(64)
    rows = [(i,) for i in range(1, 150)]
    assert stream_through(m, [a], rows, delay(m, a, cycles, "a"), cycles) == list(range(1, 150))


def test_a_counter_stops_at_its_maximum():
    m, event, count = Module(), Signal(), Signal(4)
    count_events(m, count, event)
    seen = stream_through(m, [event], [(1,)] * 40, count, COUNT_LATENCY)
    assert seen == [min(15, i) for i in range(1, 41)]
