"""The bench's tests of a link's state: hellos, carriers, pacing and lost packets."""

from itertools import pairwise
from typing import Any

import cocotb

from .....hdl.router.hop.packet import MAX_ENTRIES, PACE_CYCLES
from .....hdl.router.packet import Kind
from .....hdl.router.rules import SILENT_PERIODS
from ...packets import Packet
from ..packets import Advertisement, Entry
from .rig import LINK_DELAY, Rig


@cocotb.test()
async def links_are_measured(dut: Any) -> None:
    """A link's distance follows a real change of its delay, and ignores jitter."""
    rig = await Rig.start(dut)
    neighbour = rig.neighbours[0]
    assert rig.output("links_alive") == (1 << rig.router.ports) - 1
    assert {hello.source for _, hello in neighbour.hellos} == {rig.address}
    neighbour.send(Packet(Kind.HELLO, neighbour.address))
    await rig.teach(0, Entry(rig.far[0], 0))
    assert sum(hello.guided for _, hello in neighbour.hellos) == 1, "A hello went unanswered."
    for delay, changes in ((LINK_DELAY + 16, False), (LINK_DELAY // 4, True), (40_000, True)):
        neighbour.delay = delay
        neighbour.greet()
        # A tick can be so long that the delays cannot be told apart.
        if changes and abs(rig.distance_of(delay) - rig.oracle.meters[0].distance) > 2:
            rig.oracle.set_link(0, rig.distance_of(delay))
        await rig.settle()
    await rig.check()


@cocotb.test()
async def a_silent_link_is_given_up(dut: Any) -> None:
    """Given the `cycles`. Until then, it gets an advertisement in every hello period.

    The neighbour goes on sending hellos of its own, as it would if only its receiver had failed.
    """
    rig = await Rig.start(dut)
    period, neighbour = rig.router.hello_cycles, rig.neighbours[0]
    if not rig.has_time_for((SILENT_PERIODS + 3) * period):
        return
    await rig.teach(0, Entry(rig.far[0], 0))
    neighbour.greet()
    await rig.run(8)
    neighbour.silent, before = True, len(neighbour.advertisements)
    await rig.run((SILENT_PERIODS - 1) * period - 16)
    assert rig.output("links_alive") & 1, "A neighbour was given up too soon."
    assert len(neighbour.advertisements) - before >= SILENT_PERIODS - 2
    rig.oracle.set_link(0, None)
    neighbour.send(Packet(Kind.HELLO, neighbour.address))
    await rig.run(period + 48)
    assert not rig.output("links_alive") & 1, "A silent neighbour was not given up."
    await rig.settle()
    neighbour.silent = False
    await rig.welcome_back(0)
    await rig.check()


@cocotb.test()
async def advertisements_keep_to_the_neighbours_pace(dut: Any) -> None:
    """They are also gapless, and the router asks for a pace that its own directory can follow."""
    rig = await Rig.start(dut)
    slow = rig.neighbours[-1]
    slow.pace = 9
    await rig.teach(rig.links[-1])
    before = len(slow.advertisements)
    for sequence in range(3):
        await rig.teach(0, *(Entry(to, 9, sequence=sequence) for to in rig.far[: 3 * MAX_ENTRIES]))
    frames = [frame for frame, _ in slow.advertisements[before:]]
    assert min(b.first - a.first for a, b in pairwise(frames)) >= PACE_CYCLES * slow.pace
    assert all(each.last - each.first == len(each.beats) - 1 for each in frames)
    assert {each.pace for _, each in slow.advertisements} == {rig.router.ports + 1}
    await rig.check()


@cocotb.test()
async def lost_packets_are_noticed_and_made_good(dut: Any) -> None:
    """The router reports the loss and asks for all entries again, and it answers such a request."""
    rig = await Rig.start(dut)
    neighbour, to = rig.neighbours[0], rig.far[0]
    await rig.teach(0, Entry(to, 10))

    async def next_advertisement(sequence: int) -> Advertisement:
        await rig.teach(0, Entry(to, 10, sequence=sequence))
        return neighbour.advertisements[-1][1]

    assert not (await next_advertisement(1)).missing
    before = len(neighbour.advertisements)
    for lost in (1, 0, 3, 0, 0, 1):
        for _ in range(lost):
            neighbour.send(None)
        rig.put(0, rig.packet(rig.address, rig.unhurried_beats))
    await next_advertisement(2)
    assert any(each.missing for _, each in neighbour.advertisements[before:]), "No gap was noticed."
    await rig.settle()
    latest = await next_advertisement(3)
    assert not latest.missing, "The router goes on asking after it has been answered."
    assert latest.loss == neighbour.meter.loss_in > 0, f"The loss is reported as {latest.loss}."

    before = len(neighbour.advertisements)
    neighbour.told.clear()
    neighbour.advertise(missing=1)
    await rig.until(
        lambda: neighbour.told.keys() == {rig.address, to},
        rig.patience + rig.budget_cycles,
        "The router has not sent its entries again.",
    )
    assert any(each.resending for _, each in neighbour.advertisements[before:])
    await rig.check()


@cocotb.test()
async def a_packet_cut_by_its_carrier_is_dropped(dut: Any) -> None:
    """Data loses its carrier in its head and in its payload, and so do other kinds of packet."""
    rig = await Rig.start(dut)
    last, neighbour = rig.links[-1], rig.neighbours[0]
    data = rig.packet(rig.address, min(rig.router.payload_beats, 12)).encode()
    advertisement = Advertisement((Entry(rig.far[0]),) * 2).encode()
    hello = Packet(Kind.HELLO, neighbour.address).encode()
    cuts = [(data, len(data) - 1), (data, 2), (advertisement, 2), (data, 1), (hello, 1)]
    for number, (beats, length) in enumerate(cuts[: max(2, rig.cycles // 300)]):
        # The packet before it is still on its way through the router, and must survive.
        rig.put(0, rig.packet(rig.address, rig.unhurried_beats))
        await rig.flush([0])
        neighbour.silent = True
        rig.oracle.set_link(0, None)
        await rig.cut_short(0, beats, length, silent=number % 2 == 0)
        rig.drops["malformed"] += 1
        await rig.set_carrier(0, up=False)
        await rig.set_carrier(0, up=True)
        rig.put(last, rig.packet(rig.address, rig.unhurried_beats))
        rig.put(0, rig.packet(rig.address, rig.unhurried_beats))
        await rig.check()


@cocotb.test()
async def data_queued_for_a_fallen_link_is_counted(dut: Any) -> None:
    """It waits at a stalled output when the link falls."""
    rig = await Rig.start(dut)
    to, local = rig.far[0], rig.router.ports
    await rig.teach(0, Entry(to, 10))
    rig.stalling[0] = 1
    for _ in range(6):
        rig.put(local, rig.packet(to, 1))
    await rig.flush([local])
    await rig.run(100)
    await rig.set_carrier(0, up=False)
    assert (await rig.check("link_drops", "queue_drops"))["link_drops"] > 0
