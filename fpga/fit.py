"""Telling the user that a design does not fit, or is too slow, and what to change."""

import re
from collections.abc import Mapping
from dataclasses import asdict

from neuroswitch.hdl.errors import NeuroswitchError

from .boards import Board
from .families import Area

Advice = Mapping[str, str]
"""What to change when a core is short of "logic", "bram", "dsp" or "timing"."""

_RESOURCES = {
    "lut4": ("LUT4", "logic"),
    "ff": ("flip-flops", "logic"),
    "lut_ram": ("LUT RAMs", "logic"),
    "logic_cell": ("logic cells", "logic"),
    "bram": ("block RAMs", "bram"),
    "dsp": ("multipliers", "dsp"),
}
"""Each resource's name for users, and its key in the advice."""

_CROWDED = 0.8
"""The share of a resource above which a failure to place is put down to it."""


class FitError(NeuroswitchError):
    """The design needs more of a resource than the FPGA has."""


class TimingError(NeuroswitchError):
    """The design is too slow for its clock."""


def require_fit(area: Area, board: Board, advice: Advice) -> None:
    """Refuse a core that is too large even alone."""
    capacity = asdict(board.capacity)
    use = {name: (used, capacity[name]) for name, used in asdict(area).items()}
    _refuse_excess("The core", use, board, advice)


def explain_failed_placement(log: str, board: Board, advice: Advice) -> None:
    """Raise FitError if nextpnr's log shows that it failed for want of room."""
    use = {
        board.family.sites[site]: (int(used), int(available))
        for site, used, available in re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", log)
        if site in board.family.sites
    }
    subject = "The core with its harness"
    _refuse_excess(subject, use, board, advice)
    for name, (used, available) in use.items():
        if used > _CROWDED * available and _RESOURCES[name][1] == "logic":
            raise FitError(
                f"{subject} is too crowded to place on {board.name}: it takes {used:,} of "
                f"{available:,} {_RESOURCES[name][0]}. {_fix(name, advice)}"
            )


def _refuse_excess(
    subject: str, use: Mapping[str, tuple[int, int]], board: Board, advice: Advice
) -> None:
    shortages = [
        f"It needs {used:,} {_RESOURCES[name][0]} and the {board.device} has {available:,}: "
        f"{used - available:,} too many. {_fix(name, advice)}"
        for name, (used, available) in use.items()
        if used > available
    ]
    if shortages:
        raise FitError("\n".join([f"{subject} does not fit {board.name}.", *shortages]))


def _fix(resource: str, advice: Advice) -> str:
    return f"Use a larger FPGA, or {advice[_RESOURCES[resource][1]]}."
