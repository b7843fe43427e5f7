"""The hybrid switch: its memory beside the thesis's, the study's speed, and the RTL."""

import time

from neuroswitch.api import synth
from neuroswitch.hdl.switch.hybrid import HybridParameters
from neuroswitch.sim.reproduce.buffers import LOADS
from neuroswitch.sim.reproduce.hybrid import MEMORY_PORTS, TABLE

from .chips import AREA, area, chip
from .page import table
from .queue import spelled, study
from .timing import machine

_SLOTS = 100_000


def memory() -> str:
    study(fabric="hybrid", slots=100)  # Compiling is left out of the times.
    rows = []
    for banyan in (8, 32):
        for load, thesis in zip(LOADS, TABLE["bernoulli", banyan], strict=True):
            case = {"ports": banyan * MEMORY_PORTS, "banyan_ports": banyan, "load": load}
            start = time.perf_counter()
            sizes = list(study(fabric="hybrid", slots=_SLOTS, **case).buffer.values())
            seconds = time.perf_counter() - start
            shares = (
                size and f"{size / most:.2f}" for size, most in zip(sizes, thesis, strict=True)
            )
            rows.append([*case.values(), *map(spelled, (sizes, thesis, shares)), f"{seconds:.1f}"])
    # The last case is the largest switch at the highest load.
    losses = [
        [size, f"{study(fabric='hybrid', slots=_SLOTS, buffer=size, **case).loss:.1e}"]
        for size in (512, sizes[0])
    ]
    heading = ["ports", "Banyan ports", "load", "ours", "Table 4.2", "ours/thesis", "seconds"]
    return f"""## The hybrid's shared memory

`neuroswitch queue --fabric hybrid --ports N --banyan-ports R --load L --slots {_SLOTS}`: uniform
Bernoulli traffic. Cells in each 32-input memory for a loss of 1e-3 / 1e-6 / 1e-9, fitted. The
thesis calls its figures a lower bound.
Times are on {machine()}; the target for the last is 60 s.

{table(heading, rows)}
The real loss of the last case, with `--buffer`:

{table(["cells", "loss"], losses)}"""


def fpga() -> str:
    rows = []
    for ports in (4, 8, 16):
        parameters = HybridParameters(ports=ports)
        result = synth(parameters, board="ulx3s-85f", seeds=1)
        mhz, slot = result.fmax_mhz, result.timing["slot"]
        times = [slot, f"{mhz / slot:.1f}", f"{1000 * result.timing['idle_latency'] / mhz:.0f}"]
        rows.append([ports, parameters.buffer_cells, f"{mhz:.0f}", *area(result), *times])
    heading = ["ports", "cells a memory", "MHz", *AREA, "cycles a slot"]
    return f"""## The hybrid's RTL

`neuroswitch synth hybrid --ports N --board ulx3s-85f --seeds 1`: {chip(result)}, with \
{parameters.data_bits}-bit cells.

{table([*heading, "million cells/s a port", "idle latency, ns"], rows)}"""
