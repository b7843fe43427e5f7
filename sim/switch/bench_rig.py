"""What the cocotb benches of the packet switches share."""

from collections.abc import Awaitable, Callable

import numpy as np

from ...fpga.trace import Trace
from ..harness import Harness
from .axi_drivers import AxiPorts
from .rig import PortRig
from .stimulus import random_pauses


class BenchRig(PortRig):
    """Puts every cycle that it runs through the scoreboard."""

    harness: Harness

    @property
    def cycles(self) -> int:
        """For which one test should last."""
        return self.harness.cycles

    @property
    def ports(self) -> range:
        return range(self.contract.ports)

    async def play(
        self, cycles: int, pauses: float = 0, others: Trace | None = None, **options: bool
    ) -> Trace:
        """`others` is a stimulus for ports that carry no frames."""
        paused = np.transpose([random_pauses(self.rng, cycles, pauses) for _ in self.ports])
        stimulus = self.stimulus(cycles, 1 - paused) | (others or {})
        trace = await self.harness.play(stimulus, **options)
        self.check(trace)
        return trace

    async def watch(self, cycles: int, *, reset: bool = False) -> Trace:
        trace = await self.harness.watch([reset] * cycles)
        self.check(trace)
        return trace

    async def drain(self, run: Callable[[int], Awaitable[Trace]]) -> None:
        while self.moved(await run(self.quiet_cycles)):
            pass
        self.check_drained()
        assert self.scoreboard.frames_out > 0

    async def drain_axi(self, drivers: AxiPorts) -> None:
        drivers.stop_pausing()
        await self.drain(self.watch)
        assert all(source.idle() for source in drivers.sources), "An input stays blocked."
        assert sum(sink.count() for sink in drivers.sinks) == self.scoreboard.frames_out
