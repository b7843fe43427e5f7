"""The bench's tests of smart packets and acknowledgments in transit."""

from dataclasses import replace
from typing import Any

import cocotb

from ....hdl.router.packet import Kind
from ..packets import Packet
from .oracle import Sent
from .rig import Rig


@cocotb.test()
async def smart_packets_follow_the_rewards(dut: Any) -> None:
    """Few keys, so that most lookups hit. Links come and go, and the last class has a goal."""
    rig = await Rig.start(dut)
    traffic = rig.traffic
    rig.set_goal(rig.router.qos_classes - 1, 1 + traffic.bits(3), traffic.bits(12))
    while rig.cycle < 2 * rig.cycles:
        link, to = traffic.pick(rig.links), traffic.pick([traffic.far[0]] * 3 + rig.neighbours[:1])
        onward, source = traffic.pick(rig.links), traffic.far[-1]
        draw = rig.rng.random()
        if draw < 0.3:
            ack = traffic.ack(link, onward, traffic.length())
            ack = replace(ack, source=to, destination=source if ack.hops > 2 else rig.address)
            await rig.exchange(link, ack)
        elif draw < 0.85:
            # Long enough to have visited other neighbours.
            smart = traffic.smart(link, to, max(traffic.length(), min(4, rig.router.hop_limit)))
            await rig.exchange(link, replace(smart, source=source))
        elif draw < 0.93:
            await rig.exchange(link, traffic.guided(link, onward, traffic.length()))
        else:
            await rig.set_carriers([each for each in rig.links if rig.rng.random() < 0.6])
            await rig.exchange(link, traffic.smart(link, to, 2))
            await rig.exchange(link, traffic.sound(link))
            await rig.set_carriers(rig.links)
    await rig.check()


def erase_loops(walk: list[int]) -> list[int]:
    """Follow a walk, and cut each loop out as it closes."""
    path: list[int] = []
    for address in walk:
        path = [*path[: path.index(address) if address in path else None], address]
    return path


@cocotb.test()
async def loops_are_erased(dut: Any) -> None:
    """The oracle here looks at addresses only, and the router at the map's pointers only."""
    rig = await Rig.start(dut)
    while rig.cycle < rig.cycles:
        link = rig.traffic.pick(rig.links)
        hops = max(rig.traffic.length(), min(rig.router.map_words, 8))
        smart = rig.traffic.smart(link, rig.address, hops)
        if await rig.exchange(link, smart):
            await rig.drain()
            ack = Packet.decode(rig.packets(link)[-1].beats)
            path = erase_loops(list(smart.route[::-1]))
            assert ack.kind == Kind.ACK
            assert ack.map == tuple(smart.map[smart.route.index(each)] for each in path)
    await rig.check()


@cocotb.test()
async def smart_packets_leave_on_time(dut: Any) -> None:
    """From the last beat in to the first beat out, with a cycle for each hop of the map."""
    rig = await Rig.start(dut)
    router = rig.router
    for hops in (each for each in (2, 4, router.hop_limit) if 2 <= each <= router.hop_limit):
        smart = rig.traffic.smart(0, rig.traffic.far[0], hops)
        due = len(smart.encode()) - 1 + router.timing["smart_forwarding"] + hops - 4
        # A hello that is leaving would go first.
        if rig.cycle % router.hello_cycles + due + 8 > router.hello_cycles:
            await rig.run(router.hello_cycles - rig.cycle % router.hello_cycles + 8)
        began, fate = rig.cycle, await rig.exchange(0, smart)
        await rig.drain()
        assert isinstance(fate, Sent)
        took = rig.packets(fate.port)[-1].first - began
        assert took == due or smart.destination in rig.neighbours, f"{took} cycles, not {due}."
    await rig.check()


@cocotb.test()
async def acknowledgments_on_all_links_at_once(dut: Any) -> None:
    """All reward one key, which is the processor's slowest case, and none waits for it."""
    rig = await Rig.start(dut)
    hops, rounds, timing = min(4, rig.router.map_words), 4, rig.router.timing
    for link in rig.distinct_links:
        for _ in range(rounds):
            ack = rig.traffic.ack(link, rig.onward(link), hops)
            rig.put(link, replace(ack, source=rig.traffic.far[0], qos=0))
    began = rig.cycle
    await rig.drain()
    if hops > 2:
        leaving = sorted(f.first - began for link in rig.links for f in rig.packets(link))
        due = leaving[0] + (len(leaving) - 1) * timing["ack_interval"]
        assert leaving[0] <= 8 + timing["smart_forwarding"]
        assert leaving[-1] <= due + 4, f"They left in cycles {leaving}."
    await rig.check()
