"""A switch under cocotb, with its senders and its scoreboard."""

from typing import Any, cast

import numpy as np

from ...hdl.switch.parameters import SwitchParameters
from ..harness import Harness
from .axi_drivers import AxiDrivers
from .bench_rig import BenchRig
from .rig import SwitchRig
from .stimulus import Frames, awkward_frames


class SwitchBench(BenchRig, SwitchRig):
    def __init__(self, dut: Any) -> None:
        self.harness = harness = Harness(dut)
        super().__init__(cast(SwitchParameters, harness.parameters), harness.pinout, harness.rng)

    def some_frames(self, beats: int) -> Frames:
        """A short, good one goes first, so that even a brief run has one to deliver."""
        frames = awkward_frames(self.switch, self.rng, beats)
        frames = Frames(*(column[frames.beats <= beats] for column in frames))
        first = Frames.of(2, self.rng.integers(self.switch.ports))
        return Frames(*np.hstack([first, frames]))

    async def start_axi(self, dut: Any) -> AxiDrivers:
        await self.watch(1, reset=True)
        drivers = AxiDrivers(dut, self.switch, self.pinout, self.rng)
        await self.watch(1, reset=True)
        return drivers
