"""The circuit-switch controllers' area, set-up times and simulation speed."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from neuroswitch.api import synth
from neuroswitch.api.calls import calls
from neuroswitch.api.cores import core_of
from neuroswitch.hdl.circuit.benes_parameters import BenesParameters
from neuroswitch.hdl.circuit.clos_parameters import ClosParameters
from neuroswitch.hdl.circuit.pathfinder_parameters import PathfinderParameters
from neuroswitch.sim.circuit.benes import BenesModel
from neuroswitch.sim.circuit.parameters import CallsParameters

from .page import table
from .timing import machine

TARGET_MHZ = 100
_LOAD = 0.8
_FABRICS = {"pathfinder": "multistage", "clos": "clos", "benes": "benes"}
_CORES = (PathfinderParameters, ClosParameters, BenesParameters)


def fpga() -> str:
    cases = [
        *((core(ports=64), 3) for core in _CORES),
        *((core(ports=64, data_bits=1), 1) for core in _CORES),
        *((core(ports=ports), 1) for ports in (16, 128) for core in _CORES),
    ]
    rows, growth = [], []
    for parameters, seeds in cases:
        result = synth(parameters, board="ulx3s-85f", seeds=seeds)
        study = calls(
            CallsParameters(fabric=_FABRICS[result.core], ports=parameters.ports, load=_LOAD)
        )
        cycles = (parameters.timing["connect"], study.mean_cycles, study.max_cycles)
        times = [f"{1000 * each / result.fmax_mhz:,.0f}" for each in cycles]
        if result.core == "pathfinder":
            # The study's mean includes blocked calls, which are answered sooner.
            times[1] = times[0]
        core = [f"`{result.core}`", parameters.ports, parameters.data_bits or "none"]
        speed = [result.fmax_mhz, ", ".join(map(str, result.seed_fmax_mhz))]
        rows.append([*core, *speed, f"{result.lut4:,}", f"{result.ff:,}", result.bram, *times])
        if not parameters.data_bits:
            bits = parameters.settings_bits
            each = [f"{area / bits:.1f}" for area in (result.lut4, result.ff)]
            growth.append([*core[:2], f"{bits:,}", *each])
    heading = ["core", "ports", "data bits", "MHz", "by seed", "LUT4", "flip-flops", "block RAM"]
    return f"""## Circuit-switch controllers on the FPGA

`neuroswitch synth CORE --ports N --data-bits B --board ulx3s-85f`: LFE5U-85F, speed grade 6, with
every bit of the settings registered and kept. The target at 64 ports is {TARGET_MHZ} MHz.
The path finder has five stages, and the Clos switch is square but for 128 ports, where n = 8.
Times run from the acceptance of a connect to its new settings. The mean and the most are of
100,000 calls at {_LOAD} erlangs a port.

{table([*heading, "ns, no call moved", "ns, mean", "ns, most"], rows)}
By design, area grows no faster than the settings, which have about N·log₂N bits.

{table(["core", "ports", "bits of settings", "LUT4 a bit", "flip-flops a bit"], sorted(growth))}"""


def setup() -> str:
    rows = []
    for core, fabric in _FABRICS.items():
        for ports in (64, 256):
            for load in (0.5, _LOAD, 1.0):
                parameters = CallsParameters(fabric=fabric, ports=ports, load=load)
                result, timing = calls(parameters), parameters.controller.timing
                shares = (result.occupancy, result.blocking, result.rearranging, result.lee)
                moved = [f"{result.mean_moved:.2f}", result.max_moved]
                bound = timing.get("longest_connect", timing["connect"])
                cycles = [f"{result.mean_cycles:.1f}", f"{result.max_cycles:,}", f"{bound:,}"]
                rows.append(
                    [f"`{core}`", ports, load, *(f"{s:.3f}" for s in shares), *moved, *cycles]
                )
    heading = ["core", "ports", "load", "occupancy", "blocked", "moved others", "Lee"]
    heading += ["mean moved", "most moved", "mean cycles", "most cycles", "bound"]
    loads = [_permutations(ports) for ports in (8, 16, 64, 256)]
    return f"""## Circuit-switch set-up

`neuroswitch calls --fabric F --ports N --load L`: 100,000 calls, seed 1. Cycles run from the
acceptance of a connect to its answer, and the path finder's include those of blocked calls.

{table(heading, rows)}
`benes` loads a permutation in these cycles, from its first item to its new settings. They are the
model's, for 1,000 random permutations, and the bench holds the RTL to the same counts.

{table(["ports", "mean", "most", "bound"], loads)}"""


def _permutations(ports: int) -> list[object]:
    parameters, rng = BenesParameters(ports=ports), np.random.default_rng(1)
    model, listing = BenesModel(parameters, compiled=True), ports - 1
    cycles = [listing + model.load(enumerate(rng.permutation(ports))).cycles for _ in range(1000)]
    bound = listing + parameters.timing["longest_permutation"]
    return [ports, f"{np.mean(cycles):,.0f}", f"{max(cycles):,}", f"{bound:,}"]


def speed() -> str:
    cases = [
        *(CallsParameters(fabric=fabric, ports=64) for fabric in _FABRICS.values()),
        CallsParameters(ports=512, stage_sizes="8,16,120,8"),
        CallsParameters(fabric="clos", ports=1024),
        CallsParameters(fabric="benes", ports=256),
    ]
    rows = []
    for parameters in cases:
        rtl = (
            _calls_a_second(replace(parameters, engine="rtl"), 20_000)
            if parameters.ports == 64
            else "-"
        )
        core = f"`{core_of(parameters.controller).name}`"
        rows.append([core, parameters.title, _calls_a_second(parameters, 400_000), rtl])
    return f"""## Speed of the study of calls

Calls a second of CPU time at {_LOAD} erlangs a port, each with its disconnect. Start-up,
compiling and the warm-up are left out. Measured on {machine()}.

{table(["core", "switch", "`--engine model`", "`--engine rtl`"], rows)}"""


def _calls_a_second(parameters: CallsParameters, count: int) -> str:
    """From the difference between a short run and a longer one."""
    short, longer = (replace(parameters, calls=1000 + more) for more in (0, count))
    calls(short)
    seconds = _cpu_seconds(lambda: calls(longer)) - _cpu_seconds(lambda: calls(short))
    return f"{float(f'{count / seconds:.2g}'):,.0f}"


def _cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start
