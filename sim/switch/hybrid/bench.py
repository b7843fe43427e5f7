"""The cocotb bench of the exported hybrid. Every test puts every cell through the scoreboard."""

from typing import Any, cast

import cocotb
import numpy as np
from cocotbext.axi import AxiStreamFrame

from ....hdl.switch.hybrid import HybridParameters
from ...harness import Harness
from ...streams import transfers
from ..axi_drivers import AxiPorts
from ..bench_rig import BenchRig
from ..stimulus import Frames
from .comparison import check_against_model
from .rig import HybridRig

_ROOMY_CELLS = 32
"""For each input, a memory of this size has room for uniform traffic at a high load."""


class _Bench(BenchRig, HybridRig):
    def __init__(self, dut: Any) -> None:
        self.harness = harness = Harness(dut)
        super().__init__(cast(HybridParameters, harness.parameters), harness.pinout, harness.rng)

    def send(self, drivers: AxiPorts, cycles: int) -> None:
        for source in drivers.sources:
            for target in self.awkward_targets(cycles // self.hybrid.slot_cycles + 2).tolist():
                cell = self.rng.bytes(self.hybrid.data_bits // 8)
                source.send_nowait(AxiStreamFrame(cell, tdest=target))


@cocotb.test()
async def selftest(dut: Any) -> None:
    """Random cells and stalls without a reset: the trace that `gen` and `build` replay."""
    bench = _Bench(dut)
    bench.add_awkward(bench.cycles // 2)
    trace = await bench.play(bench.cycles, pauses=0.4)
    await bench.drain(bench.play)
    bench.harness.keep(trace)


@cocotb.test()
async def departures_are_those_of_the_model(dut: Any) -> None:
    """The model never lacks room, so a small memory gets only as many cells as surely fit."""
    bench = _Bench(dut)
    hybrid = bench.hybrid
    cycles = max(bench.cycles, 8 * hybrid.slot_cycles)
    slots = cycles // hybrid.slot_cycles
    if hybrid.buffer_cells >= _ROOMY_CELLS * hybrid.banyans:
        bench.add_uniform(slots, 0.8)
    else:
        cells = np.arange(hybrid.usable_cells // 2)
        for port in bench.ports[:: hybrid.banyans]:
            targets = bench.rng.integers(0, hybrid.ports, len(cells))
            bench.senders.add(port, Frames.of(1, targets, gap=hybrid.slot_cycles))
    assert check_against_model(hybrid, bench.pinout, await bench.play(cycles)) > 0


@cocotb.test()
async def random_pauses_on_both_sides_and_a_reset(dut: Any) -> None:
    """Driven by cocotbext-axi. The reset lasts one cycle, and comes while cells are inside."""
    bench = _Bench(dut)
    await bench.watch(1, reset=True)
    drivers = AxiPorts(dut, bench.pinout, bench.rng)
    drivers.pause_at_random(0.3)
    for share in (4, 2):
        await bench.watch(1, reset=True)
        for sink in drivers.sinks:
            sink.clear()
        bench.send(drivers, bench.cycles // 4)
        await bench.watch(bench.cycles // share + int(bench.rng.integers(bench.hybrid.slot_cycles)))
    await bench.drain_axi(drivers)


@cocotb.test()
async def a_stalled_output_leaves_room_for_the_others(dut: Any) -> None:
    """All but one input of a memory send to it. Its receiver then waits for valid."""
    bench = _Bench(dut)
    hybrid = bench.hybrid
    gap, cells = hybrid.slot_cycles - 1, bench.cycles // hybrid.slot_cycles // 2
    rivals = range(1, hybrid.banyans)
    for port in rivals:
        most = min(cells, hybrid.buffer_cells // len(rivals) + 8)
        bench.senders.add(port, Frames.of(1, 0, gap=gap, times=most + 1))
    # These share the stalled output's memory, and its Banyan too.
    bench.senders.add(0, Frames.of(1, hybrid.banyans, gap=4 * gap, times=cells // 4 + 1))
    ready = np.arange(hybrid.ports) != 0
    cycles = (cells + 12) * hybrid.slot_cycles
    trace = await bench.harness.play(bench.stimulus(cycles, ready))
    bench.check(trace)
    passed = len(transfers(trace, bench.outputs[hybrid.banyans]))
    assert passed == cells // 4 + 1, f"Only {passed} cells got past the stalled output."
    await bench.drain(lambda cycles: bench.play(cycles, ready_after_valid=True))
