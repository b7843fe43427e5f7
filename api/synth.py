"""`synth`: the area and post-route speed of a core alone."""

from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from amaranth.lib import wiring

from neuroswitch.fpga.boards import Board, find_board
from neuroswitch.fpga.files import publish
from neuroswitch.fpga.fit import require_fit
from neuroswitch.fpga.measure import measure
from neuroswitch.fpga.placement import CriticalPath
from neuroswitch.fpga.records import publish_run
from neuroswitch.fpga.synthesis import Netlist, synthesize
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.parameters import Parameters, checked_whole
from neuroswitch.hdl.ports import flat_ports

from .cores import core_of, default_top

RECORD_FORMAT = 1
MOST_SEEDS = 100


@dataclass(frozen=True)
class SynthResult:
    core: str
    board: str
    device: str
    speed_grade: str | None
    lut4: int
    """Every LUT in use, those in carry chains and LUT RAM included."""
    ff: int
    bram: int
    dsp: int
    fmax_mhz: float
    """The median over the seeds."""
    seed_fmax_mhz: tuple[float, ...]
    """For seeds 1, 2 and so on."""
    critical_path: CriticalPath
    """Of the median seed, or of the slower of the middle two."""
    timing: dict[str, int]
    """The core's cycle counts, by name."""


def synth(
    parameters: Parameters, *, board: str, seeds: int = 3, output: str | Path | None = None
) -> SynthResult:
    """Measure a core's exported Verilog on a board's FPGA, with all its ports registered.

    `output` is a folder for the tools' logs and reports.
    """
    core, target = core_of(parameters), find_board(board)
    require_seeds(seeds)
    target.require_leds()
    if output is not None:
        publish(output, {})

    component = core.make(parameters)
    netlist = fitting_netlist(component, parameters, target)
    placements = measure(netlist, flat_ports(component), target, seeds, core.advice)
    middle = sorted(placements, key=lambda p: p.fmax_mhz)[(seeds - 1) // 2]
    result = SynthResult(
        core=core.name,
        board=target.name,
        device=target.device,
        speed_grade=target.speed_grade,
        **asdict(netlist.area),
        fmax_mhz=round(median(p.fmax_mhz for p in placements), 2),
        seed_fmax_mhz=tuple(round(p.fmax_mhz, 2) for p in placements),
        critical_path=middle.critical_path,
        timing=parameters.timing,
    )
    if output is not None:
        files = {"yosys.log": netlist.log}
        files |= {f"nextpnr-seed{p.seed}.log": p.log for p in placements}
        files |= {f"nextpnr-seed{p.seed}.json": p.report for p in placements}
        record = {"format": RECORD_FORMAT, "parameters": parameters.summary(), "result": result}
        publish_run(output, "synth", files, "synth.json", record)
    return result


def require_seeds(seeds: int) -> None:
    checked_whole("--seeds", seeds, 1, MOST_SEEDS)


def fitting_netlist(component: wiring.Component, parameters: Parameters, board: Board) -> Netlist:
    """The core's netlist, or FitError if even the core alone is too large."""
    top = default_top(parameters)
    netlist = synthesize(export_verilog(component, top, parameters=parameters), top, board.family)
    require_fit(netlist.area, board, core_of(parameters).advice)
    return netlist
