"""The hop router's bench passes on the real RTL, and fails on RTL with a fault planted in it."""

from dataclasses import replace

import pytest

from neuroswitch.api import check, gen
from neuroswitch.hdl.router import RouterParameters
from neuroswitch.hdl.router.hop.rules import FORGET_PERIODS
from neuroswitch.sim.router.hop import bench
from tests.faults import assert_bench_fails
from tests.marks import slow
from tests.simulators import assert_lint_free, icarus

DEFAULT = RouterParameters(forwarding="hop")
SMALL = RouterParameters(
    forwarding="hop",
    ports=3,
    destinations=8,
    payload_beats=32,
    queue_beats=256,
    hello_cycles=256,
    tick_shift=0,
)
PAIR = replace(SMALL, ports=2, destinations=4)
SMALLEST = replace(SMALL, ports=1, destinations=1, hop_limit=1, qos_classes=1)
WIDE = replace(PAIR, data_bits=128, address_bits=24, local_ports=2, qos_classes=3)
ODD = replace(SMALL, ports=5, destinations=3, address_bits=2, counter_bits=4, tick_shift=3)
SHALLOW = replace(SMALL, local_ports=3, destinations=21, payload_beats=4, queue_beats=16)
WITH_REGISTERS = replace(PAIR, registers=True)
_CYCLES_TO_FORGET = FORGET_PERIODS * PAIR.hello_cycles // 3


@pytest.mark.parametrize(
    ("router", "cycles"),
    [
        pytest.param(PAIR, 100, id="pair"),
        slow(SMALL, 1000, id="small"),
        slow(PAIR, _CYCLES_TO_FORGET, id="patient"),
        slow(SMALLEST, 600, id="smallest"),
        slow(WIDE, 600, id="wide"),
        slow(ODD, 300, id="odd"),
        slow(SHALLOW, 300, id="shallow"),
        slow(WITH_REGISTERS, 100, id="registers"),
        slow(DEFAULT, 2000, id="default"),
    ],
)
def test_the_bench_passes(router, cycles):
    result = check(router, cycles=cycles)
    failures = [(test.name, test.message) for test in result.tests if test.outcome != "passed"]
    tests = len(bench.__all__) + router.registers * len(bench.REGISTER_TESTS)
    assert (result.passed, failures) == (tests, [])


@pytest.mark.long
@pytest.mark.parametrize(
    "router",
    [SMALLEST, replace(WIDE, registers=True), DEFAULT],
    ids=["smallest", "wide", "default"],
)
def test_generated_verilog_is_free_of_lint_and_passes_its_testbench(router, tmp_path):
    files = gen(router, output=tmp_path)
    assert_lint_free(tmp_path, files.verilog.read_text())
    assert "PASS" in icarus(tmp_path, files.verilog, files.testbench).stdout


_KERNELS, _LONGER = "routes_follow_the_kernels", "a_longer_route_waits_for_a_new_sequence_number"
_FORGOTTEN, _LOST = (
    "an_unreachable_destination_is_forgotten",
    "lost_packets_are_noticed_and_made_good",
)
_CUT, _DETOURS = "a_packet_cut_by_its_carrier_is_dropped", "detours_are_limited"
_STRAY, _FULL = (
    "a_lost_route_is_followed_only_briefly",
    "a_destination_that_does_not_fit_is_counted",
)
_BAD, _PACE = "each_bad_packet_is_counted_once", "advertisements_keep_to_the_neighbours_pace"
_FALLEN, _LOSSY = "data_queued_for_a_fallen_link_is_counted", "streams_leave_a_lossy_link"
FAULTS = [
    (_LONGER, "route_choice", "Mux(same, now.nearer,", "Mux(same, 1,"),
    (_LONGER, "route_choice", "(now.asked | farther)", "now.asked"),
    (_KERNELS, "route_choice", "(now.asked | farther)", "farther"),
    (_KERNELS, "route_choice", "~now.lead[-1] | now.given_up", "1"),
    (_STRAY, "route_choice", " | now.given_up", ""),
    (_DETOURS, "route_choice", "reaching & (~via_me | feasible & used)", "reaching"),
    (_STRAY, "route_choice", "route.age, STRAY_PERIODS", "route.age, FORGET_PERIODS"),
    (_DETOURS, "link_input", "detours, MAX_DETOURS", "detours, MAX_DETOURS + 1"),
    (_DETOURS, "transit", "(first & verdict.detour)", "0"),
    ("hops_are_limited", "link_input", "parameters.hop_limit", "parameters.hop_limit - 1"),
    (_BAD, "link_input", "second & now.narrow_addresses", "second"),
    (_CUT, "transit", "Cat(bad, old.qos", "Cat(0, old.qos"),
    ("priority_overtakes", "local_input", "== parameters.qos_classes - 1", "== 0"),
    ("the_router_renews_its_own_sequence_number", "intake", "lead[0] & said.request", "lead[0]"),
    (_FULL, "forwarder", "table_drops.eq(directory.answer.refused)", "table_drops.eq(0)"),
    (_FORGOTTEN, "directory", "pool.give.eq(answer.removed)", "pool.give.eq(0)"),
    (_LOST, "numbering", "(self.missing | gap)", "self.missing"),
    (_LOST, "advertiser", "self.resend.eq(asked)", "self.resend.eq(0)"),
    (_PACE, "advertiser", "pace.eq(self.report.pace)", "pace.eq(1)"),
    (_FALLEN, "numbering", "packets.valid & first & discarding", "0"),
    (_LOSSY, "forwarder", "losses[link].eq(meter.loss_out)", "losses[link].eq(0)"),
    ("streams_leave_a_congested_path", "pricing", " + self.surcharges[link]", ""),
    ("equal_paths_share_the_streams", "steering", "router.eq(self.address)", "router.eq(0)"),
    ("a_payload_with_no_route_holds_up_no_other", "forwarder", "periods_left - 1", "periods_left"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("test", "module", "old", "new"), [FAULTS[0], *(slow(*fault) for fault in FAULTS[1:])]
)
def test_the_bench_catches_a_planted_fault(test, module, old, new):
    cycles = _CYCLES_TO_FORGET if test == _FORGOTTEN else 1400
    module = f"neuroswitch.hdl.router.hop.{module}"
    assert_bench_fails(PAIR, module, old, new, cycles=cycles, only=test)


@pytest.mark.long
def test_the_bench_catches_a_link_that_stays_up_with_no_replies():
    fault = ("heard.reply | (not self._needs_delay)", "1")
    module, test = "neuroswitch.hdl.router.neighbour", "a_silent_link_is_given_up"
    assert_bench_fails(PAIR, module, *fault, cycles=1400, only=test)
