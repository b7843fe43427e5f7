"""The neural array: what it learns, and how fast it solves."""

from dataclasses import replace
from statistics import fmean
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np

from neuroswitch.api import build, synth
from neuroswitch.api.train import train
from neuroswitch.hdl.array import ArrayParameters
from neuroswitch.sim.array.device import Device
from neuroswitch.sim.array.model import ArrayModel
from neuroswitch.sim.array.parameters import TrainParameters
from neuroswitch.sim.array.study import TrainResult

from .page import table
from .timing import command_seconds, machine

SEEDS = range(1, 21)
ENOUGH = 18
BOARD = "ulx3s-85f"


def success() -> str:
    rows = []
    cases = [(12, 1, 8), (6, 2, 8), (4, 3, 8)]
    cases += [(24, 1, 8), (12, 2, 8), (6, 4, 4), (6, 4, 8), (8, 8, 4)]
    for height, width, error in cases:
        runs = _runs(rows=height, cols=width, weight_error=error)
        shares = [
            *(fmean(getattr(run.before, share) for run in runs) for share in ("valid", "optimal")),
            min(run.after.valid for run in runs),
            fmean(run.after.optimal for run in runs),
            min(run.after.optimal for run in runs),
        ]
        successes = sum(run.success for run in runs)
        rows.append([f"{height}×{width}", f"±{error}", *(f"{s:.3%}" for s in shares), successes])
    heading = ["size", "weight error", "untrained: valid", "untrained: optimal"]
    heading += ["trained: least valid", "trained: optimal", "trained: least optimal", "successes"]
    return f"""## Training the neural array

`neuroswitch train --rows R --cols C --weight-error E --seed S`, for seeds 1 to 20: 10,000 learning
cycles, and then 20,000 fresh patterns whose inputs are 1 with probability 0.3. A success is 99.9%
optimal. Shares are means over the seeds, or the least of them. The learning rule was tuned on
seeds from 1,000 up. The first three sizes are the largest that the paper's chip learned.

{table(heading, rows)}"""


def sizes() -> str:
    rows = [[width, _largest(width, weight_error=4)] for width in range(1, 8)]
    return f"""## The largest arrays that learn

With weight errors of ±4, the most rows with which at least {ENOUGH} of seeds 1 to 20 succeed, by
bisection from the square size to the limit of 64 neurons. Runs are as above. A dash means that no
size tried succeeds. `neuroswitch reproduce figure-4` gives success against size with errors of ±8.
Near the limit success does not fall steadily with size, so a larger size may succeed too.

{table(["columns", "largest size (successes)"], rows)}"""


def fpga() -> str:
    wide = ArrayParameters(rows=8, cols=4)
    areas = []
    for name, chip, seeds in [
        ("4×3", ArrayParameters(), 1),
        ("8×4", wide, 3),
        ("8×8", ArrayParameters(rows=8, cols=8), 1),
    ]:
        result = synth(chip, board=BOARD, seeds=seeds)
        area = [f"{result.lut4:,}", f"{result.ff:,}", result.bram, result.dsp]
        areas.append([name, seeds, result.fmax_mhz, *area])
    with TemporaryDirectory() as folder:
        built = build(wide, board=BOARD, output=folder, clock_mhz=100)

    rates = []
    for height, width, steps in [
        (4, 3, 32),
        (32, 1, 4),
        *((8, 4, s) for s in (8, 16, 32)),
        (8, 8, 32),
    ]:
        run = TrainParameters(rows=height, cols=width, anneal_steps=steps)
        trained = train(run)
        cycles = _cycles_a_solution(replace(run.chip, weights=trained.weights))
        shares = f"{trained.after.valid:.3%}", f"{trained.after.optimal:.3%}"
        rates.append(
            [f"{height}×{width}", steps, *shares, f"{cycles:,.0f}", f"{1e8 / cycles:,.0f}"]
        )
    heading = ["size", "`--anneal-steps`", "valid", "optimal", "cycles", "solutions/s at 100 MHz"]
    return f"""## The neural array on the FPGA

`neuroswitch synth array --rows R --cols C --board {BOARD}`: an {result.device} of speed grade
{result.speed_grade}. `build` meets its {built.clock_mhz:.0f} MHz clock with the
32 neurons of 8×4, and that whole design reaches {built.fmax_mhz} MHz.

{table(["size", "seeds", "MHz", "LUT4", "flip-flops", "block RAMs", "DSPs"], areas)}
Solutions are by a trained array without injected errors. Cycles are from one command to the next,
and are the model's mean over 20,000 patterns; the bench holds the RTL to the model's cycles.

{table(heading, rates)}"""


def speed() -> str:
    rows = []
    for height, width, engine in [(4, 3, "model"), (8, 8, "model"), (4, 3, "rtl")]:
        run = TrainParameters(rows=height, cols=width, weight_error=4, engine=engine)
        train(replace(run, cycles=1, tests=1))
        start = process_time()
        result = train(run)
        seconds = process_time() - start
        words = f"train --rows {height} --cols {width} --weight-error 4".split()
        whole = f"{command_seconds(*words):.1f}" if engine == "model" else "-"
        rows.append([f"{height}×{width}", engine, f"{seconds:.2f}", whole, f"`{result.digest}`"])
    heading = [
        "size",
        "engine",
        "in Python, CPU seconds",
        "whole command, seconds",
        "final weights",
    ]
    return f"""## The time to train

One run with weight errors of ±4: 10,000 learning cycles, and 20,000 test patterns before and after
them. Compiled code is already in the cache. {machine()}.

{table(heading, rows)}"""


def _runs(**options: Any) -> list[TrainResult]:
    return [train(TrainParameters(seed=seed, **options)) for seed in SEEDS]


def _successes(**options: Any) -> int:
    """Or 0, as soon as there cannot be enough."""
    failures = 0
    for seed in SEEDS:
        failures += not train(TrainParameters(seed=seed, **options)).success
        if failures > len(SEEDS) - ENOUGH:
            return 0
    return len(SEEDS) - failures


def _largest(width: int, **options: Any) -> str:
    best, learned, failed = "-", width - 1, 64 // width + 1
    height = failed - 1
    while failed - learned > 1:
        if successes := _successes(rows=height, cols=width, **options):
            best, learned = f"{height}×{width} ({successes})", height
        else:
            failed = height
        height = (learned + failed) // 2
    return best


def _cycles_a_solution(chip: ArrayParameters, count: int = 20_000) -> float:
    model = ArrayModel(chip, compiled=True)
    patterns = np.random.default_rng(1).random((count, chip.neurons)) < 0.3
    Device(chip.neurons, model.exchange).solve(patterns)
    # The next command is accepted a cycle after the answer.
    return model.cycles / count + 1
