"""`board test`: a core on a board against its golden model."""

from dataclasses import dataclass, fields
from pathlib import Path

from neuroswitch.fpga.host import DEFAULT_BAUD, DEFAULT_TIMEOUT, MismatchError, connect
from neuroswitch.fpga.host.description import Description
from neuroswitch.fpga.host.replay import Difference, replay
from neuroswitch.fpga.trace import limb_count
from neuroswitch.hdl.parameters import Parameters, checked_whole, option_name
from neuroswitch.sim.study.progress import Progress, silent

from .check import DEFAULT_CYCLES, MIN_CYCLES, passing_trace
from .cores import CORES

MOST_CYCLES = 200_000


@dataclass(frozen=True)
class BoardTestResult:
    core: str
    board: str
    passed: bool
    cycles: int
    bits: int
    """Output bits compared."""
    difference: Difference | None
    """The first output that was wrong."""
    resent: int
    """Requests that were sent again, as the line lost or damaged them or their replies."""


def board_test(
    parameters: Parameters | None = None,
    *,
    port: str | Path,
    cycles: int = DEFAULT_CYCLES,
    baud: int = DEFAULT_BAUD,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = silent,
) -> BoardTestResult:
    """Play a run that passed the core's bench into the board, and compare each output bit.

    Without `parameters`, the core is the one that the board says it holds. It is left reset.
    """
    cycles = checked_whole("--cycles", cycles, MIN_CYCLES, MOST_CYCLES)
    with connect(port, parameters, baud=baud, timeout=timeout) as link:
        found = link.description
        parameters = parameters or _described(found)
        progress("Running the bench", 0, 1)
        trace = passing_trace(parameters, cycles)
        limbs = {wire.name: limb_count(wire.width) for wire in found.ports.wires}
        if limbs != {name: column.shape[1] for name, column in trace.items()}:
            raise _from_another_version(found)
        total = len(trace["rst"])
        progress("Comparing the board", 0, total)
        result = replay(link, trace, lambda done: progress("Comparing the board", done, total))
    return BoardTestResult(
        core=found.core,
        board=found.board,
        passed=result.difference is None,
        cycles=result.cycles,
        bits=result.bits,
        difference=result.difference,
        resent=link.session.resent,
    )


def _described(found: Description) -> Parameters:
    if found.core not in CORES:
        raise _from_another_version(found)
    kind = CORES[found.core].parameter_class
    specs = {spec.name: spec for spec in fields(kind)}
    if not found.parameters.keys() <= specs.keys():
        raise _from_another_version(found)
    if files := [option_name(n) for n in found.parameters if "reader" in specs[n].metadata]:
        raise MismatchError(
            f"The board's {found.core} was built from a file ({', '.join(files)}), of which it "
            f"holds only a digest. Follow `board test` with {found.core} and the same options."
        )
    return kind(**{name: value for name, value in found.parameters.items() if specs[name].init})


def _from_another_version(found: Description) -> MismatchError:
    return MismatchError(
        f"The board's {found.core}, from {found.generator}, is not one that this program makes. "
        "Build and load its bitstream again."
    )
