"""The bench's tests of the router's registers, under cocotbext-axi's master."""

from dataclasses import replace
from typing import Any, Self

from ....hdl.registers.bus import BUS, OKAY
from ....hdl.router.drops import DROP_NOTES
from ....hdl.router.packet import Kind
from ....hdl.spp.registers import Command
from ...registers.bench import with_registers
from ...registers.bus import ALL_BYTES
from ..bus_access import BusAccess
from ..packets import Packet
from .oracle import Sent
from .rig import Rig


class _Rig(Rig, BusAccess):
    @classmethod
    async def start(cls, dut: Any) -> Self:
        rig = cls(dut)
        rig.release_bus()
        await rig.reset()
        await rig.connect(dut)
        return rig

    async def set(self, name: str, value: int) -> None:
        """A control of the processor, in the router and in its oracle."""
        await self.ask(self.driver.write, name, value)
        setattr(self.oracle.spp, name, value)

    def lesson(self, link: int, destination: int, delay: int) -> Packet:
        """An acknowledgment that rewards `link` for `destination`, in class 0."""
        ack = self.traffic.ack(link, None, 2)
        hops = tuple(replace(hop, delay=0, loss=0) for hop in ack.map)
        return replace(ack, source=destination, map=hops, delay=delay, loss=1, qos=0)

    def probe(self, destination: int) -> Packet:
        """A smart packet, from link 0, with the key of `lesson`."""
        return replace(self.traffic.smart(0, destination, 2), source=self.address, qos=0)

    async def require_the_oracles_entry(self, destination: int) -> None:
        key = await self.ask(self.driver.key, destination)
        found, due = await self.ask(self.driver.read_key, key), self.oracle.spp.read_key(key)
        assert due is not None and found == due, f"The entry is {found}, and should be {due}."


async def write_a_command(rig: Rig) -> None:
    """With no master, so that it is part of the rig's trace. It changes nothing."""
    registers, schedule = rig.router.register_map, rig.router.spp.schedule
    requests = {"awvalid": 1, "awaddr": registers["command"].address, "wvalid": 1, "arvalid": 1}
    requests |= {"wdata": Command.READ_KEY, "wstrb": ALL_BYTES}
    rig.levels |= {f"{BUS}_{name}": value for name, value in requests.items()}
    rig.levels |= {f"{BUS}_bready": 1, f"{BUS}_rready": 1}
    await rig.run(1)
    rig.levels |= {f"{BUS}_{name}": 0 for name in requests}
    trace = await rig.run(2 * registers.answer_cycles + schedule.command + 16)
    assert trace[f"{BUS}_bresp"][trace[f"{BUS}_bvalid"] == 1].tolist() == [OKAY]
    read = trace[f"{BUS}_rdata"][trace[f"{BUS}_rvalid"] == 1]
    assert read.tolist() == [registers["identity"].reset]


@with_registers
async def every_register_answers(dut: Any) -> None:
    rig = await _Rig.start(dut)
    await rig.exercise_registers()


@with_registers
async def goals_and_freezing_shape_what_is_learned(dut: Any) -> None:
    rig = await _Rig.start(dut)
    driver, far, last = rig.driver, rig.traffic.far[0], rig.links[-1]
    rig.set_goal(0, 2, 5)
    for goal in [(7, 300), (0, 0)]:
        await rig.ask(driver.set_goal, 0, *goal)
        rig.oracle.goals[0] = goal if any(goal) else (2, 5)
        await rig.exchange(last, rig.lesson(last, far, 900))
        await rig.require_the_oracles_entry(far)
    await rig.set("frozen", 1)
    await rig.exchange(0, rig.lesson(0, far, 100))
    await rig.require_the_oracles_entry(far)
    await rig.exchange(0, rig.probe(far))
    await rig.exchange(0, [0])
    await rig.check()

    counters = await rig.ask(driver.counters)
    assert {name: counters[name] for name in DROP_NOTES} == {n: rig.drops[n] for n in DROP_NOTES}
    assert (counters["malformed"], counters["updates"], counters["frozen_rewards"]) == (1, 2, 1)
    await rig.ask(driver.clear_counters)
    assert not any((await rig.ask(driver.counters)).values())


@with_registers
async def links_can_be_forced(dut: Any) -> None:
    rig = await _Rig.start(dut)
    driver, last = rig.driver, rig.links[-1]
    await rig.set_carriers([])
    await rig.ask(driver.write, "force_up", 2**rig.router.ports - 1)
    await rig.ask(driver.write, "force_down", 1 << last)
    rig.oracle.up = [link != last for link in rig.links]
    links = await rig.ask(driver.links)
    assert [(each["alive"], each["neighbour"]) for each in links] == [
        *zip(rig.oracle.up, rig.neighbours, strict=True)
    ]
    assert await rig.ask(driver.read, "own_address") == rig.address

    rig.received[last].clear()
    rig.put(last, Packet(Kind.HELLO, rig.neighbours[last]))
    for link in rig.links:
        await rig.exchange(0, rig.traffic.dumb(0, link, 1))
        await rig.exchange(0, rig.probe(rig.traffic.far[0]))
    await rig.drain()
    assert not rig.received[last], "A link that is forced down has sent something."
    await rig.check()


@with_registers
async def commands_lose_no_reward(dut: Any) -> None:
    """Given the `cycles`, a command comes in every phase of a train of acknowledgments."""
    rig = await _Rig.start(dut)
    far, period = rig.traffic.far[0], rig.router.timing["ack_interval"] + 4
    for phase in range(min(period, rig.cycles // 100)):
        for _ in range(3):
            ack = rig.lesson(0, far, 100 + rig.traffic.bits(10))
            rig.put(0, ack)
            rig.rest(0, period - len(ack.encode()))
        await rig.run(3 * period // 2 + phase)
        await rig.ask(rig.driver.write, "command", Command.READ_SLOT)
        await rig.run(period)
    await rig.check()
    await rig.require_the_oracles_entry(far)


@with_registers
async def a_table_saved_reset_and_reloaded_routes_as_before(dut: Any) -> None:
    rig = await _Rig.start(dut)
    driver, destinations = rig.driver, rig.traffic.far[: min(2, rig.router.entries)]
    probes = [rig.probe(destination) for destination in 3 * destinations]

    async def routes() -> list[int]:
        """As the router's outputs bear out."""
        await rig.set("exploration", 0)
        fates = [await rig.exchange(0, probe) for probe in probes]
        await rig.check()
        return [fate.port for fate in fates if isinstance(fate, Sent)]

    for number, destination in enumerate(destinations, 1):
        link = -number % rig.router.ports
        await rig.exchange(0, rig.lesson(0, destination, 5000))
        await rig.exchange(link, rig.lesson(link, destination, 100))
    before = await routes()
    keys = [await rig.ask(driver.key, destination) for destination in destinations]
    readings = [await rig.ask(driver.read_key, key) for key in keys]
    saved = [reading.entry for reading in readings if reading]
    assert len(saved) == len(keys)

    await rig.reset()
    assert await rig.ask(driver.read_key, keys[0]) is None
    await rig.ask(driver.restore, saved)
    rig.oracle.spp.restore(saved)
    assert await routes() == before
