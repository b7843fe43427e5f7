import pytest
from amaranth.hdl import Signal

from neuroswitch.fpga.board_design import meet_timing
from neuroswitch.fpga.boards import BOARDS
from neuroswitch.fpga.families import ECP5, Area
from neuroswitch.fpga.fit import FitError, TimingError, explain_failed_placement, require_fit
from neuroswitch.fpga.measure import measure
from neuroswitch.fpga.placement import CriticalPath, Placement
from neuroswitch.fpga.synthesis import synthesize
from neuroswitch.hdl.ports import Port

ADVICE = {kind: f"spend less {kind}" for kind in ["logic", "bram", "dsp", "timing"]}
ICEBREAKER = BOARDS["icebreaker"]


def test_luts_in_carry_chains_and_lut_ram_are_counted():
    cells = {"LUT4": 1, "CCU2C": 10, "TRELLIS_DPR16X4": 100, "TRELLIS_FF": 7, "MULT18X18D": 2}
    assert ECP5.area(cells | {"DP16KD": 3}) == Area(lut4=621, ff=7, bram=3, dsp=2)


def test_each_shortage_is_named_with_its_size_and_its_fix():
    with pytest.raises(FitError) as refusal:
        require_fit(Area(lut4=5280, ff=0, bram=33, dsp=9), ICEBREAKER, ADVICE)
    assert str(refusal.value).splitlines() == [
        "The core does not fit icebreaker.",
        "It needs 33 block RAMs and the iCE40UP5K has 30: 3 too many. "
        "Use a larger FPGA, or spend less bram.",
        "It needs 9 multipliers and the iCE40UP5K has 8: 1 too many. "
        "Use a larger FPGA, or spend less dsp.",
    ]


def test_a_failed_placement_is_put_down_to_crowding_only_on_a_full_chip():
    explain_failed_placement("Info: \t ICESTORM_LC:     51/   5280     0%", ICEBREAKER, ADVICE)
    with pytest.raises(FitError, match=r"too crowded .* 5,200 of 5,280 logic cells.*less logic"):
        explain_failed_placement("Info: \t ICESTORM_LC:   5200/   5280    98%", ICEBREAKER, ADVICE)


@pytest.mark.long
def test_a_core_that_fits_only_without_its_harness_is_refused():
    verilog = "module wide(input clk, rst, input [5499:0] a, output y); assign y = a[0]; endmodule"
    core = synthesize(verilog, "wide", ICEBREAKER.family)
    ports = [Port("a", True, Signal(5500)), Port("y", False, Signal())]
    with pytest.raises(FitError, match=r"harness does not fit.*\n.* 5,5\d\d logic cells"):
        measure(core, ports, ICEBREAKER, 1, ADVICE)


class Placer:
    board = ICEBREAKER

    def __init__(self, *speeds):
        self.speeds, self.tried = speeds, []

    def place(self, seed, target_mhz, advice, tuning):
        self.tried.append(seed)
        if self.speeds[seed - 1] is None:
            raise FitError("too crowded")
        return Placement(seed, self.speeds[seed - 1], CriticalPath("a", "b", 1, 1), b"", b"", b"")


def test_a_crowded_placement_gets_another_seed():
    assert meet_timing(Placer(None, 101, 120), 100, 3, ADVICE).seed == 2
    with pytest.raises(FitError, match="too crowded"):
        meet_timing(Placer(None, None, None), 100, 3, ADVICE)


def test_a_narrow_miss_gets_another_seed():
    assert meet_timing(Placer(97, 101, 120), 100, 3, ADVICE).seed == 2


@pytest.mark.parametrize(
    ("speeds", "tried", "best"), [((95, 99.5, 96), [1, 2, 3], 99), ((60, 200, 200), [1], 60)]
)
def test_a_miss_names_a_clock_that_was_reached(speeds, tried, best):
    placer = Placer(*speeds)
    with pytest.raises(TimingError, match=f"--clock-mhz {best} or less, or spend less timing"):
        meet_timing(placer, 100, 3, ADVICE)
    assert placer.tried == tried
