"""The bench's tests of the hop router's registers, under cocotbext-axi's master."""

from collections import Counter
from typing import Any, Self

from .....hdl.router.hop.packet import LOSS_BITS
from .....hdl.router.hop.rules import SAMPLE_TICKS
from .....hdl.router.packet import Kind
from ....registers.bench import with_registers
from ...bus_access import BusAccess
from ...packets import Packet
from ..meter import take_sample
from ..packets import Entry
from .rig import Rig


class _Rig(Rig, BusAccess):
    @classmethod
    async def start(cls, dut: Any) -> Self:
        rig = cls(dut)
        rig.release_bus()
        await rig.reset()
        await rig.connect(dut)
        await rig.bring_up()
        return rig

    async def read(self, *names: str) -> list[int]:
        return [await self.ask(self.driver.read, name) for name in names]

    async def write(self, **values: int) -> None:
        for name, value in values.items():
            await self.ask(self.driver.write, name, value)


@with_registers
async def every_register_answers(dut: Any) -> None:
    """The links have no carrier, so that forcing them changes no route."""
    rig = _Rig(dut)
    rig.release_bus()
    await rig.reset()
    rig.levels["link_up"] = 0
    for neighbour in rig.neighbours:
        neighbour.silent = True
    await rig.connect(dut)
    await rig.exercise_registers()


@with_registers
async def routes_can_be_read(dut: Any) -> None:
    """They are the oracle's, by address and by slot. An unknown address is not found."""
    rig = await _Rig.start(dut)
    destinations = await rig.teach_one_behind_each_link()
    await rig.teach(rig.links[-1], Entry(destinations[0], 5000, sequence=0))
    await rig.teach(0, Entry(rig.address, request=1))
    due = [rig.address, rig.oracle.own.sequence, len(destinations)]
    assert await rig.read("own_address", "own_sequence", "slots_used") == due
    routes = await rig.ask(rig.driver.routes)
    assert sorted(each.address for each in routes) == sorted(destinations)
    for found in routes:
        route = rig.oracle.routes[found.address]
        due = [route[name] for name in ("distance", "sequence", "base_port", "feasible", "allowed")]
        assert [found.distance, found.sequence, found.base, found.feasible, found.allowed] == due
        assert found.used == 1 << found.base, f"It read {found}."
    assert await rig.ask(rig.driver.route, routes[-1].address) == routes[-1]
    assert await rig.ask(rig.driver.route, rig.address) is None


@with_registers
async def links_and_counters_can_be_read(dut: Any) -> None:
    rig = await _Rig.start(dut)
    driver, last, loss = rig.driver, rig.links[-1], 1 << LOSS_BITS - 2
    rig.neighbours[last].loss = loss
    await rig.teach(last)
    await rig.run(SAMPLE_TICKS << rig.router.tick_shift)
    found = (await rig.ask(driver.links))[last]
    meter = rig.oracle.meters[last].copy()
    meter.loss_out = loss
    take_sample(meter, 0, 0, 0, rig.router.tick_shift)
    due = {"alive": 1, "neighbour": rig.neighbours[last].address, "loss": loss}
    assert found == due | {"distance": meter.distance, "price": meter.price}, f"It read {found}."

    rig.neighbours[0].send([0])
    rig.drops["malformed"] += 1
    rig.put(0, rig.packet(rig.far[0]))
    await rig.check()
    assert +Counter(await rig.ask(driver.counters)) == +rig.drops
    await rig.ask(driver.clear_counters)
    assert not any((await rig.ask(driver.counters)).values())


@with_registers
async def links_can_be_forced(dut: Any) -> None:
    """Link 0 is forced up with no carrier and goes on working. Then it is forced down as well."""
    rig = await _Rig.start(dut)
    to, everyone = rig.far[0], (1 << rig.router.ports) - 1
    await rig.teach(0, Entry(to, 10))
    await rig.write(force_up=1)
    rig.levels["link_up"] &= ~1
    rig.put(0, rig.packet(to))
    await rig.check()
    assert await rig.read("links_alive") == [everyone]

    rig.oracle.set_link(0, None)
    await rig.write(force_down=1)
    await rig.settle()
    assert await rig.read("links_alive") == [everyone - 1]
    neighbour = rig.neighbours[0]
    neighbour.restart()
    neighbour.send(Packet(Kind.HELLO, neighbour.address))
    await rig.run(100)
    assert not neighbour.hellos + neighbour.advertisements, "A link that is forced down has spoken."
    await rig.write(force_down=0)
    await rig.welcome_back(0)
    rig.put(0, rig.packet(to))
    await rig.check()
