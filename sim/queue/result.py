"""What a queueing study reports. Waits are in slots, and 0 for a cell that leaves as it arrives."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..kernels import Integers
from ..study.statistics import Floats, Interval, percentiles, ratio_interval
from .links import Sharing
from .parameters import QueueParameters
from .run import Run
from .stability import judge
from .tails import LOSSES, counted_buffers, fitted_buffers


class Flow(NamedTuple):
    """The cells from one input to one output. Rates are in cells a slot."""

    input: int
    output: int
    offered: float
    throughput: float
    fair_rate: float
    """Its max-min fair share of the fabric, which is all that it offers unless a link is full."""
    lost: int
    mean_wait: float | None
    max_wait: int


@dataclass(frozen=True)
class Waits:
    sent: int
    mean_wait: float | None
    max_wait: int
    wait_percentiles: dict[str, int | None]


@dataclass(frozen=True)
class Fairness:
    """Of each flow's throughput over its fair rate."""

    jain: float
    """Jain's index: 1 if all are equal, and 1/flows if one has everything."""
    least: float
    most: float


@dataclass(frozen=True)
class Point:
    """One load on the curve of delay against load."""

    load: float
    stable: bool | None
    throughput: float
    loss: float
    mean_queue: float
    mean_wait: float | None
    mean_wait_interval: Interval | None
    wait_99: int | None


@dataclass(frozen=True)
class QueueResult:
    fabric: str
    ports: int
    policy: str
    traffic: str
    load: float
    """Of the busiest input."""
    slots: int
    stable: bool | None
    """None if the run cannot tell; `verdict` says why."""
    verdict: str
    throughput: float
    """Cells sent, for each port and slot."""
    loss: float
    mean_queue: float
    """Cells at an input, after a slot's arrivals."""
    max_queue: int
    mean_wait: float | None
    max_wait: int
    """Cells that are still queued count too."""
    buffer: dict[str, int | None]
    """Cells an input for each loss, by Appendix 4.A. None unless the run is stable."""
    buffer_counted: dict[str, int | None]
    """The same by direct count. None also where the run is too short to see that loss."""
    intervals: dict[str, Interval | None]
    """95% confidence intervals of the throughput, the loss and the two means."""
    queue_percentiles: dict[str, int | None]
    wait_percentiles: dict[str, int | None]
    classes: dict[str, Waits]
    """`high` and `low`, if any cell had high priority."""
    fairness: Fairness | None
    busiest_link: float
    """Cells a slot that the traffic asks of it."""
    offered: int
    """From the first slot on, as are `sent`, `lost` and `queued`, which add up to it."""
    sent: int
    lost: int
    queued: int
    digest: str
    """Of every grant of the run."""
    curve: tuple[Point, ...]
    flows: tuple[Flow, ...] = field(repr=False)
    queue_counts: tuple[int, ...] = field(repr=False)
    """How often an input held 0, 1, 2… cells."""

    @property
    def title(self) -> str:
        return f"{self.ports}-port {self.fabric}, {self.policy}, {self.traffic} traffic"

    @property
    def point(self) -> Point:
        interval, late = self.intervals["mean_wait"], self.wait_percentiles["99"]
        rates = (self.throughput, self.loss)
        return Point(
            self.load, self.stable, *rates, self.mean_queue, self.mean_wait, interval, late
        )


def summarize(parameters: QueueParameters, run: Run) -> QueueResult:
    sharing = Sharing(parameters.switch, outputs_only=parameters.policy == "output")
    verdict, batches, counts = judge(parameters, run, sharing), run.batches, run.backlog_counts
    samples = batches.slots * parameters.ports
    ratios = {
        "throughput": (batches.sent, samples),
        "loss": (batches.lost, batches.offered),
        "mean_queue": (batches.backlog.sum(axis=1), samples),
        "mean_wait": (batches.waited, batches.sent),
    }
    means = {name: _ratio(*pair) for name, pair in ratios.items()}
    waits = _waits(run, slice(None))
    flows = () if parameters.fabric == "hybrid" else _flows(run, sharing)
    classes = {"high": _waits(run, slice(1, 2)), "low": _waits(run, slice(0, 1))}
    return QueueResult(
        fabric=parameters.fabric,
        ports=parameters.ports,
        policy=parameters.policy,
        traffic=parameters.traffic_name,
        load=parameters.load or float(run.rates.sum(axis=1).max()),
        slots=int(run.totals.slots),
        stable=verdict.stable,
        verdict=verdict.text,
        throughput=means["throughput"] or 0.0,
        loss=means["loss"] or 0.0,
        mean_queue=means["mean_queue"] or 0.0,
        max_queue=len(counts) - 1,
        mean_wait=waits.mean_wait,
        max_wait=waits.max_wait,
        buffer=fitted_buffers(counts) if verdict.stable else dict.fromkeys(LOSSES),
        buffer_counted=counted_buffers(counts) if verdict.stable else dict.fromkeys(LOSSES),
        intervals={name: ratio_interval(*pair) for name, pair in ratios.items()},
        queue_percentiles=percentiles(counts),
        wait_percentiles=waits.wait_percentiles,
        classes=classes if run.flows["offered"][1].any() else {},
        fairness=_fairness(np.array([flow.throughput / flow.fair_rate for flow in flows])),
        busiest_link=round(float(sharing.loads(run.rates).max()), 12),
        offered=int(run.totals.offered),
        sent=int(run.totals.sent),
        lost=int(run.totals.lost),
        queued=run.queued,
        digest=run.digest,
        curve=(),
        flows=flows,
        queue_counts=tuple(counts.tolist()),
    )


def _ratio(amounts: Integers, counts: Integers) -> float | None:
    return float(amounts.sum() / counts.sum()) if counts.any() else None


def _waits(run: Run, classes: slice) -> Waits:
    sent, waited, longest = (run.flows[name][classes] for name in ("sent", "waited", "longest"))
    counts = run.wait_counts[classes].sum(axis=0)
    ranks = percentiles(counts[:-1], beyond=int(counts[-1]))
    return Waits(int(sent.sum()), _ratio(waited, sent), int(longest.max()), ranks)


def _flows(run: Run, sharing: Sharing) -> tuple[Flow, ...]:
    slots, longest = int(run.batches.slots.sum()), run.flows["longest"].max(axis=0)
    offered, sent, lost, waited = (
        run.flows[name].sum(axis=0) for name in ("offered", "sent", "lost", "waited")
    )
    fair = sharing.fair_rates(offered / slots)
    return tuple(
        Flow(
            source,
            target,
            offered=int(offered[source, target]) / slots,
            throughput=int(sent[source, target]) / slots,
            fair_rate=float(fair[source, target]),
            lost=int(lost[source, target]),
            mean_wait=_ratio(waited[source, target], sent[source, target]),
            max_wait=int(longest[source, target]),
        )
        for source, target in np.argwhere(offered).tolist()
    )


def _fairness(shares: Floats) -> Fairness | None:
    if not shares.any():
        return None
    jain = shares.mean() ** 2 / np.mean(shares**2)
    return Fairness(float(jain), float(shares.min()), float(shares.max()))
