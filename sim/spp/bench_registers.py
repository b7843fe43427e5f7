"""The processor's registers, under cocotbext-axi's master. Every cycle goes through the model."""

from collections.abc import Coroutine
from typing import Any

import cocotb

from ...fpga.trace import to_integers
from ...hdl.spp import SppParameters
from ...hdl.spp.formats import EXPLORE_ALWAYS
from ..registers import SppDriver
from ..registers.bench import RegisterBench, exercise_every_register, with_registers
from ..streams import transfers
from .controls import Learned
from .scoreboard import check_trace
from .stimulus import Script, random_stimulus, tricky_keys


class _Bench(RegisterBench):
    parameters: SppParameters

    async def check_from_reset(self, job: Coroutine[Any, Any, None]) -> None:
        check_trace(self.parameters, await self.from_reset(job))

    async def driver(self) -> SppDriver:
        return await self.bus.run(SppDriver, self.parameters, self.bus)

    async def teach(self, keys: list[int]) -> None:
        """Each key has a best port of its own."""
        script, ports = Script(self.parameters), self.parameters.ports
        for key in keys:
            script.reward(key, (key + 1) % ports, 0x1000)
            script.reward(key, key % ports, 0x6000)
        script.settle(2 * len(keys))
        await self.play(script.stimulus())

    async def routes(self, keys: list[int]) -> list[tuple[int, ...]]:
        """The port of each, and whether it hit."""
        script = Script(self.parameters)
        for key in keys:
            script.lookup(key)
        script.settle(0)
        trace = await self.play(script.stimulus())
        taken = transfers(trace, "route")
        return list(
            zip(*(to_integers(trace[f"route_{f}"][taken]) for f in ("port", "hit")), strict=True)
        )

    def few_keys(self) -> list[int]:
        """They fit the table."""
        return list(range(min(3, self.parameters.entries, 2**self.parameters.key_bits)))


@with_registers
async def every_register_answers(dut: Any) -> None:
    bench = await _Bench.start(dut)
    bench.bus.pause_at_random(bench.rng, 0.3)
    await bench.check_from_reset(
        exercise_every_register(bench.bus, bench.parameters.register_map, bench.rng)
    )


@with_registers
async def the_table_is_changed_in_mid_traffic(dut: Any) -> None:
    bench = await _Bench.start(dut)
    parameters, rng = bench.parameters, bench.rng
    cycles = bench.harness.cycles + parameters.schedule.clearing
    stimulus = random_stimulus(parameters, rng, cycles)
    keys = to_integers(stimulus["reward_key"])

    def meddle(driver: SppDriver) -> None:
        reading = driver.read_key(keys[rng.integers(cycles)])
        driver.flush(keys[rng.integers(cycles)])
        if reading := reading or driver.read_slot(int(rng.integers(parameters.ways))):
            driver.preload(reading.entry._replace(key=keys[rng.integers(cycles)]))

    async def job() -> None:
        traffic, driver = cocotb.start_soon(bench.play(stimulus)), await bench.driver()
        while not traffic.done():
            await bench.bus.run(meddle, driver)
        await bench.bus.run(driver.counters)

    await bench.check_from_reset(job())


@with_registers
async def each_control_has_its_effect(dut: Any) -> None:
    bench = await _Bench.start(dut)
    run, ports = bench.bus.run, bench.parameters.ports

    async def job() -> None:
        driver = await bench.driver()
        await run(driver.write, "frozen", 1)
        await bench.teach([0])
        assert await run(driver.read_key, 0) is None, "It learned while frozen."
        assert await run(driver.read, "frozen_rewards") == 2
        await run(driver.write, "frozen", 0)
        await bench.teach([0])
        await run(driver.write, "exploration", 0)
        assert set(await bench.routes([0] * 32)) == {(0, 1)}
        await run(driver.write, "exploration", EXPLORE_ALWAYS)
        assert len(set(await bench.routes([0] * 32))) >= min(2, ports)
        await run(driver.write, "force_down", 2 ** (ports - 1) - 1)
        assert set(await bench.routes([0] * 8)) == {(ports - 1, 1)}
        await run(driver.flush_all)
        await run(driver.clear_counters)
        assert await bench.routes([0]) == [(ports - 1, 0)]
        counters = await run(driver.counters)
        assert counters == dict.fromkeys(counters, 0) | {"misses": 1}

    await bench.check_from_reset(job())


@with_registers
async def a_flushed_slot_is_the_next_to_be_used(dut: Any) -> None:
    bench = await _Bench.start(dut)
    run, parameters = bench.bus.run, bench.parameters
    crowd = tricky_keys(parameters, bench.rng)[: 2 * parameters.ways]
    *keys, newcomer = list(dict.fromkeys(to_integers(crowd)))[: parameters.ways + 1]

    async def job() -> None:
        driver = await bench.driver()
        await bench.teach(keys)
        for flushed in keys[-1:]:
            assert await run(driver.flush, flushed)
            assert await run(driver.read_key, flushed) is None
            keys.remove(flushed)
        await bench.teach([newcomer])
        assert all(hit for _, hit in await bench.routes([*keys, newcomer]))
        assert await run(driver.read, "evictions") == 0

    await bench.check_from_reset(job())


@with_registers
async def a_table_saved_reset_and_reloaded_routes_as_before(dut: Any) -> None:
    bench = await _Bench.start(dut)
    run, keys = bench.bus.run, bench.few_keys()
    saved: list[Learned] = []
    routes: list[tuple[int, ...]] = []

    async def before() -> None:
        driver = await bench.driver()
        await bench.teach(keys)
        routes.extend(await bench.routes(8 * keys))
        readings = [await run(driver.read_key, key) for key in keys]
        saved.extend(reading.entry for reading in readings if reading)

    async def after() -> None:
        driver = await bench.driver()
        assert await run(driver.read_key, keys[0]) is None
        await run(driver.restore, saved)
        assert await bench.routes(8 * keys) == routes

    await bench.check_from_reset(before())
    assert all(hit for _, hit in routes)
    await bench.check_from_reset(after())
