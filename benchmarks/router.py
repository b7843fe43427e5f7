"""The router's speed and area."""

from neuroswitch.api import synth
from neuroswitch.api.synth import SynthResult
from neuroswitch.hdl.router import RouterParameters

from .chips import AREA, area, by_seed, chip
from .page import table

_PAPER_MHZ, _PAPER_NS = 50, 540


def against_the_paper() -> str:
    result = synth(RouterParameters(forwarding="source"), board="ulx3s-85f")
    mhz, (cycles, nanoseconds) = result.fmax_mhz, _forwarding(result)
    clock = [f"{mhz:.1f} MHz", "100 MHz", f"{_PAPER_MHZ} MHz", f"{mhz / _PAPER_MHZ:.1f}×"]
    forwarding = [f"{nanoseconds:.0f} ns ({cycles} cycles)", "270 ns", f"{_PAPER_NS} ns"]
    rows = [
        ["clock", *clock],
        ["forwarding a smart packet", *forwarding, f"{_PAPER_NS / nanoseconds:.1f}×"],
    ]
    return f"""## The router against the paper

`neuroswitch synth router --forwarding source --board ulx3s-85f`:
{chip(result)}, {by_seed(result)} MHz by seed.
Forwarding is from last beat in to first beat out, after four links.

{table(["", "ours", "target", "Kocak et al.", "gain"], rows)}"""


def sizes() -> str:
    rows = []
    for links in (1, 2, 4):
        result = synth(
            RouterParameters(forwarding="source", ports=links), board="ulx3s-85f", seeds=1
        )
        speed = [f"{result.fmax_mhz:.0f}", f"{_forwarding(result)[1]:.0f}"]
        rows.append([links, *speed, *area(result), result.dsp])
    return f"""## Routers by size

`neuroswitch synth router --forwarding source --ports N --board ulx3s-85f --seeds 1`:
{chip(result)}.

{table(["links", "MHz", "forwarding, ns", *AREA, "multipliers"], rows)}"""


def _forwarding(result: SynthResult) -> tuple[int, float]:
    # A walk of four links has five entries on its map, one more than `smart_forwarding` is for.
    cycles = result.timing["smart_forwarding"] + 1
    return cycles, 1000 * cycles / result.fmax_mhz
