"""The bench's tests of the data path: line rate, stalls, priority and full queues."""

from collections.abc import Sequence
from typing import Any

import cocotb

from .....hdl.router.hop.packet import HEAD_BEATS
from .rig import Rig
from .scoreboard import Journey

LINE_RATE_BEATS = 32
"""Packets of this length, head included, pass every port at line rate."""
_CROSSING_CYCLES = 128
"""This is more than a packet takes to cross an idle router, apart from its own length."""


def _require_line_rate(rig: Rig, journeys: Sequence[Journey], began: int) -> None:
    """Packets that came back to back from the cycle `began` must have left no backlog."""
    lengths = [HEAD_BEATS + len(each.packet.payload) for each in journeys]
    # Hellos and advertisements share the links.
    control = 16 * (1 + sum(lengths) // rig.router.hello_cycles)
    allowed = sum(lengths) + max(lengths) + _CROSSING_CYCLES + control
    allowed += 3 * rig.router.switch.decision_period
    frame = journeys[-1].frame
    assert frame and frame.last - began <= allowed, (
        f"Input {journeys[0].input} fell behind: {sum(lengths)} beats took until {frame}."
    )


@cocotb.test()
async def links_at_line_rate(dut: Any) -> None:
    """Each link's packets come back to back, and all go to the next link."""
    rig = await Rig.start(dut)
    router, destinations = rig.router, await rig.teach_one_behind_each_link()
    lengths = [rig.unhurried_beats, min(router.payload_beats, LINE_RATE_BEATS - HEAD_BEATS)]
    began, count = rig.cycle, 2 + rig.cycles // sum(lengths)
    flows = [
        [
            rig.put(link - 1 if link else rig.links[-1], rig.packet(to, beats, qos=0))
            for beats in count * lengths
        ]
        for link, to in enumerate(destinations)
    ]
    if not (await rig.check()).total():
        for journeys in flows:
            _require_line_rate(rig, journeys, began)


@cocotb.test()
async def local_ports_at_line_rate(dut: Any) -> None:
    """Each local input fills a link of its own, while packets for here fill each local output."""
    rig = await Rig.start(dut)
    router, destinations = rig.router, await rig.teach_one_behind_each_link()
    beats, began = min(router.payload_beats, LINE_RATE_BEATS - HEAD_BEATS), rig.cycle
    flows = []
    for link, to in enumerate(destinations[: router.local_ports]):
        local, count = router.ports + link, 2 + rig.cycles // LINE_RATE_BEATS
        flows.append([rig.put(local, rig.packet(to, beats, qos=0)) for _ in range(count)])
        probes = (rig.packet(rig.address) for _ in range(64 * router.local_ports))
        like = next(each for each in probes if local in rig.oracle.fate(each))
        fields = {"source": like.source, "stream": like.stream, "qos": 0}
        flows.append(
            [rig.put(link, rig.packet(rig.address, beats, **fields)) for _ in range(count)]
        )
    dropped = (await rig.check()).total()
    if not dropped and beats == LINE_RATE_BEATS - HEAD_BEATS:
        for journeys in flows:
            _require_line_rate(rig, journeys, began)


def put_random_data(rig: Rig, destinations: Sequence[int], cycles: int, gaps: float) -> None:
    """Queue about so many cycles of packets at every input, for these destinations and for here."""
    dice, router = rig.dice, rig.router
    for port in range(router.switch_ports):
        remaining = cycles
        while remaining > 0:
            beats = min(router.payload_beats, 1 + dice.bits(dice.pick([1, 4, 5])))
            rig.put(port, rig.packet(dice.pick([rig.address, *destinations]), beats), gaps)
            remaining -= 2 * beats + 16


@cocotb.test()
async def data_with_gaps_and_stalls(dut: Any) -> None:
    """For all outputs at once. Given the `cycles`, some have the longest payload, or one more."""
    rig = await Rig.start(dut)
    router, destinations = rig.router, await rig.teach_one_behind_each_link()
    if router.frame_beats <= min(rig.cycles, router.hello_cycles):
        for port in (0, router.ports):
            for beats in (router.payload_beats, router.payload_beats + 1):
                rig.put(port, rig.packet(destinations[-1], beats))
            await rig.check()
    rig.stalling = [rig.dice.pick([0.1, 0.5]) for _ in rig.stalling]
    put_random_data(rig, destinations, rig.cycles, gaps=0.2)
    await rig.flush(range(router.switch_ports))
    await rig.check("queue_drops", "lookup_drops")


@cocotb.test()
async def the_shortest_packets_leave_or_are_counted(dut: Any) -> None:
    """They come back to back on all inputs, which is more than the shared lookup can serve."""
    rig = await Rig.start(dut)
    destinations = await rig.teach_one_behind_each_link()
    for port in range(rig.router.switch_ports):
        for _ in range(rig.cycles // (12 if port in rig.links else 100)):
            rig.put(port, rig.packet(destinations[(port + 1) % len(destinations)]))
    await rig.check("queue_drops", "lookup_drops")
    assert rig.scoreboard.departures > 0


@cocotb.test()
async def priority_overtakes(dut: Any) -> None:
    """Behind a backlog at a stalled output comes a packet of the last class."""
    rig = await Rig.start(dut)
    router, to = rig.router, (await rig.teach_one_behind_each_link())[-1]
    beats = min(router.payload_beats, 8)
    count = 14 * router.switch.decision_period // (HEAD_BEATS + beats)
    if router.qos_classes == 1 or (HEAD_BEATS + beats) * count + 64 > router.queue_beats:
        return
    for port in (0, router.ports):
        rig.stalling[: router.ports] = [1.0] * router.ports
        *_, last = (rig.put(port, rig.packet(to, beats, qos=0)) for _ in range(count))
        urgent = rig.put(port, rig.packet(to, beats, qos=router.qos_classes - 1))
        await rig.flush([port])
        await rig.run(_CROSSING_CYCLES)
        await rig.check("lookup_drops")
        if urgent.frame and last.frame:
            assert urgent.frame.first < last.frame.first, "The packet with priority left last."


@cocotb.test()
async def a_full_queue_drops_and_holds_up_no_other(dut: Any) -> None:
    """Filling a queue takes as many `cycles` as it has beats."""
    rig = await Rig.start(dut)
    router, to = rig.router, (await rig.teach_one_behind_each_link())[0]
    beats, fills = min(router.payload_beats, 14), rig.has_time_for(router.queue_beats)
    rig.stalling[0] = 1
    wanted = (router.queue_beats if fills else rig.cycles) + 2 * _CROSSING_CYCLES
    journeys = [
        rig.put(number % router.ports, rig.packet(to, beats, qos=0))
        for number in range(wanted // (HEAD_BEATS + beats))
    ]
    await rig.flush(rig.links)
    await rig.run(_CROSSING_CYCLES)
    other = rig.put(0, rig.packet(rig.address))
    await rig.until(lambda: other.frame, 4 * _CROSSING_CYCLES, "A full queue blocks its input.")
    dropped = await rig.check("queue_drops", "lookup_drops")
    kept = sum(each.frame is not None for each in journeys) * (HEAD_BEATS + beats)
    assert not fills or dropped.total() > 0, f"A queue held {kept} beats."
