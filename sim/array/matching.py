"""Judging answers to the allocation problem, which is matching in a bipartite graph."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..kernels import Integers, kernel, runner

INVALID, WASTEFUL, SUBOPTIMAL, OPTIMAL = range(4)
"""An answer breaks a constraint, has room for another winner, could be bettered, or could not."""


class Judge:
    """For patterns and answers that are rows of 0s and 1s, in the order of the neurons."""

    def __init__(self, rows: int, cols: int) -> None:
        self._shape, self._judge = (rows, cols), runner(judge, compiled=True)
        self._scratch = np.zeros((3, max(rows, cols) + 1), np.int64)

    def verdicts(self, patterns: Integers, answers: Integers) -> Integers:
        verdicts = np.empty(len(patterns), np.int64)
        self._judge(*self._shape, patterns, np.ascontiguousarray(answers), self._scratch, verdicts)
        return verdicts

    def nearest_optimum(
        self, pattern: Integers, answer: Integers | int, rng: np.random.Generator
    ) -> Integers:
        """A largest matching that shares the most winners with `answer`. Ties go by chance.

        With an `answer` of 0 it is any largest matching.
        """
        # No number of shared winners outweighs one more winner, nor chance one more shared.
        most = min(self._shape) + 1
        worth = (pattern * (most + answer + rng.random(len(pattern)) / most)).reshape(self._shape)
        chosen = np.zeros(self._shape, np.int64)
        chosen[linear_sum_assignment(worth, maximize=True)] = 1
        return chosen.ravel() * pattern


@kernel
def judge(
    rows: int,
    cols: int,
    patterns: Integers,
    answers: Integers,
    scratch: Integers,
    verdicts: Integers,
) -> None:
    for turn in range(len(patterns)):
        verdicts[turn] = _verdict(rows, cols, patterns[turn], answers[turn], scratch)


@kernel
def _verdict(rows: int, cols: int, pattern: Integers, answer: Integers, scratch: Integers) -> int:
    """By Berge's lemma, a matching is largest unless an alternating path joins two free ends."""
    row_of, reached, queue = scratch[0], scratch[1], scratch[2]
    for col in range(cols):
        row_of[col], reached[col] = -1, 0
    free_rows = 0
    for row in range(rows):
        winners = 0
        for col in range(cols):
            if answer[row * cols + col]:
                if winners or row_of[col] >= 0 or not pattern[row * cols + col]:
                    return INVALID
                winners, row_of[col] = 1, row
        queue[free_rows] = row
        free_rows += 1 - winners

    head, tail = 0, free_rows
    while head < tail:
        for col in range(cols):
            if pattern[queue[head] * cols + col] and not reached[col]:
                if row_of[col] < 0:
                    return WASTEFUL if head < free_rows else SUBOPTIMAL
                reached[col], queue[tail] = 1, row_of[col]
                tail += 1
        head += 1
    return OPTIMAL
