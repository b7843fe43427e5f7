"""`build`: a bitstream that tests a core on a board, or lets a host reach it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, get_args

from neuroswitch.fpga.board_design import SelfTestDesign, meet_timing
from neuroswitch.fpga.boards import Board, find_board
from neuroswitch.fpga.files import publish
from neuroswitch.fpga.host import DEFAULT_BAUD
from neuroswitch.fpga.host.description import linked_core
from neuroswitch.fpga.host.design import HostDesign, cycles_per_bit
from neuroswitch.fpga.placement import MappedDesign
from neuroswitch.fpga.pll import Pll, clock_for
from neuroswitch.fpga.selftest import SelfTest
from neuroswitch.fpga.synthesis import Netlist
from neuroswitch.fpga.trace_rom import most_rows, plan_rom
from neuroswitch.hdl.parameters import ParameterError, Parameters
from neuroswitch.hdl.ports import flat_ports

from .check import passing_trace
from .cores import core_of
from .synth import fitting_netlist, require_seeds

Design = Literal["selftest", "host"]


@dataclass(frozen=True)
class BuildResult:
    core: str
    design: str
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
    """Of the core alone, or with its link in a host design, as are `ff`, `bram` and `dsp`."""
    ff: int
    bram: int
    dsp: int
    test_cycles: int | None
    """How much of the bench's run a self-test replays."""
    baud: int | None
    """Of a host design's link."""


def build(
    parameters: Parameters,
    *,
    board: str,
    output: str | Path,
    design: Design = "selftest",
    clock_mhz: float | None = None,
    baud: int | None = None,
    seeds: int = 3,
) -> BuildResult:
    """Write a bitstream with the core in it.

    The "selftest" design replays a passing run of the core's bench and shows the verdict. The
    "host" design puts the core behind a serial link that runs at `baud`.

    A narrow miss of the clock, or a placement that fails, is tried with up to `seeds` seeds. A
    design that does not fit or is too slow raises FitError or TimingError, and leaves no bitstream.
    """
    core, target = core_of(parameters), find_board(board)
    require_seeds(seeds)
    pll = clock_for(target, clock_mhz)
    baud = _checked_baud(design, baud, target, pll)

    stem = "-".join([core.name, *(["host"] if baud else []), target.name])
    bitstream, log = stem + Path(target.family.bitstream_file).suffix, f"{stem}.log"
    # If this build fails, an earlier one's bitstream must not pass for it.
    publish(output, {}, in_place_of=[bitstream, log])

    test_cycles = None
    if baud:
        netlist, mapped = host_design(parameters, target, pll, baud)
    else:
        netlist, mapped, test_cycles = _selftest_design(parameters, target, pll)
    placement = meet_timing(mapped, pll.mhz * (1 + pll.TOLERANCE), seeds, core.advice)

    paths = publish(output, {log: placement.log, bitstream: mapped.bitstream(placement)})
    return BuildResult(
        core=core.name,
        design=design,
        board=target.name,
        device=target.device,
        bitstream=paths[bitstream],
        log=paths[log],
        clock_mhz=round(pll.mhz, 3),
        fmax_mhz=round(placement.fmax_mhz, 2),
        **asdict(netlist.area),
        test_cycles=test_cycles,
        baud=baud,
    )


def host_design(
    parameters: Parameters, board: Board, pll: Pll, baud: int
) -> tuple[Netlist, MappedDesign]:
    """The netlist of the core with its link, and the whole chip around that."""
    core = core_of(parameters)
    link = linked_core(
        core.name,
        core.make(parameters),
        parameters,
        board=board.name,
        clock_mhz=round(pll.mhz, 3),
        cycles_per_bit=cycles_per_bit(pll.mhz, baud),
    )
    netlist = fitting_netlist(link, parameters, board)
    return netlist, MappedDesign(HostDesign(netlist.top, board, pll), netlist, board)


def _selftest_design(
    parameters: Parameters, board: Board, pll: Pll
) -> tuple[Netlist, MappedDesign, int]:
    component = core_of(parameters).make(parameters)
    netlist = fitting_netlist(component, parameters, board)
    trace = passing_trace(parameters, most_rows(board))
    plan = plan_rom(component, trace, board, netlist.area)
    test = SelfTest(plan, board.family.bram_output_registers)
    top = SelfTestDesign(netlist.top, flat_ports(component), test, board, pll)
    return netlist, MappedDesign(top, netlist, board), plan.rom.rows


def _checked_baud(design: str, baud: int | None, board: Board, pll: Pll) -> int | None:
    """The link's speed, or None for the self-test. A board that cannot hold either is refused."""
    if design not in get_args(Design):
        raise ParameterError(f"--design is {design!r}; give one of: {', '.join(get_args(Design))}.")
    if design == "selftest":
        if baud is not None:
            raise ParameterError(
                "The self-test has no serial link; give --baud with --design host."
            )
        board.require_leds()
        return None
    board.require_uart()
    baud = DEFAULT_BAUD if baud is None else baud
    cycles_per_bit(pll.mhz, baud)
    return baud
