"""The buffer for a given loss: by Appendix 4.A of Brown (1991), and by direct count.

Both find the least B with Pr(Q > B) < loss, where Q is an input's queue in an unlimited buffer.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..kernels import Integers
from ..study.statistics import share_above

LOSSES = ("1e-3", "1e-6", "1e-9")
_TAIL_SHARE = 0.01
_FEWEST_EXPECTED = 100
"""A direct count needs a run long enough to expect so many samples beyond the buffer."""


@dataclass(frozen=True)
class GeometricTail:
    """Pr(Q ≥ start + k) = share · ratio^k. The thesis writes n₀, H and e^z."""

    start: int
    share: float
    ratio: float

    @classmethod
    def fit(cls, counts: Integers) -> Self:
        """By maximum likelihood, to the shortest tail that holds over 1% of the samples."""
        start = int(np.count_nonzero(share_above(counts) > _TAIL_SHARE))
        tail = counts[start:]
        excess = float(np.average(np.arange(len(tail)), weights=tail))
        return cls(start, float(tail.sum() / counts.sum()), excess / (excess + 1))

    def above(self, size: int) -> float:
        return self.share * self.ratio ** (size + 1 - self.start)

    def buffer(self, loss: float) -> int:
        steps = math.log(loss / self.share, self.ratio) if self.ratio else 0
        # A cell needs a place even in the slot in which it leaves.
        return max(1, self.start + math.floor(steps))


def fitted_buffers(counts: Integers) -> dict[str, int | None]:
    tail = GeometricTail.fit(counts)
    return {loss: tail.buffer(float(loss)) for loss in LOSSES}


def counted_buffers(counts: Integers) -> dict[str, int | None]:
    above, samples = share_above(counts), counts.sum()
    return {
        loss: max(1, int(np.count_nonzero(above >= float(loss))))
        if samples * float(loss) >= _FEWEST_EXPECTED
        else None
        for loss in LOSSES
    }
