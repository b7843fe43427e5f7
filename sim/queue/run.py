"""One run of the switch: drive the slot loop, and keep the counts that the statistics need."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...hdl.errors import NeuroswitchError
from ..kernels import Integers, runner
from ..study.progress import Progress, silent
from ..study.statistics import Floats
from . import queues as q
from .arrivals import RandomTraffic, TraceTraffic
from .parameters import QueueParameters
from .policies import new_policy

BATCHES = 32
_WARM_UP_SHARE = 0.1
_CHUNK_SLOTS = 1024
_CHUNK_CELLS = q.MOST_CELLS // 4


class Totals(NamedTuple):
    """Since the first slot. In `Run.batches`, each is an array of its increase in each batch."""

    slots: Integers
    offered: Integers
    sent: Integers
    lost: Integers
    waited: Integers
    backlog: Integers
    """By input."""


@dataclass(frozen=True)
class Run:
    """Raw counts. Only `totals` and `queued` include the warm-up."""

    rates: Floats
    """What the traffic was meant to offer."""
    totals: Totals
    queued: int
    batches: Totals
    warm_up: int
    overflowed: bool
    """Whether the run stopped early, for want of room."""
    flows: dict[str, Integers]
    """Offered, sent, lost, waited and longest, by class, input and output."""
    backlog_counts: Integers
    wait_counts: Integers
    digest: str


def run(
    parameters: QueueParameters, slots: int, progress: Progress = silent, *, compiled: bool = True
) -> Run:
    return Simulation(parameters, slots, progress, compiled).run()


class Simulation:
    def __init__(
        self, parameters: QueueParameters, slots: int, progress: Progress, compiled: bool
    ) -> None:
        self._parameters, self._slots, self._progress = parameters, slots, progress
        self._is_trace = parameters.trace is not None
        traffic = "on the trace" if self._is_trace else f"at load {parameters.load:g}"
        self._activity = f"{parameters.policy} {traffic}"
        progress(self._activity, 0, slots)
        self._traffic = (
            TraceTraffic(parameters, slots)
            if self._is_trace
            else RandomTraffic(parameters, compiled=compiled)
        )
        self._assemble(compiled)
        self._offered, self._overflowed = 0, False
        self._chunk_slots = min(_CHUNK_SLOTS, _CHUNK_CELLS // parameters.ports)

    def _assemble(self, compiled: bool) -> None:
        """Make the queues, the slot loop and its state."""
        self._queues = q.new_queues(self._parameters.ports, self._parameters.buffer)
        self._policy = new_policy(self._parameters, self._queues)
        self._state: Any = self._policy.state
        self._run_slots = runner(q.slot_loop(self._policy.decide), compiled)

    def run(self) -> Run:
        queues, start = self._queues, self._totals()
        warm_up = 0 if self._is_trace else int(self._slots * _WARM_UP_SHARE)
        self._run_to(warm_up)
        if queues.backlog.sum() > q.MOST_CELLS // 2 and self._parameters.buffer is None:
            # The run is about to stop for want of room, and the warm-up is all there is to measure.
            warm_up, before, marks = 0, np.zeros_like(queues.tally), [start]
        else:
            before, marks = queues.tally.copy(), [self._totals()]
            queues.tally[:, q.LONGEST] = queues.backlog_counts[:] = queues.wait_counts[:] = 0
        for end in np.linspace(warm_up, self._slots, BATCHES + 1).astype(int)[1:]:
            self._run_to(end)
            if self._now > marks[-1].slots:
                marks.append(self._totals())
        if self._parameters.plays_whole_trace and queues.backlog.any():
            self._drain()
            marks.append(self._totals())
        self._check(marks[-1])
        return Run(
            self._traffic.rates,
            marks[-1],
            int(queues.backlog.sum()),
            Totals(*(np.diff(column, axis=0) for column in zip(*marks, strict=True))),
            warm_up,
            self._overflowed,
            self._flows(before),
            np.trim_zeros(queues.backlog_counts, "b").copy(),
            queues.wait_counts,
            f"{queues.registers[q.DIGEST]:010x}",
        )

    @property
    def _now(self) -> int:
        return int(self._queues.registers[q.SLOT])

    def _run_to(self, end: int) -> None:
        while self._now < end and not self._overflowed:
            arrivals = self._traffic.next(min(self._chunk_slots, end - self._now))
            most = self._queues.backlog.sum() + len(arrivals.cells)
            self._overflowed = bool(self._parameters.buffer is None and most > q.MOST_CELLS)
            if not self._overflowed:
                self._step(arrivals)
                self._progress(self._activity, self._now, self._slots)

    def _drain(self) -> None:
        """An input sends one cell a slot at most, so this stops in the slot of the last."""
        backlog = self._queues.backlog
        cells = int(backlog.sum())
        while slots := min(backlog.max(), _CHUNK_SLOTS):
            self._progress("Emptying the queues", cells - int(backlog.sum()), cells)
            self._step(q.Arrivals(np.zeros(slots, np.int64), np.zeros(0, np.int64)))

    def _step(self, arrivals: q.Arrivals) -> None:
        if self._parameters.policy == "output":
            # Cells cross at once and wait by output, which is the same queues with ports swapped.
            bits = self._queues.bits
            high, source, target = np.unravel_index(arrivals.cells, (2, 1 << bits, 1 << bits))
            arrivals = arrivals._replace(cells=q.queue_number(bits, high, target, source))
        self._offered += len(arrivals.cells)
        self._run_slots(self._queues, self._state, arrivals)
        if self._queues.registers[q.EMPTY_GRANTS]:
            raise NeuroswitchError(
                f"The {self._parameters.engine} of {self._parameters.policy} gave a late grant, or "
                "one to an empty queue. This is a fault in neuroswitch; please report it."
            )

    def _totals(self) -> Totals:
        counts = (self._queues.tally[:, column].sum() for column in (q.SENT, q.LOST, q.WAITED))
        now, offered = np.array(self._now), np.array(self._offered)
        return Totals._make([now, offered, *counts, self._queues.backlog_sums.copy()])

    def _check(self, totals: Totals) -> None:
        queued = self._queues.tally[:, q.HELD].sum()
        if totals.offered != totals.sent + totals.lost + queued:
            raise NeuroswitchError(
                f"{totals.offered} cells were offered, but {totals.sent} sent, {totals.lost} lost "
                f"and {queued} queued. This is a fault in neuroswitch; please report it."
            )

    def _flows(self, before: Integers) -> dict[str, Integers]:
        queues, ports = self._queues, self._parameters.ports
        change = queues.tally - before
        # A cell that is still queued has waited too, and a starved one would otherwise not show.
        heads = queues.link[: len(change)]
        ages = (self._now - queues.arrived[heads]) * (queues.tally[:, q.HELD] > 0)
        columns = {
            "offered": change[:, [q.SENT, q.LOST, q.HELD]].sum(axis=1),
            "sent": change[:, q.SENT],
            "lost": change[:, q.LOST],
            "waited": change[:, q.WAITED],
            "longest": np.maximum(queues.tally[:, q.LONGEST], ages),
        }
        shape = (2, -1, 1 << queues.bits)
        axes = (0, 2, 1) if self._parameters.policy == "output" else (0, 1, 2)
        return {
            name: column.reshape(shape)[:, :ports, :ports].transpose(axes)
            for name, column in columns.items()
        }
