"""The router's bench passes on the real RTL, and fails on RTL with a fault planted in it."""

from dataclasses import replace

import pytest

from neuroswitch.api import check, gen
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.router import Router, RouterParameters
from neuroswitch.sim.router.source import bench
from tests.faults import assert_bench_fails
from tests.marks import slow
from tests.simulators import assert_lint_free, icarus

DEFAULT = RouterParameters(forwarding="source")
SMALL = RouterParameters(
    forwarding="source",
    ports=3,
    destinations=2,
    hop_limit=5,
    payload_beats=12,
    queue_beats=256,
    hello_cycles=256,
    timeout_cycles=1024,
    smart_interval=64,
)
PATIENT = replace(SMALL, timeout_cycles=65536)
SMALLEST = replace(SMALL, ports=1, qos_classes=1, hop_limit=1, destinations=1)
PAPER = replace(
    SMALL, ports=2, address_bits=32, key="pair", rule="paper", data_bits=128, qos_classes=3
)
ODD = replace(SMALL, ports=2, address_bits=2, entries=128, tick_shift=2, counter_bits=4)
PARALLEL = replace(SMALL, ports=4, address_bits=2)
SHALLOW = replace(SMALL, ports=3, hop_limit=1, queue_beats=16)


@pytest.mark.parametrize(
    ("router", "cycles"),
    [
        pytest.param(SMALL, 600, id="small"),
        slow(SMALLEST, 600, id="smallest"),
        slow(PAPER, 600, id="paper"),
        slow(ODD, 600, id="odd"),
        slow(PARALLEL, 600, id="parallel"),
        slow(SHALLOW, 600, id="shallow"),
        slow(DEFAULT, 2000, id="default"),
    ],
)
def test_the_bench_passes(router, cycles):
    result = check(router, cycles=cycles)
    assert (result.passed, result.failed) == (len(bench.__all__), 0), result


@pytest.mark.parametrize(
    "router",
    [
        pytest.param(SMALLEST, id="smallest"),
        slow(PAPER, id="paper"),
        slow(DEFAULT, id="default"),
    ],
)
def test_generated_verilog_is_free_of_lint_and_passes_its_testbench(router, tmp_path):
    files = gen(router, output=tmp_path)
    assert_lint_free(tmp_path, files.verilog.read_text())
    assert "PASS" in icarus(tmp_path, files.verilog, files.testbench).stdout


@pytest.mark.long
def test_the_widest_router_exports():
    widest = RouterParameters(forwarding="source", ports=31)
    assert "m30_axis_tdata" in export_verilog(Router(widest), "widest")


def test_a_smart_packet_takes_at_most_half_of_the_papers_540_ns_at_100_mhz():
    assert DEFAULT.timing["smart_forwarding"] <= 27


_SOURCE, _REWARDS = "the_source_follows_its_rules", "smart_packets_follow_the_rewards"
_SHARED = ("neighbour", "link_output", "control_queue", "monitor", "carrier")
_CUT, _FALLEN = "a_packet_cut_by_its_carrier_is_dropped", "a_source_leaves_its_fallen_link_at_once"
_UNREACHED = "destinations_out_of_reach"
_COUNTED, _HELLOS = "each_bad_packet_is_counted_once", "neighbours_are_learned_and_measured"


@pytest.mark.parametrize(
    ("test", "module", "old", "new"),
    [
        ("loops_are_erased", "controller", "place.eq(hop.previous)", "place.eq(place - 1)"),
        slow(_REWARDS, "loader", "self.visited | links", "links"),
        slow(_REWARDS, "mailbox", "Mux(too_cheap, 2**REWARD_BITS - 1, quotient)", "~quotient"),
        slow(_COUNTED, "inspector", "& (address != status.address)", "& 0"),
        slow(_HELLOS, "neighbour", "stamp.eq(stamp + 1)", "stamp.eq(0)"),
        slow("priority_overtakes", "link_input", "== parameters.qos_classes - 1", "== 0"),
        slow("priority_overtakes", "link_output", "]), valid[1]", "]), valid[1] & ~moves"),
        slow("acknowledgments_have_room_reserved", "control_queue", "3 * longest", "longest"),
        slow("smart_packets_are_rate_limited", "link_input", "(spent != SMART_BURST)", "1"),
        slow("a_full_queue_drops_and_is_measured", "monitor", "beats + link_delays", "link_delays"),
        slow(
            "a_reset_in_mid_traffic",
            "agent.route_store",
            "Signal(flows), ",
            "Signal(flows, reset_less=True), ",
        ),
        slow(_UNREACHED, "agent.holding", "given_up.eq(gives_up)", "given_up.eq(0)"),
        slow(_UNREACHED, "agent.holding", "self._allowance.eq(0)", "[]"),
        slow(_UNREACHED, "agent.holding", "now[:PATIENCE_SHIFT]", "now[:PATIENCE_SHIFT + 2]"),
        slow(_UNREACHED, "agent.holding", "gives_up & self._holding", "gives_up"),
        slow(_UNREACHED, "agent.holding", "Mux(worthwhile, self._allowance, 0)", "self._allowance"),
        slow(_UNREACHED, "agent.holding", "flow.ask_again()", "pass"),
        slow("a_flow_whose_routes_die_holds_briefly", "agent.agent", "restarted=True", ""),
        slow(_CUT, "carrier", "(inside | link.valid)", "link.valid"),
        slow(_CUT, "carrier", "down & ~discarding &", "down &"),
        slow(_CUT, "inspector", "cut | second", "second"),
        slow(_CUT, "link_input", "Cat(shortened, packet.seen_cut)", "Cat(shortened, 0)"),
        slow(_FALLEN, "agent.sending", 'desk.go("losing")', 'desk.go("discarding")'),
        slow(_FALLEN, "agent.flow", "flow.filled & ~one_hot(flow.turn, ROUTE_SLOTS)", "0"),
        slow(_FALLEN, "agent.flow", "            flow.alert.eq(ALERT_ACKS),\n", ""),
        slow(_SOURCE, "agent.flow", "similar & ~known)", "similar)"),
        slow(_SOURCE, "agent.flow", "cost < its.bar", "cost <= its.bar"),
        slow(_SOURCE, "agent.flow", "cost <= its.most", "cost < its.most"),
        slow(_SOURCE, "agent.flow", "flow.alert - flow.alert.any()", "flow.alert"),
        slow(_SOURCE, "agent.flow", "due = flow.since_probe.all()", "due = Const(0)"),
        slow(_SOURCE, "agent.flow", "flow.exploring | smart", "0"),
        slow(_SOURCE, "agent.flow", "flow.exploring.eq(0),\n            flow.given", "flow.given"),
    ],
)
def test_the_bench_catches_a_planted_fault(test, module, old, new):
    router = PATIENT if test in (_SOURCE, _FALLEN) else SMALL
    cycles = 1600 if test in (_SOURCE, _REWARDS, _FALLEN) else 600
    package = "router" if module in _SHARED else "router.source"
    module = f"neuroswitch.hdl.{package}.{module}"
    assert_bench_fails(router, module, old, new, cycles=cycles, only=test)
