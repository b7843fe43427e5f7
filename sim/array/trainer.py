"""Hardware-in-the-loop learning (Brown 1995, §3.1 and §5). It knows an array only as a `Device`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...hdl.array.formats import ONE
from ..kernels import Integers
from ..study.progress import Progress
from .device import Device, StoredWeights
from .matching import INVALID, OPTIMAL, SUBOPTIMAL, WASTEFUL, Judge

_BATCH = 500

# Steps are in 16ths of the range of a weight, which is whole units with 5 bits.
_FIRST_STEPS = {1: 6, 2: 6, 3: 4, 4: 3}
"""By the shorter side of the problem, since a mistake among more winners moves more biases."""
_MISTAKES_TO_HALVE = 48
_HALVINGS_OVER_A_RUN = 4
_STEP_FOR_WASTE = 8
_LEAST_FOR_INVALID, _MOST_FOR_INVALID = 0.25, 2
_LAST_PART = 0.1
_BALANCING_PART = 0.5
_FIRST_BALANCING_STEP, _HALVINGS_WHILE_BALANCING = 0.25, 3


@dataclass(frozen=True)
class Lesson:
    rows: int
    cols: int
    weight_limit: int
    density: float
    """The chance that an input is 1."""
    cycles: int
    target: str
    """As in `TrainParameters`."""
    biases_first: bool


@dataclass(frozen=True)
class Score:
    """Shares of patterns."""

    valid: float
    optimal: float


def score_of(verdicts: Integers) -> Score:
    return Score(float(np.mean(verdicts != INVALID)), float(np.mean(verdicts == OPTIMAL)))


class Trainer:
    def __init__(self, device: Device, lesson: Lesson, progress: Progress) -> None:
        self._device, self._lesson, self._progress = device, lesson, progress
        self._judge = Judge(lesson.rows, lesson.cols)

    def test(self, count: int, rng: np.random.Generator, activity: str) -> Score:
        verdicts = [
            self._judge.verdicts(patterns, self._device.solve(patterns))
            for patterns in self._patterns(count, rng, activity)
        ]
        return score_of(np.concatenate(verdicts))

    def teach(self, rng: np.random.Generator) -> Integers:
        """Run the learning cycles on the synapses that learn. Returns each cycle's verdict."""
        device, lesson, judge = self._device, self._lesson, self._judge
        device.clamp(np.ones(device.neurons))
        values, learns = device.read()
        is_bias = np.arange(len(learns))[:, None] >= device.neurons
        # No target has two rivals on, so the weights between them can only fall.
        synapses_can_move = (learns * ~is_bias * (values > -lesson.weight_limit * ONE)).any()
        if lesson.biases_first and lesson.cycles:
            device.write(StoredWeights(values, learns * is_bias))

        verdicts, tally = np.empty(lesson.cycles, np.int64), [0] * (OPTIMAL + 1)
        began = 0
        pattern_rng, tie_rng = rng.spawn(2)
        batches = self._patterns(lesson.cycles, pattern_rng, "Learning")
        for cycle, patterns in enumerate(row for batch in batches for row in batch[:, None]):
            if lesson.biases_first and cycle == lesson.cycles // 2:
                device.write(StoredWeights(device.read().values, learns))
                if synapses_can_move:
                    # The steps have shrunk too far to carry them, so they start afresh.
                    began, tally = cycle, [0] * len(tally)
            answers = device.solve(patterns)
            verdict = verdicts[cycle] = judge.verdicts(patterns, answers)[0]
            elapsed = (cycle - began) / (lesson.cycles - began)
            if verdict != OPTIMAL or lesson.target == "arbitrary":
                near = answers[0] * (lesson.target != "arbitrary")
                target = judge.nearest_optimum(patterns[0], near, tie_rng)
                device.learn(target, self._step(verdict, tally, elapsed))
                tally[verdict] += 1
            elif lesson.target == "balanced" and elapsed < _BALANCING_PART:
                self._balance(patterns[0], answers[0], elapsed, tie_rng)
        return verdicts

    def _balance(
        self, pattern: Integers, answer: Integers, elapsed: float, rng: np.random.Generator
    ) -> None:
        """Nudge an optimal answer towards a random one that is as good, to even out the biases.

        A neuron that is too strong or too weak shows in every tie, and in a mistake only once in
        thousands of patterns.
        """
        target = self._judge.nearest_optimum(pattern, 0, rng)
        if (target != answer).any():
            halvings = _HALVINGS_WHILE_BALANCING * elapsed / _BALANCING_PART
            self._device.learn(target, self._in_32nds(_FIRST_BALANCING_STEP * 0.5**halvings))

    def _step(self, verdict: int, tally: list[int], elapsed: float) -> int:
        """In 32nds. It shrinks with time, and with the `tally` of each verdict so far."""
        halvings = tally[SUBOPTIMAL] / _MISTAKES_TO_HALVE + _HALVINGS_OVER_A_RUN * elapsed
        side = min(self._lesson.rows, self._lesson.cols, max(_FIRST_STEPS))
        step = _FIRST_STEPS[side] * 0.5**halvings
        if verdict == INVALID:
            step = min(max(step, _LEAST_FOR_INVALID), _MOST_FOR_INVALID)
        elif elapsed > 1 - _LAST_PART:
            # Any other step raises biases, and there would be no time to undo an overshoot.
            return 0
        elif verdict == WASTEFUL:
            # A neuron that will not fire unopposed is far off, and seldom shows it.
            step = max(step, _STEP_FOR_WASTE * 0.5 ** (tally[WASTEFUL] / self._device.neurons))
        return self._in_32nds(step)

    def _in_32nds(self, step: float) -> int:
        return max(1, round(step * ONE * (self._lesson.weight_limit + 1) / 16))

    def _patterns(self, count: int, rng: np.random.Generator, activity: str) -> Iterator[Integers]:
        for done in range(0, count, _BATCH):
            self._progress(activity, done, count)
            shape = min(_BATCH, count - done), self._device.neurons
            yield (rng.random(shape) < self._lesson.density).astype(np.int64)
