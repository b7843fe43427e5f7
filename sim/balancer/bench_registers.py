"""The balancer's registers, under cocotbext-axi's master. Every cycle goes through the model."""

from collections.abc import Coroutine, Iterable
from typing import Any

from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.rules import BUCKETS
from ..registers import BalancerDriver
from ..registers.bench import RegisterBench, exercise_every_register, with_registers
from .run import taken
from .scoreboard import check_trace
from .splits import Split
from .stimulus import Script


class _Bench(RegisterBench):
    parameters: BalancerParameters

    async def check_from_reset(self, job: Coroutine[Any, Any, None]) -> None:
        check_trace(self.parameters, await self.from_reset(job))

    async def driver(self) -> BalancerDriver:
        """Return a driver, once the core has cleared its tables."""
        await self.play(Script(self.parameters).stimulus())
        return await self.bus.run(BalancerDriver, self.parameters, self.bus)

    async def ports(self, destination: int, streams: Iterable[int], pause: int = 0) -> list[int]:
        """Look up each stream, with a pause after each, and return their ports."""
        script = Script(self.parameters, reset=False)
        for stream in streams:
            script.lookup(destination, stream)
            script.wait(pause)
        return taken(await self.play(script.stimulus()), "route", "port")

    async def report(self, destination: int, cheap_port: int, times: int) -> None:
        script = Script(self.parameters, reset=False)
        costs = [4000 * (port != cheap_port) for port in range(self.parameters.ports)]
        for _ in range(times):
            script.report(destination, costs)
        await self.play(script.stimulus())


@with_registers
async def every_register_answers(dut: Any) -> None:
    bench = await _Bench.start(dut)
    bench.bus.pause_at_random(bench.rng, 0.3)
    await bench.check_from_reset(
        exercise_every_register(bench.bus, bench.parameters.register_map, bench.rng)
    )


@with_registers
async def a_loaded_split_is_followed_and_read_back(dut: Any) -> None:
    """While frozen, reports leave the split as it was loaded. Afterwards they move it."""
    bench = await _Bench.start(dut)
    run, ports = bench.bus.run, bench.parameters.ports
    last = Split((ports - 1,) * BUCKETS, 2**ports - 1)

    async def job() -> None:
        driver = await bench.driver()
        await run(driver.load, 1, last)
        await run(driver.write, "frozen", 1)
        await bench.report(1, cheap_port=0, times=3)
        assert (await run(driver.split, 0)).buckets[:2] == (0, 1 % ports)
        assert await run(driver.split, 1) == last
        assert set(await bench.ports(1, range(BUCKETS))) == {ports - 1}
        await run(driver.write, "frozen", 0)
        await bench.report(1, cheap_port=0, times=4)
        assert (await run(driver.split, 1)).share(0) > 0

    await bench.check_from_reset(job())


@with_registers
async def each_control_has_its_effect(dut: Any) -> None:
    bench = await _Bench.start(dut)
    run, parameters = bench.bus.run, bench.parameters
    last = parameters.ports - 1

    async def job() -> None:
        driver = await bench.driver()
        await run(driver.write, "force_down", 2**last - 1)
        assert set(await bench.ports(0, range(8))) == {last}
        assert await run(driver.read, "routes", last) == 8
        await run(driver.write, "force_down", 0)
        await run(driver.write, "force_up", 1)
        script = Script(parameters, reset=False)
        script.link_up = 0
        script.lookup(0, 0)
        assert taken(await bench.play(script.stimulus()), "route", "none") == [0]
        assert await run(driver.read, "links_alive") == 1
        await run(driver.clear_counters)
        assert await run(driver.read, "routes", last) == 0
        if parameters.flowlets:
            await run(driver.write, "gap_cycles", 0)
            pause = min(16 + 2**parameters.formats.tick_shift, 1000)
            await bench.ports(1, [0] * 4, pause)
            flowlets = await run(driver.read, "new_flowlets")
            assert flowlets == 4 or pause == 1000, f"Four flowlets were counted as {flowlets}."

    await bench.check_from_reset(job())
