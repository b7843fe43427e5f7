"""The AXI4-Stream switch against verilog-axis's `axis_switch`."""

from neuroswitch.api import queue_frames, synth
from neuroswitch.api.synth import SynthResult
from neuroswitch.hdl.switch import SwitchParameters
from neuroswitch.sim.queue.parameters import QueueParameters

from .chips import AREA, area, by_seed, chip
from .page import table

_CYCLES = 1_000_000
# Million beats/s a port, by beats a frame: the peer's, and our target.
_RATES: dict[int | str, tuple[int | None, int]] = {
    1: (37, 110),
    4: (62, 118),
    16: (70, 118),
    64: (74, 118),
    "mix": (None, 108),
}


def against_the_peer() -> str:
    return section(synth(SwitchParameters(), board="ulx3s-85f"), _CYCLES)


def section(placed: SynthResult, cycles: int, ports: int = 8) -> str:
    rates = []
    for beats, (peer, target) in _RATES.items():
        study = QueueParameters(ports=ports, frame_beats=beats, load=1, slots=cycles)
        share = queue_frames(study).throughput
        ours = share * placed.fmax_mhz
        gain = [peer, f"{ours / peer:.2f}×"] if peer else ["", ""]
        rates.append([beats, f"{share:.3f}", f"{ours:.1f}", target, *gain])
    idle = queue_frames(QueueParameters(ports=ports, frame_beats=1, load=0.001, slots=cycles))
    latency = f"{idle.min_latency} at least, {idle.mean_latency:.1f} on average"
    costs = [
        ["LUT4", f"{placed.lut4:,}", "10,000", "3,581; 3,161 with our mapping"],
        ["block RAMs", placed.bram, "", 0],
        ["MHz", f"{placed.fmax_mhz:.1f}", "", "112 to 120; 111 with our mapping"],
        ["idle latency of a one-beat frame, in cycles", latency, "", 3],
    ]
    heading = ["beats a frame", "beats a cycle", "ours", "target", "`axis_switch`", "gain"]
    return f"""## The {ports}×{ports} switch against verilog-axis

Million beats/s a port, saturated, with uniform destinations and 32 bits. Ours is the throughput of
`neuroswitch queue --frame-beats N --load 1 --slots {cycles}` times the Fmax of
`neuroswitch synth switch --board ulx3s-85f`: {chip(placed)}, {by_seed(placed)} MHz by seed,
{placed.ff:,} flip-flops.
The peer is the unbuffered `axis_switch` of alexforencich/verilog-axis `48ff7a7e`, at 117 MHz on the
same device with Yosys's default mapping, which suits it better than ours. It was measured with
Yosys 0.71 and nextpnr 0.11.1, and not by `make bench`.

{table(heading, rates)}
{table(["", "ours", "target", "`axis_switch`"], costs)}
Each further beat of a frame adds a cycle to our latency, and none to the peer's. Our idle latency
is measured at load 0.001.
"""


def sizes() -> str:
    rows = []
    for ports in (2, 4, 8):
        result = synth(SwitchParameters(ports=ports), board="ulx3s-85f", seeds=1)
        rows.append([ports, f"{result.fmax_mhz:.0f}", *area(result)])
    return f"""## Switches by size

`neuroswitch synth switch --ports N --board ulx3s-85f --seeds 1`: {chip(result)}.

{table(["ports", "MHz", *AREA], rows)}"""
