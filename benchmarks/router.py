"""The router's speed and area, under each kind of forwarding."""

from typing import Any

from neuroswitch.api import synth
from neuroswitch.api.synth import SynthResult
from neuroswitch.hdl.router import RouterParameters

from .chips import AREA, area, by_seed, chip
from .page import options_text, table

_BOARD = "ulx3s-85f"
_PAPER_MHZ, _PAPER_NS = 50, 540
_OTHER_SIZES: list[dict[str, Any]] = [{"ports": 1}, {"ports": 2}]


def default() -> str:
    result = synth(RouterParameters(), board=_BOARD)
    lut4, flip_flops, block_rams = area(result)
    rows = [
        ["MHz", f"{result.fmax_mhz:.1f}", "120"],
        ["LUT4", lut4, "18,000"],
        ["flip-flops", flip_flops, ""],
        ["block RAMs", block_rams, "84"],
    ]
    return f"""## The router

`neuroswitch synth router --board {_BOARD}`: {chip(result)}, {by_seed(result)} MHz by seed.
It forwards hop by hop to 256 destinations, over four links of 64 bits and one local port.

{table(["", "ours", "target"], rows)}"""


def sizes() -> str:
    rows = []
    for options in [*_OTHER_SIZES, {}]:
        result = synth(RouterParameters(**options), board=_BOARD, seeds=1)
        rows.append([options_text(options), f"{result.fmax_mhz:.0f}", *area(result), result.dsp])
    return f"""## Routers by size

`neuroswitch synth router --board {_BOARD} --seeds 1`: {chip(result)}.

{table(["parameters", "MHz", *AREA, "multipliers"], rows)}"""


def against_the_paper() -> str:
    result = synth(RouterParameters(forwarding="source"), board=_BOARD)
    mhz, (cycles, nanoseconds) = result.fmax_mhz, _forwarding(result)
    clock = [f"{mhz:.1f} MHz", "100 MHz", f"{_PAPER_MHZ} MHz", f"{mhz / _PAPER_MHZ:.1f}×"]
    forwarding = [f"{nanoseconds:.0f} ns ({cycles} cycles)", "270 ns", f"{_PAPER_NS} ns"]
    rows = [
        ["clock", *clock],
        ["forwarding a smart packet", *forwarding, f"{_PAPER_NS / nanoseconds:.1f}×"],
    ]
    return f"""## The source router against the paper

`neuroswitch synth router --forwarding source --board {_BOARD}`: {chip(result)}, \
{by_seed(result)} MHz by seed.
Forwarding is from last beat in to first beat out, after four links.

{table(["", "ours", "target", "Kocak et al.", "gain"], rows)}"""


def source_sizes() -> str:
    rows = []
    for links in (1, 2, 4):
        result = synth(RouterParameters(forwarding="source", ports=links), board=_BOARD, seeds=1)
        speed = [f"{result.fmax_mhz:.0f}", f"{_forwarding(result)[1]:.0f}"]
        rows.append([links, *speed, *area(result), result.dsp])
    return f"""## Source routers by size

`neuroswitch synth router --forwarding source --ports N --board {_BOARD} --seeds 1`: {chip(result)}.

{table(["links", "MHz", "forwarding, ns", *AREA, "multipliers"], rows)}"""


def _forwarding(result: SynthResult) -> tuple[int, float]:
    # A walk of four links has five entries on its map, one more than `smart_forwarding` is for.
    cycles = result.timing["smart_forwarding"] + 1
    return cycles, 1000 * cycles / result.fmax_mhz
