"""The bench's tests of what a router refuses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cocotb

from .....hdl.router.hop.packet import DATA_HEADER, MAX_ADDRESS_BITS, VERSION, Kind
from .....hdl.router.packet import NO_ADDRESS
from .....hdl.router.packet import Kind as FirstKind
from ...packets import Packet, plain_map, unpack
from ..packets import Advertisement, Entry
from .rig import Rig


def _malformed(rig: Rig) -> Iterator[list[int]]:
    """Yield a packet with each fault that the manual lists."""
    router, good, sender = rig.router, rig.packet(rig.address), rig.neighbours[0].address
    too_wide = 1 << router.address_bits
    yield replace(good, version=VERSION + 1).encode()
    for kind in (0, 3):
        yield replace(good, kind=kind).encode()
    yield replace(good, source=too_wide).encode()
    yield replace(good, destination=too_wide | rig.address).encode()
    if router.qos_classes < 1 << DATA_HEADER["qos"].width:
        yield replace(good, qos=router.qos_classes).encode()
    yield good.encode()[:1]
    yield good.encode()[:2]
    hello = Packet(FirstKind.HELLO, sender).encode()
    yield hello[:1]
    yield [*hello, 0]
    yield Packet(
        FirstKind.DUMB, sender, rig.address, plain_map(sender, rig.address), 1, (0,)
    ).encode()
    yield Advertisement((Entry(NO_ADDRESS, 1),)).encode()
    if router.address_bits < MAX_ADDRESS_BITS:
        yield Advertisement((Entry(too_wide | rig.far[0], 1),)).encode()


@cocotb.test()
async def each_bad_packet_is_counted_once(dut: Any) -> None:
    """A good packet follows each at once. The local input has bad payloads of its own."""
    rig = await Rig.start(dut)
    router = rig.router
    for beats in _malformed(rig):
        rig.neighbours[0].send(beats, gaps=0.1)
        rig.drops["malformed"] += 1
        rig.put(0, rig.packet(rig.address, rig.unhurried_beats))
    classes = range(router.qos_classes, 1 << router.qos_bits)
    for to, qos in [(NO_ADDRESS, 0), *((rig.address, qos) for qos in classes)]:
        rig.send(router.ports, rig.dice.payload(2), tdest=to, tuser=qos)
        rig.drops["malformed"] += 1
        rig.put(router.ports, rig.packet(rig.address))
    await rig.check()


def _noise(rig: Rig) -> list[int]:
    """Return random beats that cannot pass for a hello or an advertisement, nor be delivered."""
    dice = rig.dice
    beats = list(dice.payload(1 + dice.bits(2)))
    if dice.bits(1):
        beats[0] = beats[0] & ~0x7FF | rig.packet(rig.address).encode()[0] & 0x7FF
    header = unpack(DATA_HEADER, beats[0])
    return _noise(rig) if header["version"] <= VERSION and header["kind"] != Kind.DATA else beats


@cocotb.test()
async def a_flood_of_garbage(dut: Any) -> None:
    """It comes back to back on all links. Each packet is counted, and no route changes."""
    rig = await Rig.start(dut)
    destinations = await rig.teach_one_behind_each_link()
    for neighbour in rig.neighbours:
        for _ in range(rig.cycles // 5):
            neighbour.send(_noise(rig))
            rig.drops["malformed"] += 1
    await rig.settle()
    for link in rig.links:
        for to in (rig.address, *destinations):
            rig.put(link, rig.packet(to, rig.unhurried_beats))
    await rig.check()
