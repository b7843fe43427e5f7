import os

import cocotb
import numpy as np

from neuroswitch.sim.harness import Harness
from tests.toy.bench import traffic


@cocotb.test()
async def selftest(dut):
    """Passes, but keeps no trace."""
    print("chatter from the bench")


@cocotb.test(skip=True)
async def skipped(dut):
    raise AssertionError


@cocotb.test()
async def bare_assertion(dut):
    assert Harness(dut).cycles < 0


@cocotb.test()
async def crash(dut):
    raise KeyError("no such thing")


@cocotb.test()
async def draws(dut):
    raise AssertionError(Harness(dut).rng.integers(2**60))


@cocotb.test()
async def draws_again(dut):
    raise AssertionError(Harness(dut).rng.integers(2**60))


@cocotb.test()
async def ready_follows_valid(dut):
    bench = Harness(dut)
    trace = await bench.play(traffic(bench.parameters, bench.rng, 200), ready_after_valid=True)
    valid, ready = trace["total_valid"][:, 0], trace["total_ready"][:, 0]
    cycles = np.flatnonzero(ready)
    assert len(cycles) > 20
    assert valid[cycles - 1].all() and not ready[cycles - 1].any()


@cocotb.test(skip=True)
async def dies(dut):
    os._exit(0)
