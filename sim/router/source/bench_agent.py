"""The bench's tests of the source agent."""

from typing import Any

import cocotb
import numpy as np

from ....hdl.router.packet import NO_ADDRESS
from ....hdl.router.rules import (
    ALERT_ACKS,
    BRIEF_SHIFT,
    CHECK_SHIFT,
    PATIENCE_SHIFT,
    QUIET_PERIOD,
    RETRY_SHIFT,
    ROUTE_SLOTS,
    SIMILAR_SHIFT,
)
from ..records import NONE
from .agent_oracle import SHORTEST_TIMEOUT, AgentOracle
from .rig import Rig


@cocotb.test()
async def the_source_follows_its_rules(dut: Any) -> None:
    """Payloads, and routes whose costs are near the margins. Most are for one flow."""
    rig = await Rig.start(dut)
    router, traffic, source = rig.router, rig.traffic, AgentOracle(rig)
    if router.timeout_cycles < SHORTEST_TIMEOUT:
        return
    flows = [(to, traffic.pick(range(router.qos_classes))) for to in traffic.others[-3:]]
    await source.send(*flows[0])
    while rig.cycle < 4 * rig.cycles:
        to, qos = flows[0] if rig.rng.random() < 0.9 else traffic.pick(flows)
        flow, draw = source.flows.get((to, qos)), rig.rng.random()
        costs = flow.costs[np.flatnonzero(flow.costs)].tolist() if flow else []
        near = traffic.pick([*costs, max(costs, default=256)])
        step = traffic.pick([0, 1, 2, 3, near >> 5, -(near >> 5), near >> 3, -(near >> 3)])
        cost = max(64, near + step + traffic.pick([-1, 0, 0, 1]))
        if draw < 0.6:
            beats = min(router.payload_beats, 1 + traffic.bits(1))
            await source.send(to, qos, beats, gaps=0.2)
        elif draw < 0.95:
            await source.acknowledge(to, qos, cost)
        else:
            out = flow.record.guided_slot if flow and draw < 0.98 else NONE
            slot = traffic.pick(range(ROUTE_SLOTS)) if out == NONE else int(out)
            await source.acknowledge(to, qos, cost, slot)
    # Given the cycles, the alert ends. Each answer would let an alert flow explore again.
    for _ in range(min(ALERT_ACKS, rig.cycles // 48)):
        await source.acknowledge(*flows[0], 64 + traffic.bits(9))
    # Given the cycles, enough for one period of probes, and for the answer to the guided one.
    for _ in range(min(QUIET_PERIOD, rig.cycles // 12)):
        await source.send(*flows[0])
        if (out := int(source.flows[flows[0]].record.guided_slot)) != NONE:
            await source.acknowledge(*flows[0], 64 + traffic.bits(9), out)
    # A route just too dear for an empty slot, and one just cheap enough. Data shows which is kept.
    to = traffic.far[0]
    await source.send(to, 0)
    for excess in (1, 0):
        dearest = int(source.flows[to, 0].costs.max())
        await source.acknowledge(to, 0, dearest + (dearest >> SIMILAR_SHIFT) + excess)
        for _ in range(2):
            await source.send(to, 0)
    await rig.check()


@cocotb.test()
async def payloads_for_nobody(dut: Any) -> None:
    rig = await Rig.start(dut)
    router, traffic = rig.router, rig.traffic
    bad = [(NO_ADDRESS, 0), (rig.address, 0)]
    bad += [(traffic.far[0], qos) for qos in range(router.qos_classes, 1 << router.qos_bits)]
    for to, qos in bad:
        rig.send(rig.local, traffic.payload(2), tdest=to, tuser=qos)
        rig.expect("malformed")
    await rig.check()


def _has_time_for_timeouts(rig: Rig) -> bool:
    return SHORTEST_TIMEOUT <= rig.router.timeout_cycles <= 2 * rig.cycles


@cocotb.test()
async def destinations_out_of_reach(dut: Any) -> None:
    """Given the `cycles`, the first is waited for a whole timeout, and the next ones far less."""
    rig = await Rig.start(dut)
    timeout, source = rig.router.timeout_cycles, AgentOracle(rig)
    if not _has_time_for_timeouts(rig):
        return
    first, *later = rig.traffic.others[-3:]
    asked = await source.send_in_vain(first, held=timeout)
    # The agent looks at a held payload about every dozen cycles.
    interval = timeout >> RETRY_SHIFT
    assert timeout // (interval + 16) < asked <= timeout // interval + 2, f"It asked {asked} times."
    asked = await source.send_in_vain(first, held=0, payloads=4)
    assert asked == 1, f"A flow that has given up asked {asked} times in a row."
    if len(later) < 2:  # Two address bits name too few destinations for the rest.
        return
    early, second = later
    await rig.run(timeout // 2)
    await source.send_in_vain(early, held=0)
    await rig.run(timeout // 2)
    await source.send_in_vain(second, held=rig.cycle - source.gave_up_at >> PATIENCE_SHIFT)


@cocotb.test()
async def a_flow_whose_routes_die_holds_briefly(dut: Any) -> None:
    """Given the `cycles`. Its guided packet is never answered."""
    rig = await Rig.start(dut)
    timeout, source, to = rig.router.timeout_cycles, AgentOracle(rig), rig.traffic.far[0]
    if not _has_time_for_timeouts(rig):
        return
    await source.send(to, 0)
    await rig.run(timeout << CHECK_SHIFT)
    await source.send(to, 0)
    await rig.check()
    await rig.run(timeout)
    await source.send_in_vain(to, held=timeout >> BRIEF_SHIFT)


@cocotb.test()
async def a_source_leaves_its_fallen_link_at_once(dut: Any) -> None:
    """First the flow has a spare route. Then it has none, and must seek one. Nothing is lost."""
    rig = await Rig.start(dut)
    source, to = AgentOracle(rig), rig.traffic.far[0]
    if len(rig.distinct_links) < 2 or source.timeout < SHORTEST_TIMEOUT:
        return
    await rig.set_carriers([0])
    await source.send(to, 0)
    await rig.set_carriers([0, 1])
    flow = source.flows[to, 0]
    await source.acknowledge(to, 0, int(flow.costs.max()) + 1, link=1)
    # Given the cycles, the alert ends, so that only the lost route can start another.
    for _ in range(min(ALERT_ACKS, rig.cycles // 48)):
        await source.acknowledge(to, 0, 4 * int(flow.costs.max()), link=1)
    assert np.count_nonzero(flow.costs) == 2
    await rig.set_carriers([1])
    for _ in range(3):
        await source.send(to, 0)
    await rig.check()
    assert np.count_nonzero(flow.costs) == 1
    # A flow that has lost every route holds its payload briefly, which must cover the answer.
    if source.timeout >> BRIEF_SHIFT >= SHORTEST_TIMEOUT:
        await rig.set_carriers([0])
        await source.send(to, 0)
        await rig.check()
