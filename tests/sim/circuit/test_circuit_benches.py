"""The three benches, on the real RTL and on RTL with a planted fault."""

from pathlib import Path

import pytest

from neuroswitch.api import check
from neuroswitch.api.cores import core_of
from neuroswitch.api.wiring_file import read_multistage
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.circuit.benes_parameters import BenesParameters
from neuroswitch.hdl.circuit.clos_parameters import ClosParameters
from neuroswitch.hdl.circuit.pathfinder_parameters import PathfinderParameters
from neuroswitch.hdl.ports import flat_ports
from tests.faults import assert_bench_fails
from tests.marks import slow
from tests.simulators import assert_lint_free

EXAMPLE = Path(__file__).parents[3] / "examples" / "multistage.csv"

PATHFINDER = PathfinderParameters(ports=11, stage_sizes="4,3,5,4", fanout=2, data_bits=2)
CLOS = ClosParameters(ports=15, edge_ports=3, data_bits=2)
BENES = BenesParameters(ports=16, data_bits=2)


def label(value):
    if hasattr(value, "ports"):
        return f"{core_of(value).name}-{value.ports}"
    return value.strip()[:40] if isinstance(value, str) else value


@pytest.mark.parametrize(
    ("parameters", "cycles"),
    [
        (PATHFINDER, 600),
        (CLOS, 600),
        (BENES, 1000),
        slow(PathfinderParameters(ports=2), 100),
        slow(PathfinderParameters(ports=5, stages=2, data_bits=1), 1000),
        slow(PathfinderParameters(ports=7, stage_sizes="3,2,1,4", data_bits=64), 1000),
        slow(PathfinderParameters(wiring=read_multistage(EXAMPLE), data_bits=4), 2000),
        slow(PathfinderParameters(ports=64, data_bits=4), 3000),
        slow(ClosParameters(ports=4, data_bits=1), 100),
        slow(ClosParameters(ports=14, edge_ports=4, centres=5, data_bits=3), 3000),
        slow(ClosParameters(ports=9, centres=5), 1000),
        slow(ClosParameters(ports=64, data_bits=4), 3000),
        slow(BenesParameters(ports=4, data_bits=1), 100),
        slow(BenesParameters(ports=8), 4000),
        slow(BenesParameters(ports=64, data_bits=4), 4000),
        slow(BenesParameters(ports=256, data_bits=8), 1000),
    ],
    ids=label,
)
def test_the_bench_passes(parameters, cycles):
    result = check(parameters, cycles=cycles)
    assert result.failed == 0 and result.passed >= 5, result


@pytest.mark.parametrize("parameters", [PATHFINDER, CLOS, BENES], ids=label)
def test_the_verilog_is_lint_free_and_every_port_has_a_note(parameters, tmp_path):
    core = core_of(parameters).make(parameters)
    assert {port.name for port in flat_ports(core)} <= core.PORT_NOTES.keys()
    assert_lint_free(tmp_path, export_verilog(core, "linted"))


SHARED_FAULTS = [
    (CLOS, "desk", "Status.INLET_BUSY: inlet_busy", "Status.INLET_BUSY: 0"),
    (CLOS, "desk", "port >= self._ports", "port > self._ports"),
    (CLOS, "desk", "Mux(held, 0, over)", "over"),
    (CLOS, "desk", "complete | ~offered & ~midway", "~offered & ~midway"),
    (BENES, "desk", "complete | ~offered & ~midway", "complete | ~offered"),
    (BENES, "desk", "reversed(range(1, count))", "range(1, count)"),
    (PATHFINDER, "desk", "reversed(reasons.items())", "reasons.items()"),
    (PATHFINDER, "desk", "self.finish | answer.valid & ~answer.ready", "self.finish"),
    (
        PathfinderParameters(ports=8, stage_sizes="2,4,2"),
        "words",
        "flags[:half]).any",
        "flags[0]).any",
    ),
    (CLOS, "data_fabric", "cycle if stage.bits else 0", "0"),
    (BENES, "data_fabric", "Mux(connected[port], line, 0)", "line"),
    (PATHFINDER, "data_fabric", "delay_flag(m, connected, cycle,", "delay_flag(m, connected, 0,"),
]
PATHFINDER_FAULTS = [
    ("pathfinder", " & ~busy[gap]", ""),
    ("pathfinder", "wanted & ~desk.outlets_busy", "wanted"),
    ("pathfinder", "reached & has_outlet", "reached"),
    ("pathfinder", "searched & found,", "searched,"),
    ("pathfinder", 'stages - 1, "routed"', 'stages - 2, "routed"'),
    ("pathfinder", "len(flags), changing)", "len(flags), routed)"),
    ("pathfinder", "stage.settings, routed)", "stage.settings, 1)"),
    ("pathfinder", "Cat(lines), routed)", "Cat(lines), desk.kind[Kind.CONNECT])"),
    ("pathfinder", "wanted == 0", "wanted == 1"),
    ("pathfinder", "Mux(routed, Cat(route), 0)", "Cat(route)"),
    ("pathfinder", "zip(busy, lines, strict=False)", "zip(busy[:-1], lines, strict=False)"),
    ("pathfinder", 'desk.idle, "wanted"', '1, "wanted"'),
]
CLOS_FAULTS = [
    ("clos_rearranger", "[0], row_ends, column_ends)", "[0], column_ends, row_ends)"),
    ("clos_rearranger", "(row_ends | column_ends)", "row_ends"),
    ("clos_rearranger", "row_free & column_free", "row_free | column_free"),
    ("clos_rearranger", "self.moves != 0", "self.moves > 1"),
    ("clos_rearranger", "Mux(takes_b, in_row, in_column)", "in_column"),
    ("clos_rearranger", "placing & takes_b | releasing", "releasing"),
    ("clos_rearranger", "placing & ~takes_b | releasing", "placing & ~takes_b"),
    (
        "clos_rearranger",
        "self.centre), self.placing)",
        "self.centre), self.placing & ~self.displaced)",
    ),
    ("clos_rearranger", "Mux(self._takes_b, self._a, self._b)", "self._a"),
    ("clos", "with m.If(paull.placed):", "with m.If(1):"),
    ("clos", "max(2, parameters.most_moved)", "max(2, parameters.most_moved - 1)"),
    ("clos", "paull.placing & ~paull.displaced", "paull.placing"),
    ("paull_matrix", "used & ~left | taken", "(used | taken) & ~left"),
    ("paull_matrix", '_used")', '_used", reset_less=True)'),
]
BENES_FAULTS = [
    ("benes_walker", "compared, ~far.placed)", "compared, far.placed)"),
    ("benes_walker", "compared, ~far.placed)", "compared, near.placed)"),
    ("benes_walker", "at_inlet.waiting & ~closing", "at_inlet.waiting"),
    ("benes_walker", "side_left != at_outlet", "side_left == at_outlet"),
    ("benes_walker", "either(walking & outward, last,", "either(0, last,"),
    ("benes_tables", "~follow | jumping", "~follow"),
    ("benes_walker", "pushing | self._walking & clash", "pushing | self._walking"),
    ("benes_walker", "onward = clash | next_waits", "onward = clash"),
    ("benes_walker", "keep=~self._innermost", "keep=1"),
    ("benes_walker", "Mux(self._descending, self._next_page, last_page)", "last_page"),
    ("benes_walker", "far.placed & far.side_left)", "0)"),
    ("benes_walker", "entry.inlet[0] ^ entry.outlet[0]", "entry.inlet[0]"),
    ("benes_half", "self._placed & ~self._changed", "self._placed"),
    ("benes", "Mux(loading, spare_page, tables.outermost)", "tables.outermost"),
    ("benes", "with m.If(legal[Kind.LOAD]):", "with m.If(item & desk.idle):"),
    ("benes", "earlier | again", "again"),
    ("benes", "Mux(loading, 0, desk.outlets_busy)", "desk.outlets_busy"),
    ("benes", "listed.eq(0), earlier.eq(0)", "listed.eq(0)"),
]


def faults(parameters, cases):
    first, *rest = ((parameters, *case) for case in cases)
    return [first, *(slow(*case) for case in rest)]


@pytest.mark.parametrize(
    ("parameters", "module", "old", "new"),
    [
        *faults(PATHFINDER, PATHFINDER_FAULTS),
        *faults(CLOS, CLOS_FAULTS),
        *faults(BENES, BENES_FAULTS),
        *(slow(*case) for case in SHARED_FAULTS),
    ],
    ids=label,
)
def test_the_bench_catches_a_planted_fault(parameters, module, old, new):
    assert_bench_fails(parameters, f"neuroswitch.hdl.circuit.{module}", old, new, cycles=1000)
