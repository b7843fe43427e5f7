"""The cocotb bench of the exported hop router: its self-test, and the tests of its parts."""

from typing import Any

import cocotb

from .data import (
    a_full_queue_drops_and_holds_up_no_other,
    data_with_gaps_and_stalls,
    links_at_line_rate,
    local_ports_at_line_rate,
    priority_overtakes,
    put_random_data,
    the_shortest_packets_leave_or_are_counted,
)
from .links import (
    a_packet_cut_by_its_carrier_is_dropped,
    a_silent_link_is_given_up,
    advertisements_keep_to_the_neighbours_pace,
    data_queued_for_a_fallen_link_is_counted,
    links_are_measured,
    lost_packets_are_noticed_and_made_good,
)
from .refusals import a_flood_of_garbage, each_bad_packet_is_counted_once
from .registers import (
    every_register_answers,
    links_and_counters_can_be_read,
    links_can_be_forced,
    routes_can_be_read,
)
from .rig import Rig
from .routing import (
    a_destination_that_does_not_fit_is_counted,
    a_longer_route_waits_for_a_new_sequence_number,
    a_lost_route_is_followed_only_briefly,
    a_payload_with_no_route_holds_up_no_other,
    an_unreachable_destination_is_forgotten,
    detours_are_limited,
    hops_are_limited,
    routes_follow_the_kernels,
    the_router_renews_its_own_sequence_number,
)
from .splits import (
    a_surcharge_is_passed_on,
    equal_paths_share_the_streams,
    streams_leave_a_congested_path,
    streams_leave_a_lossy_link,
)

__all__ = [
    "a_destination_that_does_not_fit_is_counted",
    "a_flood_of_garbage",
    "a_full_queue_drops_and_holds_up_no_other",
    "a_longer_route_waits_for_a_new_sequence_number",
    "a_lost_route_is_followed_only_briefly",
    "a_packet_cut_by_its_carrier_is_dropped",
    "a_payload_with_no_route_holds_up_no_other",
    "a_reset_in_mid_traffic",
    "a_silent_link_is_given_up",
    "a_surcharge_is_passed_on",
    "advertisements_keep_to_the_neighbours_pace",
    "an_unreachable_destination_is_forgotten",
    "data_queued_for_a_fallen_link_is_counted",
    "data_with_gaps_and_stalls",
    "detours_are_limited",
    "each_bad_packet_is_counted_once",
    "equal_paths_share_the_streams",
    "hops_are_limited",
    "links_are_measured",
    "links_at_line_rate",
    "local_ports_at_line_rate",
    "lost_packets_are_noticed_and_made_good",
    "priority_overtakes",
    "routes_follow_the_kernels",
    "selftest",
    "streams_leave_a_congested_path",
    "streams_leave_a_lossy_link",
    "the_router_renews_its_own_sequence_number",
    "the_shortest_packets_leave_or_are_counted",
]
REGISTER_TESTS = (
    every_register_answers,
    links_and_counters_can_be_read,
    links_can_be_forced,
    routes_can_be_read,
)
"""These run only on a router with registers."""


@cocotb.test()
async def selftest(dut: Any) -> None:
    """Links come up and data follows the routes, without a reset. `gen` and `build` replay this."""
    rig = await Rig.start(dut)
    destinations = await rig.teach_one_behind_each_link()
    put_random_data(rig, destinations, max(1, rig.cycles - rig.cycle), gaps=0.1)
    await rig.check("queue_drops", "lookup_drops")
    await rig.run(rig.cycles - rig.cycle)
    rig.harness.keep({name: rows[: rig.cycles] for name, rows in rig.whole_trace().items()})


@cocotb.test()
async def a_reset_in_mid_traffic(dut: Any) -> None:
    """It comes with routes learned, queues filling, and packets half in and half out."""
    rig = await Rig.start(dut)
    destinations = await rig.teach_one_behind_each_link()
    rig.stalling = [0.7] * len(rig.stalling)
    rig.neighbours[0].send([0])
    put_random_data(rig, destinations, 600, gaps=0)
    await rig.run(150)
    await rig.reset()
    rig.stalling = [0.0] * len(rig.stalling)
    await rig.bring_up()
    for to in destinations:
        assert not rig.put(0, rig.packet(to, rig.unhurried_beats)).outputs
    await rig.check()
    # The same destinations now lie the other way round, so that no stale word can pass as right.
    rig.far[: len(destinations)] = destinations[::-1]
    put_random_data(rig, await rig.teach_one_behind_each_link(), rig.cycles // 4, gaps=0.1)
    await rig.check("queue_drops", "lookup_drops")
