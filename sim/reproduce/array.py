"""Figures 2 to 5 of Brown (1995): hardware-in-the-loop learning."""

from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from ...hdl.array.parameters import MOST_NEURONS
from ..array import noise_limit
from ..array.charts import learning_plot, mistakes_line
from ..array.noise_limit import PAPER_OFF
from ..array.parameters import TrainParameters
from ..array.study import SUCCESS, TrainResult, study
from ..study.plots import Line, Plot
from .comparison import Cell, Claim, Comparison, Settings

RUNS = 20
"""Of each case, as in the paper."""
WEIGHT_ERROR = 8
INITIAL_ERRORS = (2, 4, 8, 12)
METHODS: dict[str, dict[str, Any]] = {
    "arbitrary": {"target": "arbitrary", "first": "all"},
    "nearest": {"target": "nearest", "first": "all"},
    "nearest, biases first": {"target": "nearest"},
}
ROWS_BY_COLS = {
    1: (2, 6, 12, 15, 24, 40, 64),
    2: (2, 4, 6, 7, 12, 20, 32),
    3: (3, 4, 5, 8, 14, 21),
    4: (4, 6, 10, 16),
}
PAPER_LARGEST = {1: 12, 2: 6, 3: 4}
NOISE_LEVELS = (1, 2, 3, 4, 6)
_NOISY_RUNS = 3


def errors(settings: Settings) -> Comparison:
    rows: list[tuple[Any, ...]] = []
    plots = {}
    for part, side in ("a", 3), ("b", 8):
        lines, size = [], f"{side}×{side}"
        for error in (*INITIAL_ERRORS, None):
            start = "random" if error is None else f"±{error}"
            cases = _cases(settings, rows=side, cols=side, first="all")
            runs = _run(settings, f"{size}, {start}", [_disturbed(each, error) for each in cases])
            lines.append(mistakes_line(start, [run.curve for run in runs], "valid"))
            rows.append((size, start, *_shares(runs, "valid"), *_shares(runs, "optimal")))
        plots[part] = learning_plot(f"{size} from disturbed weights", lines, "share not valid")
    least = min(row[2] for row in rows if row[1] == f"±{INITIAL_ERRORS[0]}")
    worst = min(rows, key=lambda row: row[3])
    claims = (
        Claim(
            "With little error, no untrained answer is invalid", least == 1, f"{least:.3%} valid"
        ),
        Claim(
            "From any start, the answers end up valid (we ask for 99.9%)",
            worst[3] >= SUCCESS,
            f"the least is {worst[3]:.3%}, for {worst[0]} from {worst[1]}",
        ),
    )
    columns = ("size", "start", "valid before", "valid after", "optimal before", "optimal after")
    note = f"Means of {RUNS} runs. The array is perfect, and the errors are in its first weights."
    return Comparison(columns, tuple(rows), claims, note, plots)


def targets(settings: Settings) -> Comparison:
    rows: list[tuple[Any, ...]] = []
    plots = {}
    for part, height, width in ("a", 3, 3), ("b", 10, 1):
        lines, size = [], f"{height}×{width}"
        for method, options in METHODS.items():
            cases = _cases(settings, rows=height, cols=width, weight_error=WEIGHT_ERROR, **options)
            runs = _run(settings, f"{size}, {method}", cases)
            lines.append(mistakes_line(method, [run.curve for run in runs], "optimal"))
            mistakes, successes = fmean(r.corrections for r in runs), sum(r.success for r in runs)
            rows.append((size, method, *_shares(runs, "optimal"), mistakes, successes))
        plots[part] = learning_plot(f"{size} by choice of target", lines, "share not optimal")
    columns = ("size", "target", "optimal before", "optimal after", "mistakes", "successes")

    def column(name: str, method: str) -> list[float]:
        return [row[columns.index(name)] for row in rows if row[1] == method]

    def beats(statement: str, name: str, higher: str, lower: str) -> Claim:
        pairs = list(zip(column(name, higher), column(name, lower), strict=True))
        evidence = ", and ".join(f"{a:.5g} against {b:.5g}" for a, b in pairs)
        return Claim(statement, all(a > b for a, b in pairs), f"{name}: {evidence}")

    arbitrary, nearest, biases_first = METHODS
    least = min(column("optimal after", nearest))
    claims = (
        Claim("Nearest targets end under 5% wrong", least > 0.95, f"at least {least:.3%} optimal"),
        beats("Arbitrary targets learn more slowly", "mistakes", arbitrary, nearest),
        beats("Nearest targets end better", "optimal after", nearest, arbitrary),
        beats("Biases first ends better still", "optimal after", biases_first, nearest),
    )
    note = (
        f"Means of {RUNS} runs, with hidden weight errors of ±{WEIGHT_ERROR}.\n"
        "The prescribed weights are at their limit, so only biases move, whichever learns first."
    )
    return Comparison(columns, tuple(rows), claims, note, plots)


def sizes(settings: Settings) -> Comparison:
    rows: list[tuple[Cell, ...]] = []
    lines, in_paper = [], {}
    for width, heights in ROWS_BY_COLS.items():
        chances = []
        for height in heights:
            size, learned = f"{height}×{width}", height <= PAPER_LARGEST.get(width, 0)
            cases = _cases(settings, rows=height, cols=width, weight_error=WEIGHT_ERROR)
            runs = _run(settings, size, cases)
            chances.append(fmean(run.success for run in runs))
            rows.append((size, height * width, learned, *_shares(runs, "optimal"), chances[-1]))
            if learned:
                in_paper[size] = chances[-1]
        lines.append(Line(f"R×{width}", [height * width for height in heights], chances))
    worst = min(in_paper, key=in_paper.__getitem__)
    claim = Claim(
        "Sizes up to 12×1, 6×2 and 4×3 are learned with high probability (we ask for 0.9)",
        in_paper[worst] >= 0.9,
        f"the least is {in_paper[worst]:.2f}, at {worst}",
    )
    columns = ("size", "neurons", "paper learns it", "optimal before", "optimal after", "success")
    note = f"Of {RUNS} runs, with hidden weight errors of ±{WEIGHT_ERROR}."
    plot = Plot(
        "Success against size", "neurons", "runs that reach 99.9% optimal", lines, note=note
    )
    return Comparison(columns, tuple(rows), (claim,), note, {"": plot})


def noise(settings: Settings) -> Comparison:
    bits = [noise_limit.output_bits(level) for level in NOISE_LEVELS]
    measured = [_largest_learned(settings, level) for level in NOISE_LEVELS]
    paper, digital = ([noise_limit.largest_size(b, off) for b in bits] for off in (PAPER_OFF, 0))
    five, six, eight = map(noise_limit.largest_size, (5, 6, 8))
    span = [round(2 * 1.1**step) for step in range(38)]
    systematic = [noise_limit.weight_bits_needed(size) for size in span]
    random = [noise_limit.output_bits_needed(size) for size in span]
    ours = [noise_limit.output_bits_needed(size, 0) for size in span]
    claims = (
        Claim(
            "Noise, not systematic error, limits the size",
            all(a < b for a, b in zip(systematic, random, strict=True)),
            f"at {span[-1]} neurons, {random[-1]:.1f} bits against {systematic[-1]:.1f}",
        ),
        Claim("6 bits allow about 60 neurons", 45 <= six <= 80, f"equation 4 gives {six}"),
        Claim(
            "Each further bit doubles the size, to 200 at 8 bits",
            150 <= eight <= 270,
            f"equation 4 gives {five}, {six} and {eight} at 5, 6 and 8 bits",
        ),
        Claim(
            "The array learns less than the formula allows",
            all(got <= most for got, most in zip(measured, digital, strict=True)),
            ", ".join(f"{got} of {most}" for got, most in zip(measured, digital, strict=True)),
        ),
    )
    lines = [
        Line("output noise, measured", measured, bits),
        Line("equation 4, off at 0", span, ours, dashed=True),
        Line("output noise, equation 4", span, random),
        Line("weight error, equation 3", span, systematic),
    ]
    plot = Plot("The precision that a size needs", "neurons", "signal to noise, bits", lines)
    columns = ("output noise", "bits", "formula, off at 1/4", "formula, off at 0", "measured")
    note = (
        "The largest winner-take-all. The paper's neurons are off at 1/4 of on, and ours at 0.\n"
        f"Measured: found by bisection, where most of {_NOISY_RUNS} runs must succeed."
    )
    rows = tuple(zip(NOISE_LEVELS, bits, paper, digital, measured, strict=True))
    return Comparison(columns, rows, claims, note, {"": plot})


def _largest_learned(settings: Settings, level: int) -> int:
    learned, failed = 1, MOST_NEURONS + 1
    while failed - learned > 1:
        # Small sizes are far quicker to try.
        size = min(2 * learned, (learned + failed) // 2)
        cases = _cases(settings, rows=size, output_noise=level)[:_NOISY_RUNS]
        runs = _run(settings, f"Noise of {level}, {size}×1", cases)
        succeeds = fmean(run.success for run in runs) > 0.5
        learned, failed = (size, failed) if succeeds else (learned, size)
    return learned


def _cases(settings: Settings, **options: Any) -> list[TrainParameters]:
    return [TrainParameters(seed=(settings.seed + run) % 2**32, **options) for run in range(RUNS)]


def _run(settings: Settings, activity: str, cases: list[TrainParameters]) -> list[TrainResult]:
    results = []
    for done, case in enumerate(cases):
        settings.progress(activity, done, len(cases))
        results.append(study(case))
    return results


def _disturbed(case: TrainParameters, error: int | None) -> TrainParameters:
    """With uniform errors in its first weights, or with random weights for None."""
    if error is None:
        return replace(case, start="random")
    size, limit = case.neurons, case.weight_limit
    errors = np.random.default_rng([case.seed, error]).integers(-error, error + 1, (size + 2, size))
    errors[:size] = np.triu(errors[:size]) + np.triu(errors[:size], 1).T
    errors[size + 1] += errors[size]
    weights = case.prescribed + errors * case.connected
    weights[:size] = weights[:size].clip(-limit, limit)
    return replace(case, weights=weights)


def _shares(runs: list[TrainResult], share: str) -> tuple[float, float]:
    """Before and after."""
    before, after = ([getattr(run, when) for run in runs] for when in ("before", "after"))
    return fmean(getattr(s, share) for s in before), fmean(getattr(s, share) for s in after)
