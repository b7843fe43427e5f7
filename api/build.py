"""`build`: a bitstream that tests a core on a board."""

from dataclasses import asdict, dataclass
from pathlib import Path

from neuroswitch.fpga.board_design import SelfTestDesign, meet_timing
from neuroswitch.fpga.boards import find_board
from neuroswitch.fpga.files import publish, withdraw
from neuroswitch.fpga.placement import MappedDesign
from neuroswitch.fpga.pll import PLLS
from neuroswitch.fpga.selftest import SelfTest
from neuroswitch.fpga.trace_rom import most_rows, plan_rom
from neuroswitch.hdl.parameters import Parameters
from neuroswitch.hdl.ports import flat_ports

from .check import passing_trace
from .cores import core_of
from .synth import fitting_netlist, require_seeds


@dataclass(frozen=True)
class BuildResult:
    core: str
    board: str
    device: str
    bitstream: Path
    log: Path
    """nextpnr's, with the utilisation and the critical path."""
    clock_mhz: float
    """What the PLL gives: the nearest clock at or below the one asked for."""
    fmax_mhz: float
    """Of the whole design, after routing."""
    lut4: int
    """Of the core alone, as are `ff`, `bram` and `dsp`."""
    ff: int
    bram: int
    dsp: int
    test_cycles: int
    """How much of the bench's run the chip replays."""


def build(
    parameters: Parameters,
    *,
    board: str,
    output: str | Path,
    clock_mhz: float | None = None,
    seeds: int = 3,
) -> BuildResult:
    """Write a bitstream that replays a passing run of the core's bench and shows the verdict.

    A narrow miss of the clock is placed again, with up to `seeds` seeds in all. A design that
    does not fit or is too slow raises FitError or TimingError, and leaves no bitstream.
    """
    core, target = core_of(parameters), find_board(board)
    family = target.family
    require_seeds(seeds)
    wanted_mhz = family.default_clock_mhz if clock_mhz is None else clock_mhz
    pll = PLLS[family.name].at_most(target.oscillator_mhz, wanted_mhz)

    stem = f"{core.name}-{target.name}"
    bitstream, log = stem + Path(family.bitstream_file).suffix, f"{stem}.log"
    # If this build fails, an earlier one's bitstream must not pass for it.
    withdraw(output, [bitstream, log])

    component = core.make(parameters)
    netlist = fitting_netlist(component, parameters, target)
    trace = passing_trace(parameters, most_rows(target))
    plan = plan_rom(component, trace, target, netlist.area)
    test = SelfTest(plan, family.bram_output_registers)
    top = SelfTestDesign(netlist.top, flat_ports(component), test, target, pll)
    design = MappedDesign(top, netlist, target)
    placement = meet_timing(design, pll.mhz, seeds, core.advice)

    paths = publish(output, {log: placement.log, bitstream: design.bitstream(placement)})
    return BuildResult(
        core=core.name,
        board=target.name,
        device=target.device,
        bitstream=paths[bitstream],
        log=paths[log],
        clock_mhz=round(pll.mhz, 3),
        fmax_mhz=round(placement.fmax_mhz, 2),
        **asdict(netlist.area),
        test_cycles=plan.rom.rows,
    )
