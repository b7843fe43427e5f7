"""The bench's tests of dumb packets."""

from typing import Any

import cocotb

from ....hdl.router.packet import HOP
from ....hdl.router.rules import HOP_CYCLES
from ....hdl.switch.parameters import PAGE_BEATS
from ..packets import Packet
from .rig import Rig


def _output(rig: Rig, link: int) -> int:
    """Where `_put` sends a link's data. With a limit of one hop, none passes through."""
    return rig.onward(link) if rig.router.hop_limit > 1 else rig.local


def _put(rig: Rig, link: int, beats: int, qos: int = 0) -> None:
    beats = min(beats, rig.router.payload_beats)
    rig.put(link, rig.traffic.dumb(link, rig.onward(link), beats, qos))


@cocotb.test()
async def data_at_line_rate(dut: Any) -> None:
    """Each link's packets come back to back, and all go to the next link."""
    rig = await Rig.start(dut)
    for link in rig.distinct_links if rig.router.hop_limit > 1 else [0]:
        while rig.queued(link) < rig.cycles // 2:
            _put(rig, link, rig.traffic.pick([1, 1, 2, 9]))
    ends = rig.cycle + rig.queued()
    await rig.drain()
    last = rig.packets(_output(rig, 0))[-1].first
    assert last <= ends + 32 + 3 * rig.router.switch.decision_period, "A backlog grew."
    await rig.check(*[] if rig.queue_holds(3) else ["queue_drops"])


@cocotb.test()
async def data_with_gaps_and_stalls(dut: Any) -> None:
    """For all outputs at once. Given the `cycles`, one has the longest payload, and one more."""
    rig = await Rig.start(dut)
    router, traffic = rig.router, rig.traffic
    if router.frame_beats <= rig.cycles:
        for beats in (router.payload_beats, router.frame_beats):
            rig.put(0, traffic.dumb(0, None, beats))
        await rig.check()
    rig.stalling = [traffic.pick([0.1, 0.5]) for _ in rig.stalling]
    for link in rig.distinct_links:
        while rig.queued(link) < rig.cycles // 2:
            beats = min(router.payload_beats, 1 + traffic.bits(4))
            rig.put(link, traffic.dumb(link, traffic.pick([None, *rig.links]), beats), gaps=0.2)
    await rig.run(rig.queued())
    await rig.check("queue_drops")


@cocotb.test()
async def priority_overtakes(dut: Any) -> None:
    """Behind a backlog at a stalled output come a packet of the last class, and acknowledgments."""
    rig = await Rig.start(dut)
    router, output = rig.router, _output(rig, 0)
    rig.stalling[output] = 1
    while rig.queued(0) < min(router.queue_beats - 32, 14 * router.switch.decision_period):
        _put(rig, 0, 8)
    _put(rig, 0, 1, qos=router.qos_classes - 1)
    await rig.run(rig.queued() + 32)
    acks = 3 * (output != rig.local)
    for _ in range(acks):
        await rig.exchange(0, rig.traffic.ack(0, output, 3))
    await rig.drain()
    frames = rig.packets(output)
    classes = [Packet.decode(f.beats).qos if acks else f.qos for f in frames]
    if router.qos_classes > 1 and rig.queue_holds(14):
        assert classes[-1] == 0, "The packet with priority left last."
    if acks:
        with_data = [bool(Packet.decode(frame.beats).payload) for frame in frames]
        assert not any(with_data[1 : 1 + acks][: len(frames) - 2]), "Data overtook control."
    await rig.check(*[] if rig.queue_holds(1) else ["queue_drops"])


@cocotb.test()
async def a_full_queue_drops_and_is_measured(dut: Any) -> None:
    """Filling a queue takes as many `cycles` as it has beats."""
    rig = await Rig.start(dut)
    router, output = rig.router, _output(rig, 0)
    fills = router.queue_beats <= rig.cycles
    rig.stalling[output] = 1
    while rig.queued(0) < min(router.queue_beats, rig.cycles) * 5 // 4 + 128:
        _put(rig, 0, 12)
    await rig.run(rig.queued() + 8)
    if fills and output != rig.local:
        rig.send(0, rig.traffic.guided(0, output, 3).encode())
        await rig.run(48)
        await rig.drain()
        (probe,) = (f for f in rig.packets(output) if not Packet.decode(f.beats).payload)
        rig.received[output].remove(probe)
        hop = Packet.decode(probe.beats).map[-1]
        waiting = sum(len(frame.beats) for frame in rig.packets(output))
        error = abs((hop.delay << router.tick_shift) - HOP_CYCLES - waiting)
        assert error <= 4 * PAGE_BEATS + (1 << router.tick_shift), f"{hop}, behind {waiting}."
        dropped = min(rig.output("queue_drops"), 2 ** HOP["loss"].width - 1)
        assert hop.loss <= dropped or router.counter_bits < HOP["loss"].width
        assert hop.loss > 0 or router.hello_cycles < 256
    assert (await rig.check("queue_drops")).total() > 0 or not fills
