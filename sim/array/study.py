"""A training run: score an array, teach it, and score it again."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from ...hdl.array.formats import ONE
from ...hdl.array.weights import Table
from ..kernels import Integers
from ..study.progress import Progress, silent
from .device import Device, StoredWeights, linked_device, model_device
from .matching import OPTIMAL
from .parameters import TrainParameters
from .trainer import Lesson, Score, Trainer, score_of

SUCCESS = 0.999
"""The share of optimal answers from which the paper calls a run a success."""
_FIRST_WINDOW = 25
_WINDOWS_A_DOUBLING = 2


@dataclass(frozen=True)
class CurvePoint:
    """The shares among the learning cycles since the point before."""

    cycles: int
    valid: float
    optimal: float


@dataclass(frozen=True)
class TrainResult:
    rows: int
    cols: int
    engine: str
    cycles: int
    tests: int
    before: Score
    after: Score
    success: bool
    corrections: int
    """Learning cycles whose answer was not optimal."""
    digest: str
    """Of the final weights, to the last bit."""
    curve: tuple[CurvePoint, ...]
    weights: Table = field(repr=False)


def study(
    parameters: TrainParameters, progress: Progress = silent, device: Device | None = None
) -> TrainResult:
    """Train `device`, or else a new one of the parameters' engine. Its weights are overwritten."""
    device = _new_device(parameters, progress) if device is None else device
    lesson = Lesson(
        parameters.rows,
        parameters.cols,
        parameters.weight_limit,
        parameters.density,
        parameters.cycles,
        target=parameters.target,
        biases_first=parameters.first == "biases",
    )
    trainer = Trainer(device, lesson, progress)
    starting, first_test, learning, last_test = np.random.default_rng(parameters.seed).spawn(4)

    device.write(_starting_weights(parameters, starting))
    before = trainer.test(parameters.tests, first_test, "Testing the untrained array")
    verdicts = trainer.teach(learning)
    after = trainer.test(parameters.tests, last_test, "Testing the trained array")
    values = device.read().values
    return TrainResult(
        rows=parameters.rows,
        cols=parameters.cols,
        engine=parameters.engine,
        cycles=parameters.cycles,
        tests=parameters.tests,
        before=before,
        after=after,
        success=after.optimal >= SUCCESS,
        corrections=int(np.sum(verdicts != OPTIMAL)),
        digest=hashlib.sha256(values.astype("<i8").tobytes()).hexdigest()[:16],
        curve=_curve(verdicts),
        weights=tuple(map(tuple, (values / ONE).tolist())),
    )


def _new_device(parameters: TrainParameters, progress: Progress) -> Device:
    progress("Compiling", 0, 1)
    if parameters.engine == "model":
        return model_device(parameters.chip)
    from .rtl import RtlTransport

    return linked_device(parameters.chip, RtlTransport(parameters.chip))


def _starting_weights(parameters: TrainParameters, rng: np.random.Generator) -> StoredWeights:
    values, learns = np.array(parameters.built_in), np.array(parameters.connected, np.int64)
    if parameters.start == "random":
        limit, size = parameters.weight_limit, parameters.neurons
        values = rng.integers(-limit, limit + 1, values.shape) * ONE * learns
        values[:size] = np.triu(values[:size]) + np.triu(values[:size], 1).T
    return StoredWeights(values, learns)


def _curve(verdicts: Integers) -> tuple[CurvePoint, ...]:
    """Over windows that grow, since mistakes become rare."""
    points, start = [], 0
    while start < len(verdicts):
        window = max(_FIRST_WINDOW, start // _WINDOWS_A_DOUBLING)
        end = start + window if start + window * 3 // 2 < len(verdicts) else len(verdicts)
        score = score_of(verdicts[start:end])
        points.append(CurvePoint(end, score.valid, score.optimal))
        start = end
    return tuple(points)
