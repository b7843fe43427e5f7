"""The cocotb bench of the exported arbiter. Every test checks every cycle against the model."""

from typing import Any, cast

import cocotb
import numpy as np

from ...fpga.trace import Trace, pack_fields, unpack_fields
from ...hdl.wta.arbiter_parameters import ArbiterParameters, Level
from ..columns import narrow_column
from ..harness import Harness
from ..streams import transfers
from .arbiter_scoreboard import check_trace
from .arbiter_stimulus import random_requests


async def _play_random(dut: Any, resets: int = 0, **options: bool) -> tuple[Harness, Trace]:
    bench = Harness(dut)
    parameters = cast(ArbiterParameters, bench.parameters)
    stimulus = random_requests(parameters, bench.rng, bench.cycles, resets=resets)
    trace = await bench.play(stimulus, **options)
    assert check_trace(parameters, trace) > 0
    return bench, trace


@cocotb.test()
async def selftest(dut: Any) -> None:
    """Random requests without a reset: the trace that `gen` and `build` replay."""
    bench, trace = await _play_random(dut)
    bench.keep(trace)


@cocotb.test()
async def resets_and_a_receiver_that_waits_for_valid(dut: Any) -> None:
    await _play_random(dut, resets=3, ready_after_valid=True)


@cocotb.test()
async def rivals_for_one_output_take_turns(dut: Any) -> None:
    """At the full rate of decisions."""
    bench = Harness(dut)
    parameters = cast(ArbiterParameters, bench.parameters)
    ports, decisions = parameters.ports, 48
    rivals = sorted({0, 1, ports - 1})
    level = np.zeros((ports, ports), int)
    level[rivals, ports - 1] = Level.SEVERAL
    cycles = decisions * parameters.decision_cycles + 2

    def steady(fields: np.ndarray, bits: int) -> np.ndarray:
        return np.repeat(pack_fields(fields.reshape(1, -1), bits), cycles, axis=0)

    trace = await bench.play(
        {
            "rst": narrow_column(np.arange(cycles) == 0),
            "request_valid": steady(np.ones(1), 1),
            "request_level": steady(level, 2),
            "request_backlog": steady(level.sum(axis=1), parameters.backlog_bits),
            "grant_ready": steady(np.ones(1), 1),
        }
    )
    assert check_trace(parameters, trace) == decisions
    sends = unpack_fields(trace["grant_send"][transfers(trace, "grant")], 1, ports)
    assert sends[:, rivals].sum(axis=0).min() >= decisions // (3 * len(rivals))
