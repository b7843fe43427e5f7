"""The switch's bench passes on the real RTL, and fails on RTL with a fault planted in it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from neuroswitch.api import build, check, gen
from neuroswitch.hdl.switch import SwitchParameters
from tests.faults import assert_bench_fails
from tests.marks import slow
from tests.sim.switch.rigs import CELL_BANYAN, DROPPING, FILTERING, LOSSLESS, label
from tests.simulators import assert_lint_free, icarus

EXAMPLE = Path(__file__).parents[3] / "examples" / "switch_tb.v"
WIDE = SwitchParameters(
    ports=2, data_bits=512, buffer_beats=256, id_bits=16, user_bits=64, dest_bits=16, classes=2
)


@pytest.mark.parametrize(
    "switch",
    [
        LOSSLESS,
        replace(DROPPING, ports=2, data_bits=8, counter_bits=4),
        slow(WIDE),
        slow(FILTERING),
        slow(replace(FILTERING, when_full="drop", buffer_beats=512, counter_bits=4)),
        slow(CELL_BANYAN),
        slow(SwitchParameters(ports=2, mode="cells", when_full="drop", buffer_beats=256)),
    ],
    ids=label,
)
def test_the_bench_passes(switch):
    result = check(switch, cycles=600)
    assert (result.passed, result.failed) == (5, 0), result


def test_the_example_runs_on_generated_verilog_that_is_free_of_lint(tmp_path):
    files = gen(SwitchParameters(ports=2), output=tmp_path, name="edge_switch")
    assert_lint_free(tmp_path, files.verilog.read_text())
    assert "PASS" in icarus(tmp_path, files.verilog, files.testbench).stdout
    printed = icarus(tmp_path, files.verilog, EXAMPLE).stdout
    assert "dropped: 0" in printed
    for source in range(2):
        assert re.findall(f"input {source} to output 0: (.*)", printed) == ["0 1 2", "6 7 8"]
        assert re.findall(f"input {source} to output 1: (.*)", printed) == ["3 4 5", "9 10 11"]


@pytest.mark.long
@pytest.mark.parametrize("switch", [LOSSLESS, DROPPING, CELL_BANYAN, WIDE], ids=label)
def test_other_kinds_are_free_of_lint(switch, tmp_path):
    assert_lint_free(tmp_path, gen(switch, output=tmp_path).verilog.read_text())


@pytest.mark.long
def test_a_bitstream_builds(tmp_path):
    assert build(SwitchParameters(ports=2), board="ulx3s-85f", output=tmp_path).bitstream.exists()


@pytest.mark.parametrize(
    ("switch", "module", "old", "new"),
    [
        (LOSSLESS, "frame_scheduler", "(each.suspended | ~locked)", "~(locked & 0)"),
        slow(LOSSLESS, "gate", "max_frame_beats - 2", "max_frame_beats - 1"),
        slow(LOSSLESS, "gate", "with m.If(valid & first):", "with m.If(valid):"),
        slow(
            LOSSLESS, "input_port", "gate.abort, gate.misaddressed", "gate.misaddressed, gate.abort"
        ),
        slow(LOSSLESS, "input_port", "at_least(free, SPARE_PAGES - FETCHED_AHEAD)", "1"),
        slow(LOSSLESS, "output_port", "tdest.eq(self._number)", "tdest.eq(0)"),
        slow(LOSSLESS, "output_port", "fifo.depth - on_the_way", "fifo.depth - 3"),
        slow(
            LOSSLESS,
            "writer",
            "used = Signal(parameters.queues",
            "used = Signal(parameters.queues, reset_less=True",
        ),
        slow(DROPPING, "gate", "self.refused.eq(valid & refused)", "self.refused.eq(0)"),
        slow(LOSSLESS, "gate", "beat.tdest, parameters.ports", "beat.tdest, parameters.ports + 1"),
        slow(FILTERING, "gate", "beat.tlast & beat.tuser[0]", "beat.tlast & beat.tuser[1]"),
        slow(FILTERING, "gate", "valid & bad & ~drop", "valid & bad"),
        slow(FILTERING, "input_port", "abandoned, TAKE_CYCLES", "abandoned, 0"),
        slow(FILTERING, "page_pool", "from_place.eq(1), first_lap.eq(1)", "from_place.eq(1)"),
        slow(LOSSLESS, "reader", "self.beat.tlast & stops.late", "stops.late"),
        slow(LOSSLESS, "reader", "self.link.end - lead", "self.link.end - lead - 1"),
        slow(LOSSLESS, "reader", "self.link.marked & link_is_final", "self.link.marked"),
        slow(LOSSLESS, "reader", "room & ~awaits_link", "room"),
        slow(LOSSLESS, "reader", "ends | released[0]", "ends | releases"),
        slow(LOSSLESS, "writer", "has_link & ~now.first", "has_link"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.when_full,
)
def test_the_bench_catches_a_planted_fault(switch, module, old, new):
    assert_bench_fails(switch, f"neuroswitch.hdl.switch.{module}", old, new, cycles=800)
