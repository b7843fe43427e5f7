import cocotb

from neuroswitch.fpga.trace import to_column, to_integers
from neuroswitch.sim.harness import Harness
from neuroswitch.sim.streams import transfers

from .model import totals


def random_column(rng, cycles, width):
    return to_column(
        (int.from_bytes(rng.bytes(width // 8 + 1)) % 2**width for _ in range(cycles)), width
    )


def traffic(parameters, rng, cycles):
    """A reset, then random items and stalls."""
    return {
        "rst": to_column((cycle < 2 for cycle in range(cycles)), 1),
        "bias": random_column(rng, cycles, parameters.data_bits),
        "item_valid": to_column(rng.random(cycles) < 0.7, 1),
        "item_value": random_column(rng, cycles, parameters.data_bits),
        "item_first": to_column(rng.random(cycles) < 0.1, 1),
        "total_ready": to_column(rng.random(cycles) < 0.6, 1),
    }


def compare(parameters, trace):
    accepted, answered = transfers(trace, "item"), transfers(trace, "total")
    assert len(answered) > len(trace["rst"]) // 10, f"Only {len(answered)} totals came out."
    assert len(accepted) - len(answered) in (0, 1), "Items were lost or repeated."
    values, biases, firsts = (
        to_integers(trace[name][accepted]) for name in ("item_value", "bias", "item_first")
    )
    items = [(v + b, first) for v, b, first in zip(values, biases, firsts, strict=True)]
    answers = to_integers(trace["total_data"][answered])
    for cycle, got, expected in zip(answered, answers, totals(parameters, items), strict=False):
        assert got == expected, f"total_data is {got} in cycle {cycle}; the model says {expected}."


@cocotb.test()
async def selftest(dut):
    bench = Harness(dut)
    trace = await bench.play(traffic(bench.parameters, bench.rng, bench.cycles))
    compare(bench.parameters, trace)
    bench.keep(trace)


@cocotb.test()
async def ready_after_valid(dut):
    bench = Harness(dut)
    stimulus = traffic(bench.parameters, bench.rng, bench.cycles)
    compare(bench.parameters, await bench.play(stimulus, ready_after_valid=True))
