"""The router's registers: its bench, and a warm start from a file on the compiled RTL."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from neuroswitch.api import check, gen
from neuroswitch.api.table_file import load_table, parse_table, save_table, table_text
from neuroswitch.fpga.c_header import c_header
from neuroswitch.fpga.trace import to_column, to_integers
from neuroswitch.hdl.router import Router, RouterParameters
from neuroswitch.hdl.router.packet import Kind
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.registers import RegisterError, driver_for
from neuroswitch.sim.registers.compiled import CompiledBus
from neuroswitch.sim.router.packets import Packet, plain_map
from neuroswitch.sim.router.source import bench
from neuroswitch.sim.spp.controls import TableError
from tests.faults import assert_bench_fails
from tests.sim.router import test_router_bench as plain
from tests.simulators import assert_lint_free, icarus

SMALL = replace(plain.SMALL, registers=True)
RELEASED = Path(__file__).parent / "released"
"""Files that version 0.1.0 wrote. Its router learned the table as in the warm start below."""
SELF, NEIGHBOURS, FAR = 1, (2, 3, 4), range(10, 14)


@pytest.mark.long
@pytest.mark.parametrize("name", ["SMALL", "SMALLEST", "PAPER", "ODD"])
def test_the_bench_passes(name):
    result = check(replace(getattr(plain, name), registers=True), cycles=400)
    failures = [(test.name, test.message) for test in result.tests if test.outcome != "passed"]
    assert (result.passed, failures) == (len(bench.__all__) + len(bench.REGISTER_TESTS), [])


_GOALS, _LINKS = "goals_and_freezing_shape_what_is_learned", "links_can_be_forced"
_WARM = "a_table_saved_reset_and_reloaded_routes_as_before"


@pytest.mark.long
@pytest.mark.parametrize(
    ("test", "module", "old", "new"),
    [
        (_GOALS, "router.controls", "Mux(own.any(), own, goals[qos])", "own"),
        (_GOALS, "router.controls", "Mux(own.any(), own, goals[qos])", "goals[qos]"),
        (_LINKS, "router.controls", ' | file["force_up"][link]', ""),
        (_LINKS, "router.router", "neighbour.heard.valid.eq(0)", "[]"),
        (
            "commands_lose_no_reward",
            "router.source.forwarder",
            "held_for_a_command(m, rewards)",
            "rewards",
        ),
        (_WARM, "spp.weights", "Mux(self.inert, given, ones)", "ones"),
    ],
)
def test_the_bench_catches_a_planted_fault(test, module, old, new):
    assert_bench_fails(SMALL, f"neuroswitch.hdl.{module}", old, new, only=test)


@pytest.mark.long
def test_it_is_free_of_lint_and_passes_its_testbench(tmp_path):
    files = gen(replace(plain.PAPER, registers=True), output=tmp_path)
    assert_lint_free(tmp_path, files.verilog.read_text())
    assert "PASS" in icarus(tmp_path, files.verilog, files.testbench).stdout


def test_a_table_with_other_keys_is_refused():
    """The keys of both have 33 bits."""
    paired, wide = replace(SMALL, key="pair"), replace(SMALL, address_bits=32)
    assert paired.register_map["layout"].reset != wide.register_map["layout"].reset
    with pytest.raises(TableError, match=r"--address-bits 16 \(here 32\), --key .pair"):
        parse_table(wide, table_text(paired, []).encode())


def test_a_table_saved_by_the_first_release_still_loads():
    entries = parse_table(SMALL, (RELEASED / "router-table.json").read_bytes())
    assert [entry.key for entry in entries] == [*FAR]


def test_a_hop_router_refuses_that_table_and_names_the_fix():
    router = RouterParameters(forwarding="hop", registers=True)
    constants = {each.address: each.reset for each in router.register_map}
    driver = driver_for(router, SimpleNamespace(read=constants.get))
    with pytest.raises(TableError, match="generate it with --forwarding source"):
        load_table(driver, RELEASED / "router-table.json")


def test_software_built_on_the_first_releases_header_finds_the_same_registers():
    def macros(header):
        return {line.split("/*")[0].strip() for line in header.splitlines() if "#define" in line}

    released = macros((RELEASED / "neuroswitch_router.h").read_text())
    assert len(released) > 100
    assert released == macros(c_header(plain.DEFAULT.register_map, "neuroswitch_router"))


@pytest.mark.long
def test_a_router_starts_warm_from_a_file(tmp_path):
    router = replace(SMALL, entries=4)
    rtl = CompiledRtl(Router(router))
    levels = {"address": SELF, "link_up": 7, **{f"m0{link}_axis_tready": 1 for link in range(3)}}
    levels["neighbours"] = sum(each << 16 * link for link, each in enumerate(NEIGHBOURS))
    bus = CompiledBus(rtl, levels)

    def send(link, packet):
        """The links on which smart packets then leave."""
        words = packet.encode()
        rows = {"tdata": words, "tvalid": [1] * len(words), "tlast": [0] * (len(words) - 1) + [1]}
        values = {f"s0{link}_axis_{name}": (each + [0] * 100)[:100] for name, each in rows.items()}
        values |= {name: [level] * 100 for name, level in (levels | {"rst": 0}).items()}
        trace = rtl.run({n: to_column(v, rtl.pinout.inputs[n]) for n, v in values.items()})
        ends = packet.destination << 32 | packet.source
        sent = (
            trace[f"m0{n}_axis_tdata"][trace[f"m0{n}_axis_tvalid"][:, 0] == 1] for n in range(3)
        )
        return [onward for onward, beats in enumerate(sent) if ends in to_integers(beats)]

    def routes():
        driver.exploration = 0
        walk = plain_map(NEIGHBOURS[0], SELF)
        return [send(0, Packet(Kind.SMART, NEIGHBOURS[0], far, walk, 1)) for far in 4 * [*FAR]]

    bus.reset()
    driver = driver_for(router, bus)
    for far in FAR:
        link = 1 + far % 2
        send(link, Packet(Kind.ACK, far, SELF, plain_map(NEIGHBOURS[link], SELF), 1, delay=100))
    learned = 4 * [[1 + far % 2] for far in FAR]
    assert routes() == learned
    assert driver.read_key(driver.key(FAR[1])).best == 2
    with pytest.raises(RegisterError, match="qos is 2"):
        driver.key(FAR[1], qos=2)
    assert save_table(driver, tmp_path / "router.json") == len(FAR)

    bus.reset()
    assert routes() != learned
    bus.reset()
    for saved in (tmp_path / "router.json", RELEASED / "router-table.json"):
        load_table(driver, saved)
        assert routes() == learned
        assert driver.counters()["misses"] == 0
        bus.reset()
