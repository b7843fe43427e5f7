"""The cocotb bench of the exported winner-take-all core.

Every test checks all outputs on all cycles against the golden model. The directed ones also state
what they expect outright, in case the model and the RTL are wrong alike.
"""

from typing import Any, cast

import cocotb
import numpy as np

from ...fpga.trace import Trace, to_integers
from ...hdl.wta.wta_parameters import WtaParameters
from ..harness import Harness
from ..streams import transfers
from .wta_scoreboard import check_trace
from .wta_stimulus import random_stimulus, steady_stimulus

_DIRECTED_CYCLES = 300


class _Bench:
    def __init__(self, dut: Any) -> None:
        self.harness = Harness(dut)
        self.parameters = cast(WtaParameters, self.harness.parameters)
        self.short = min(self.harness.cycles, _DIRECTED_CYCLES)

    async def play(self, stimulus: Trace, **options: bool) -> Trace:
        trace = await self.harness.play(stimulus, **options)
        check_trace(self.parameters, trace)
        return trace

    def random(self, cycles: int, resets: int = 0) -> Trace:
        return random_stimulus(self.parameters, self.harness.rng, cycles, resets=resets)

    def inputs_in(self, trace: Trace, stream: str) -> list[set[int]]:
        masks = to_integers(trace[f"{stream}_mask"][transfers(trace, stream)])
        return [{i for i in range(self.parameters.ports) if mask >> i & 1} for mask in masks]


@cocotb.test()
async def selftest(dut: Any) -> None:
    """Random traffic without a reset: the trace that `gen` and `build` replay."""
    bench = _Bench(dut)
    bench.harness.keep(await bench.play(bench.random(bench.harness.cycles)))


@cocotb.test()
async def resets_in_traffic(dut: Any) -> None:
    bench = _Bench(dut)
    await bench.play(bench.random(bench.harness.cycles, resets=bench.harness.cycles // 50))


@cocotb.test()
async def receiver_waits_for_valid(dut: Any) -> None:
    bench = _Bench(dut)
    stimulus = bench.random(bench.short)
    stimulus["request_valid"][:] = stimulus["winners_ready"][:] = 1
    trace = await bench.play(stimulus, ready_after_valid=True)
    slowest = bench.parameters.timing["longest_decision"]
    assert len(transfers(trace, "winners")) >= (bench.short - 3) // slowest


@cocotb.test()
async def winners_are_legal_and_maximal(dut: Any) -> None:
    bench = _Bench(dut)
    trace, allows = await bench.play(bench.random(bench.short)), bench.parameters.constraints.allows
    asked, answered = bench.inputs_in(trace, "request"), bench.inputs_in(trace, "winners")
    for requests, winners in zip(asked, answered, strict=False):
        assert winners <= requests and allows(winners)
        assert not any(allows({*winners, loser}) for loser in requests - winners)


@cocotb.test()
async def a_subset_requests_for_ever(dut: Any) -> None:
    """At full rate, and each of them wins within the bound."""
    bench = _Bench(dut)
    parameters, rng = bench.parameters, bench.harness.rng
    mask = rng.random(parameters.ports) < 0.7
    masks = np.tile(mask, (bench.short, 1))
    trace = await bench.play(steady_stimulus(parameters, masks, 0))
    assert parameters.overlapping or trace["request_ready"][1:].all()
    answers = bench.inputs_in(trace, "winners")
    for i in np.flatnonzero(mask):
        wins = [turn for turn, winners in enumerate(answers) if i in winners]
        assert np.diff([-1, *wins, len(answers)]).max() <= parameters.most_losses + 1


@cocotb.test()
async def the_highest_priority_always_wins(dut: Any) -> None:
    bench = _Bench(dut)
    parameters, last = bench.parameters, bench.parameters.ports - 1
    top = 2**parameters.priority_bits - 1
    priorities = np.where(np.arange(parameters.ports) == last, top, top // 2)
    # With no priorities, only a lone request is sure to win.
    masks = np.tile(np.arange(parameters.ports) >= (0 if top else last), (bench.short // 3, 1))
    trace = await bench.play(steady_stimulus(parameters, masks, priorities))
    assert all(last in winners for winners in bench.inputs_in(trace, "winners"))
