"""The cocotb bench of the exported router: its self-test, and the tests of each of its parts."""

from typing import Any

import cocotb

from .agent_oracle import SHORTEST_TIMEOUT, AgentOracle
from .bench_agent import (
    a_flow_whose_routes_die_holds_briefly,
    a_source_leaves_its_fallen_link_at_once,
    destinations_out_of_reach,
    payloads_for_nobody,
    the_source_follows_its_rules,
)
from .bench_control import (
    acknowledgments_on_all_links_at_once,
    loops_are_erased,
    smart_packets_follow_the_rewards,
    smart_packets_leave_on_time,
)
from .bench_data import (
    a_full_queue_drops_and_is_measured,
    data_at_line_rate,
    data_with_gaps_and_stalls,
    priority_overtakes,
)
from .bench_links import a_packet_cut_by_its_carrier_is_dropped, neighbours_are_learned_and_measured
from .bench_registers import (
    a_table_saved_reset_and_reloaded_routes_as_before,
    commands_lose_no_reward,
    every_register_answers,
    goals_and_freezing_shape_what_is_learned,
    links_can_be_forced,
    write_a_command,
)
from .bench_security import (
    a_flood_of_garbage,
    acknowledgments_have_room_reserved,
    each_bad_packet_is_counted_once,
    smart_packets_are_rate_limited,
)
from .rig import Rig

__all__ = [
    "a_flood_of_garbage",
    "a_flow_whose_routes_die_holds_briefly",
    "a_full_queue_drops_and_is_measured",
    "a_packet_cut_by_its_carrier_is_dropped",
    "a_reset_in_mid_traffic",
    "a_source_leaves_its_fallen_link_at_once",
    "acknowledgments_have_room_reserved",
    "acknowledgments_on_all_links_at_once",
    "data_at_line_rate",
    "data_with_gaps_and_stalls",
    "destinations_out_of_reach",
    "each_bad_packet_is_counted_once",
    "loops_are_erased",
    "neighbours_are_learned_and_measured",
    "payloads_for_nobody",
    "priority_overtakes",
    "selftest",
    "smart_packets_are_rate_limited",
    "smart_packets_follow_the_rewards",
    "smart_packets_leave_on_time",
    "the_source_follows_its_rules",
]
REGISTER_TESTS = (
    a_table_saved_reset_and_reloaded_routes_as_before,
    commands_lose_no_reward,
    every_register_answers,
    goals_and_freezing_shape_what_is_learned,
    links_can_be_forced,
)
"""These run only on a router with registers."""


async def _some_of_everything(rig: Rig, cycles: int) -> None:
    traffic, end = rig.traffic, rig.cycle + cycles
    await rig.exchange(0, traffic.dumb(0, None, 1))
    if rig.router.timeout_cycles >= SHORTEST_TIMEOUT:
        await AgentOracle(rig).send(traffic.far[0], 0)
    while rig.cycle < end:
        link = traffic.pick(rig.links)
        await rig.exchange(link, traffic.sound(link), gaps=0.1)
    await rig.check()


@cocotb.test()
async def selftest(dut: Any) -> None:
    """Packets of every kind without a reset: the trace that `gen` and `build` replay."""
    rig = await Rig.start(dut)
    if rig.router.registers:
        await write_a_command(rig)
    await _some_of_everything(rig, rig.cycles)
    rig.harness.keep({name: rows[: rig.cycles] for name, rows in rig.whole_trace().items()})


@cocotb.test()
async def a_reset_in_mid_traffic(dut: Any) -> None:
    """It comes with routes and weights learned, queues full, and packets half in and half out."""
    rig = await Rig.start(dut)
    await _some_of_everything(rig, 0)
    rig.stalling = [0.7] * len(rig.stalling)
    rig.send(rig.local, rig.traffic.payload(200), tdest=rig.traffic.far[0])
    for link in rig.links:
        while rig.queued(link) < 200:
            rig.send(link, rig.traffic.sound(link).encode())
            rig.send(link, rig.traffic.spoiled(link))
    await rig.run(150)
    await rig.reset()
    await rig.check()
    await _some_of_everything(rig, rig.cycles // 2)
