"""Confidence intervals and percentiles."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95
PERCENTILES = ("50", "90", "99", "99.9")

Floats = NDArray[np.float64]
Interval = tuple[float, float]


def ratio_interval(amounts: ArrayLike, counts: ArrayLike) -> Interval | None:
    """The confidence interval of Σ amounts / Σ counts, from independent batches of a run.

    Amounts are never negative, so neither is the interval. It is None without two batches.
    """
    from scipy.special import stdtrit

    top, bottom = np.asarray(amounts, float), np.asarray(counts, float)
    if np.count_nonzero(bottom) < 2:
        return None
    ratio = top.sum() / bottom.sum()
    error = np.std(top - ratio * bottom, ddof=1) / bottom.mean() / np.sqrt(len(top))
    margin = stdtrit(len(top) - 1, (1 + CONFIDENCE) / 2) * error
    return float(max(0, ratio - margin)), float(ratio + margin)


def percentiles(counts: ArrayLike, beyond: int = 0) -> dict[str, int | None]:
    """Of whole numbers, where `counts[i]` samples were i and `beyond` more were larger than any i.

    A percentile that falls among the latter is None.
    """
    below = np.cumsum(counts)
    total = int(np.sum(counts)) + beyond
    places = {name: np.searchsorted(below, float(name) * total / 100) for name in PERCENTILES}
    return {name: int(at) if total and at < len(below) else None for name, at in places.items()}


def share_above(counts: ArrayLike) -> Floats:
    """Pr(X > i) for each i, where `counts[i]` samples were i."""
    below = np.cumsum(counts)
    return (below[-1] - below) / below[-1]
