"""The bench's tests of what a router refuses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cocotb

from ....hdl.router.drops import DROP_NOTES
from ....hdl.router.packet import HEADER, VERSION, Kind
from ....hdl.router.rules import SMART_BURST
from ..packets import Hop, Packet, unpack
from .oracle import Returned
from .rig import Rig


def _known_faults(rig: Rig) -> Iterator[tuple[str, Packet | list[int]]]:
    """Each with its counter, as the manual gives it, for link 0."""
    traffic, words = rig.traffic, rig.router.map_words
    for good in (
        traffic.dumb(0, None, 1),
        traffic.ack(0, None, 2),
        traffic.smart(0, rig.address, 2),
    ):
        yield "malformed", replace(good, version=VERSION + 1)
        yield "malformed", replace(good, position=0)
        yield "malformed", good.encode()[:-1]
        yield "mismatched", replace(good, map=(Hop(rig.address), good.map[1]))
        yield "mismatched", replace(good, map=(good.map[0], good.map[0]))
    yield "malformed", [good.encode()[0]]
    yield "malformed", replace(good, payload=(0,))
    yield "malformed", replace(good, map=(good.map[0], replace(good.map[1], previous=1)))
    yield "mismatched", replace(good, guided=1, destination=traffic.far[0])
    yield "expired", traffic.smart(0, rig.address, words + 1)
    yield "expired", traffic.smart(0, traffic.far[0], words)
    if words > 2:
        dumb, ack = traffic.dumb(0, 0, 1), traffic.ack(0, 0, 3)
        yield "link_drops", replace(dumb, map=(*dumb.map[:2], Hop(rig.address)))
        yield "control_drops", replace(ack, map=(*ack.map[:2], Hop(rig.address)))


def _garbage(rig: Rig, link: int) -> list[int]:
    """Anything but a sound hello, which would change what the router measures."""
    while True:
        beats = rig.traffic.spoiled(link)
        if unpack(HEADER, beats[0])["kind"] != Kind.HELLO or rig.oracle.fault(link, beats):
            return beats


@cocotb.test()
async def each_bad_packet_is_counted_once(dut: Any) -> None:
    rig = await Rig.start(dut)
    for cause, packet in _known_faults(rig):
        assert await rig.exchange(0, packet) == cause
    await rig.check()
    while rig.cycle < rig.cycles * 3 // 2:
        link = rig.traffic.pick(rig.links)
        await rig.exchange(link, _garbage(rig, link), gaps=0.1)
    await rig.check()


@cocotb.test()
async def a_flood_of_garbage(dut: Any) -> None:
    """On all links, back to back. Each packet leaves or is counted, and the router carries on."""
    rig = await Rig.start(dut)
    offered = ending = 0
    for link in rig.links:
        while rig.queued(link) < rig.cycles // 2:
            beats = _garbage(rig, link)
            rig.send(link, beats)
            offered += 1
            ending += isinstance(rig.oracle.receive(link, beats), Returned)
    await rig.drain(patience=6)
    counts = {cause: rig.output(cause) for cause in DROP_NOTES}
    if max(counts.values()) < 2**rig.router.counter_bits - 1:
        left = sum(len(rig.packets(port)) for port in range(rig.local + 1))
        # An acknowledgment that ends here leaves no trace, unless it is dropped.
        vanished = offered - left - sum(counts.values())
        least = max(0, ending - counts["control_drops"])
        assert least <= vanished <= ending, f"{vanished} vanished, and {ending} end here: {counts}."
    rig.forget()
    rig.drops.update(counts)
    for link in rig.links:
        rig.put(link, rig.traffic.dumb(link, None, 1))
        await rig.exchange(link, rig.traffic.ack(link, link, min(3, rig.router.map_words)))
    await rig.check()


@cocotb.test()
async def smart_packets_are_rate_limited(dut: Any) -> None:
    """A burst passes whole, and then one in each `smart_interval`. Other links are not charged."""
    rig = await Rig.start(dut)
    count, spacing, last = 2 * SMART_BURST + 8, 24, rig.links[-1]
    for _ in range(count):
        rig.put(0, rig.traffic.smart(0, rig.address, 2))
        rig.rest(0, spacing - 4)
    if last:
        rig.rest(last, rig.queued(0))
        rig.put(last, rig.traffic.smart(last, rig.address, 2))
    await rig.drain()
    passed = len(rig.packets(0))
    due = min(count, SMART_BURST + (count - 1) * spacing // rig.router.smart_interval)
    assert abs(passed - due) <= 1, f"{passed} passed, and {due} should."
    assert not last or rig.packets(last)
    await rig.check("rate_limited")


@cocotb.test()
async def acknowledgments_have_room_reserved(dut: Any) -> None:
    """The longest smart packets crowd an input's queue and a stalled output's."""
    rig = await Rig.start(dut)
    hops, output = rig.router.map_words, rig.onward(0)
    if hops == 2:
        return  # Nothing passes through.
    rig.stalling[output] = 1
    for _ in range(SMART_BURST):
        rig.put(0, rig.traffic.guided(0, output, hops))
    for _ in range(2):
        rig.put(0, rig.traffic.ack(0, output, hops))
    await rig.run(rig.queued() + 12 * (2 * hops + 12))
    await rig.drain()
    kinds = [Packet.decode(frame.beats).kind for frame in rig.packets(output)]
    assert kinds.count(Kind.ACK) == 2
    assert (await rig.check("control_drops")).total() > 0
