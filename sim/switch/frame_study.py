"""The real switch on random frames. Every beat goes through the scoreboard."""

from dataclasses import dataclass

import numpy as np

from ..queue.parameters import QueueParameters
from ..queue.patterns import flow_rates
from ..study.progress import Progress, silent
from ..study.statistics import Floats, Interval, percentiles, ratio_interval
from .frame_parameters import frame_lengths, studied_switch
from .rig import CompiledRig
from .stimulus import Frames

_USUAL_CYCLES = 400_000
_BATCHES = 32
_CHUNK_CYCLES = 16_384
_MOST_COUNTED_LATENCY = 1 << 18


@dataclass(frozen=True)
class FrameResult:
    """After a warm-up. A latency is the cycles from a frame's first beat in to that beat out."""

    fabric: str
    ports: int
    frame_beats: int | str | None
    traffic: str
    load: float
    """Beats a cycle that the busiest sender offers while it is not stalled."""
    cycles: int
    throughput: float
    """Beats delivered, for each port and cycle."""
    stalled: float
    """Share of its cycles in which a sender was held up."""
    loss: float
    """Share of the frames that were refused."""
    mean_latency: float | None
    min_latency: int | None
    max_latency: int | None
    latency_percentiles: dict[str, int | None]
    intervals: dict[str, Interval | None]
    """95% confidence intervals of the throughput, the loss and the mean latency."""
    frames: int
    curve: tuple["FrameResult", ...] = ()


def study_frames(parameters: QueueParameters, progress: Progress = silent) -> FrameResult:
    cycles, activity = parameters.slots or _USUAL_CYCLES, f"frames at load {parameters.load:g}"
    progress(activity, 0, cycles)
    run = _Run(parameters)
    marks: list[dict[str, int]] = []
    for end in np.linspace(cycles // 10, cycles, _BATCHES + 1).astype(int):
        while left := end - run.rig.scoreboard.cycle:
            run.step(min(left, _CHUNK_CYCLES), measured=bool(marks))
            progress(activity, run.rig.scoreboard.cycle, cycles)
        marks.append(run.totals())
    batches = {name: np.diff([mark[name] for mark in marks]) for name in marks[0]}
    ratios = {
        "throughput": (batches["beats"], batches["port_cycles"]),
        "loss": (batches["refused"], batches["offered"]),
        "mean_latency": (batches["latency"], batches["frames"]),
    }
    means = {name: float(a.sum() / b.sum()) if b.any() else None for name, (a, b) in ratios.items()}
    return FrameResult(
        fabric=parameters.fabric,
        ports=parameters.ports,
        frame_beats=parameters.frame_beats,
        traffic=parameters.traffic,
        load=parameters.load,
        cycles=cycles,
        throughput=means["throughput"] or 0.0,
        stalled=float(batches["stalled"].sum() / batches["port_cycles"].sum()),
        loss=means["loss"] or 0.0,
        mean_latency=means["mean_latency"],
        min_latency=min(run.extremes, default=None),
        max_latency=max(run.extremes, default=None),
        latency_percentiles=percentiles(run.latencies[:-1], beyond=int(run.latencies[-1])),
        intervals={name: ratio_interval(*pair) for name, pair in ratios.items()},
        frames=int(batches["frames"].sum()),
    )


class _Run:
    def __init__(self, parameters: QueueParameters) -> None:
        self.rig = CompiledRig(studied_switch(parameters), parameters.seed)
        self._rates, self._high_share = flow_rates(parameters), parameters.high_share
        self._lengths = np.array(frame_lengths(parameters.frame_beats))
        self._sums = dict.fromkeys(("beats", "frames", "latency", "stalled"), 0)
        self.latencies = np.zeros(_MOST_COUNTED_LATENCY + 1, np.int64)
        self.extremes: list[int] = []

    def totals(self) -> dict[str, int]:
        scoreboard = self.rig.scoreboard
        return self._sums | {
            "port_cycles": scoreboard.cycle * len(self._rates),
            "offered": scoreboard.frames_in,
            "refused": scoreboard.counters["refused_frames"],
        }

    def step(self, cycles: int, *, measured: bool) -> None:
        rig = self.rig
        for port, rates in enumerate(self._rates):
            while (short := cycles - rig.senders.queued(port)) > 0:
                self._offer(port, rates, short)
        left = rig.run(cycles)
        latencies = left["first"] - left["entered"]
        self._sums["beats"] += int(left["beats"].sum())
        self._sums["frames"] += len(left)
        self._sums["latency"] += int(latencies.sum())
        for stream in rig.pinout.input_streams:
            self._sums["stalled"] += int((rig.trace[stream.valid] & ~rig.trace[stream.ready]).sum())
        if measured and len(left):
            np.add.at(self.latencies, np.minimum(latencies, _MOST_COUNTED_LATENCY), 1)
            seen = [*self.extremes, int(latencies.min()), int(latencies.max())]
            self.extremes = [min(seen), max(seen)]

    def _offer(self, port: int, rates: Floats, cycles: int) -> None:
        """Queue the frames that start within so many cycles, with geometric gaps between them."""
        rng, senders, load = self.rig.rng, self.rig.senders, min(1, rates.sum())
        if load == 0:
            return senders.rest(port, cycles)
        mean = self._lengths.mean()
        beats = rng.choice(self._lengths, int(cycles * load / mean) + 1)
        gaps = rng.geometric(load / (load + mean * (1 - load)), len(beats)) - 1
        ends = (gaps + beats).cumsum()
        count = np.count_nonzero(ends - beats < cycles)
        if count:
            targets = rng.choice(len(rates), count, p=rates / rates.sum())
            high = rng.random(count) < self._high_share
            senders.add(port, Frames.of(beats[:count], targets, high, gaps[:count]))
        if count < len(beats):
            # A geometric gap has no memory, so a long one can be cut here and drawn again.
            senders.rest(port, max(0, cycles - (ends[count - 1] if count else 0)))
