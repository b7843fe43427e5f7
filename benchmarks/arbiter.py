"""The arbiters' decision times and areas."""

from typing import Any

from neuroswitch.api import synth
from neuroswitch.hdl.wta.arbiter_parameters import ArbiterParameters

from .chips import AREA, area, by_seed, chip
from .page import options_text, table

_THESIS_NS = 250


def against_the_thesis() -> str:
    cases: list[tuple[str, dict[str, Any]]] = [
        ("ecpix5-85f", {}),
        ("ulx3s-85f", {}),
        ("ulx3s-85f", {"stages_per_clock": 3}),
    ]
    rows = []
    for board, options in cases:
        result = synth(ArbiterParameters(ports=32, **options), board=board)
        cycles = result.timing["decision"]
        nanoseconds = 1000 * cycles / result.fmax_mhz
        time = [f"{nanoseconds:.0f}", _THESIS_NS, f"{_THESIS_NS / nanoseconds:.1f}×"]
        case = [chip(result), options_text(options), cycles, by_seed(result)]
        rows.append([*case, *time, *area(result)[:2]])
    heading = ["device", "parameters", "cycles", "MHz by seed", "ns", "Brown", "gain", *AREA[:2]]
    return f"""## The 32-port Banyan arbiter against the thesis

`neuroswitch synth arbiter --ports 32`, on `ecpix5-85f` and `ulx3s-85f`: the time from requests to
grants. The target is 125 ns on each, in 14,000 LUT4. All three rows make the
same decisions. The thesis's figure is the worst settling time of its simulated circuit.

{table(heading, rows)}"""


def sizes() -> str:
    rows = []
    for ports in (4, 8, 16, 32):
        for fabric, policy in [("banyan", None), ("crossbar", None), ("crossbar", "islip")]:
            parameters = ArbiterParameters(ports=ports, fabric=fabric, policy=policy)
            if parameters.policy == "evicting" and ports > 16:
                continue
            result = synth(parameters, board="ulx3s-85f", seeds=1)
            cycles, mhz = result.timing["decision"], result.fmax_mhz
            speed = [cycles, f"{mhz:.0f}", f"{1000 * cycles / mhz:.0f}"]
            rows.append([ports, fabric, parameters.policy, *speed, *area(result)[:2]])
    heading = ["ports", "fabric", "policy", "cycles", "MHz", "ns", *AREA[:2]]
    return f"""## Arbiters by size

`neuroswitch synth arbiter --board ulx3s-85f --seeds 1`: LFE5U-85F, speed grade 6. iSLIP is our own
RTL of it, with log₂ N iterations, and has neither priorities nor smoothing. Evicting is left out
at 32 ports, for the reason in [arbiter.md](arbiter.md#policies).

{table(heading, rows)}"""
