"""The bench's tests of hellos and carriers."""

from typing import Any

import cocotb

from ....hdl.router.packet import HEADER, Kind
from ....hdl.router.rules import SILENT_PERIODS
from ..packets import Packet
from .oracle import Sent
from .rig import Rig

_STAMPS = 1 << HEADER["delay"].width
_PORT_CYCLES = 8
"""A stamp may be out by so much, for the registers between a port and the clock."""


def _hellos(rig: Rig, link: int, reply: bool) -> list[tuple[int, Packet]]:
    packets = [(frame.first, Packet.decode(frame.beats)) for frame in rig.received[link]]
    return [(at, each) for at, each in packets if each.kind == Kind.HELLO and each.guided == reply]


def _apart(stamp: int, other: int) -> int:
    return min((stamp - other) % _STAMPS, (other - stamp) % _STAMPS)


@cocotb.test()
async def neighbours_are_learned_and_measured(dut: Any) -> None:
    """The router's clock is near 0, so the stamps of long round trips have wrapped."""
    rig = Rig(dut)
    given, rig.levels["neighbours"] = rig.levels["neighbours"], 0
    await rig.reset()
    traffic, router, everyone = rig.traffic, rig.router, (1 << rig.router.ports) - 1
    assert rig.output("links_alive") == 0
    for link in rig.links:
        (sent_at, hello), *_ = _hellos(rig, link, reply=False)
        assert hello == Packet(Kind.HELLO, rig.address, delay=hello.delay)
        trip = rig.oracle.link_delays[link] = traffic.pick(range(500, 50_000))
        stamp = (hello.delay + rig.cycle - sent_at - 2 * trip) % _STAMPS
        rig.put(link, Packet(Kind.HELLO, rig.neighbours[link], guided=1, delay=stamp))
        rig.put(link, Packet(Kind.HELLO, rig.neighbours[link]))
    # The first reply sticks in a stalled output, and so a second is held inside the router.
    rig.stalling = [1.0] * len(rig.stalling)
    await rig.run(16)
    for link in rig.links:
        rig.put(link, Packet(Kind.HELLO, rig.neighbours[link], delay=_STAMPS - 1))
    heard_at = rig.cycle
    await rig.run(24)
    rig.stalling = [0.0] * len(rig.stalling)
    await rig.run(12)
    assert rig.output("links_alive") == everyone
    for link in rig.links:
        _, (sent_at, reply) = _hellos(rig, link, reply=True)
        assert _apart(reply.delay, sent_at - heard_at - 3) <= _PORT_CYCLES, "A stamp is wrong."

    last = rig.distinct_links[-1]
    if router.hop_limit > 1:
        guided = traffic.guided(0, last, 3).encode()
        rig.send(0, guided)
        await rig.run(64)
        (frame,) = rig.packets(last)
        due = rig.oracle.receive(0, guided)
        assert isinstance(due, Sent)
        measured, true = (Packet.decode(each).map[-1] for each in (frame.beats, due.beats))
        assert measured.address == true.address
        assert abs(measured.delay - true.delay) <= max(1, _PORT_CYCLES >> router.tick_shift)

    if router.hello_cycles * SILENT_PERIODS <= 2 * rig.cycles:
        await rig.run(max(1, heard_at + (SILENT_PERIODS - 1) * router.hello_cycles - rig.cycle))
        assert rig.output("links_alive") == everyone, "A neighbour was forgotten too soon."
        await rig.run(router.hello_cycles + 16)
        assert rig.output("links_alive") == 0, "A silent neighbour was not forgotten."
        assert len(_hellos(rig, 0, reply=False)) == 1 + (rig.cycle - 8) // router.hello_cycles
    rig.levels["neighbours"] = given
    await rig.set_carriers([last])
    assert rig.output("links_alive") == 1 << last


@cocotb.test()
async def a_packet_cut_by_its_carrier_is_dropped(dut: Any) -> None:
    """Packets of each kind lose their carrier after each beat. Whole ones come on either side."""
    rig = await Rig.start(dut)
    traffic, onward = rig.traffic, rig.onward(0)
    dumb = traffic.dumb(0, onward, min(rig.router.payload_beats, 8))
    hello = Packet(Kind.HELLO, rig.neighbours[0])
    for packet in (dumb, traffic.ack(0, None, 2), hello):
        beats = packet.encode()
        for length in range(1, len(beats)):
            rig.put(0, traffic.dumb(0, None, 1))
            # Some links fall silent with their carrier, and others bring the rest regardless.
            await rig.cut_short(0, beats, length, silent=bool(length % 2))
            await rig.run(_PORT_CYCLES)
            rig.expect("malformed")
            await rig.exchange(0, traffic.dumb(0, None, 1))
    await rig.check()
