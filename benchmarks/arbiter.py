"""The arbiters' decision times and areas."""

from neuroswitch.api import synth
from neuroswitch.hdl.wta.arbiter_parameters import ArbiterParameters

from .page import table

_THESIS_NS = 250


def against_the_thesis() -> str:
    result = synth(ArbiterParameters(ports=32), board="ecpix5-85f")
    cycles = result.timing["decision"]
    nanoseconds = 1000 * cycles / result.fmax_mhz
    gain = f"{_THESIS_NS / nanoseconds:.1f}×"
    rows = [
        ["requests to grants", f"{nanoseconds:.0f} ns", "125 ns", f"{_THESIS_NS} ns", gain],
        ["LUT4", f"{result.lut4:,}", "14,000", "", ""],
    ]
    return f"""## The 32-port Banyan arbiter against the thesis

`neuroswitch synth arbiter --ports 32 --board ecpix5-85f`: {result.device}, speed grade \
{result.speed_grade}, {cycles} cycles at {", ".join(map(str, result.seed_fmax_mhz))} MHz by seed, \
{result.ff:,} flip-flops. The thesis's figure is the worst settling time of its simulated circuit.

{table(["", "ours", "target", "Brown", "gain"], rows)}"""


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
            rows.append(
                [ports, fabric, parameters.policy, *speed, f"{result.lut4:,}", f"{result.ff:,}"]
            )
    heading = ["ports", "fabric", "policy", "cycles", "MHz", "ns", "LUT4", "flip-flops"]
    return f"""## Arbiters by size

`neuroswitch synth arbiter --board ulx3s-85f --seeds 1`: LFE5U-85F, speed grade 6. iSLIP is our own
RTL of it, with log₂ N iterations, and has neither priorities nor smoothing. Evicting is left out
at 32 ports, for the reason in [arbiter.md](arbiter.md#policies).

{table(heading, rows)}"""
