"""Lets a router's bench use the AXI4-Lite port while the links keep running."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import cocotb

from ..registers import driver_for
from ..registers.bench import exercise_every_register
from ..registers.bus import without_bus
from ..registers.master import MasterBus
from .wires import Wires

Result = TypeVar("Result")
_STEP_CYCLES = 8


class BusAccess(Wires):
    """Mix this into a rig. Call `release_bus` before its first cycle, and `connect` after reset."""

    bus: MasterBus
    driver: Any

    def release_bus(self) -> None:
        """Leave the bus's inputs to cocotbext-axi's master."""
        self.harness.pinout = without_bus(self.harness.pinout)

    async def connect(self, dut: Any) -> None:
        self.bus = MasterBus(dut)
        self.driver = await self.ask(driver_for, self.router, self.bus)

    async def meanwhile(self, job: Coroutine[Any, Any, Result]) -> Result:
        """Run the links until `job` is done, and return its result."""
        task = cocotb.start_soon(job)
        while not task.done():
            await self.run(_STEP_CYCLES)
        return task.result()

    async def ask(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """Return the result of a driver's method, which blocks until the bus has answered."""
        return await self.meanwhile(self.bus.run(job, *arguments))

    async def exercise_registers(self) -> None:
        """Read and write every word in every way, with random pauses on the bus."""
        self.bus.pause_at_random(self.rng, 0.2)
        await self.meanwhile(exercise_every_register(self.bus, self.router.register_map, self.rng))
