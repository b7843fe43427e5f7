"""Transactions with their cycles, put through the golden model with the hardware's timing."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.rules import BUCKETS
from ...hdl.balancer.schedule import WRITE_LEAD
from ..kernels import Integers
from .model import BalancerModel, Route, Summary


class Lookup(NamedTuple):
    """A lookup, and what the core saw as it accepted it, `cycle` cycles after reset."""

    cycle: int
    destination: int
    stream: int
    link_up: int
    queue_depth: Sequence[int] | None = None


class Report(NamedTuple):
    """A report that the core accepted `cycle` cycles after reset."""

    cycle: int
    destination: int
    costs: Sequence[int]
    restart: bool


class _Write(NamedTuple):
    """From `cycle` on, lookups see `values` at `place` in the table of that name."""

    cycle: int
    table: str
    place: tuple[int, ...]
    values: Integers


class Replay:
    """The `routes` and the `summaries` that a balancer gives for these lookups and reports.

    Each kind must be in order of time, and complete since reset. One model learns, a whole round at
    a time. Another answers the lookups, and is given each of the first one's changes in the cycle
    in which the hardware makes it. `compiled` runs the learning through Numba.
    """

    def __init__(
        self,
        parameters: BalancerParameters,
        lookups: Iterable[Lookup],
        reports: Iterable[Report],
        *,
        compiled: bool = False,
    ) -> None:
        self._parameters, self._schedule = parameters, parameters.schedule
        self._learner = BalancerModel(parameters, compiled=compiled)
        self._router = BalancerModel(parameters)
        self._unlearned = deque(reports)
        self._writes: deque[_Write] = deque()
        self._seen: set[int] = set()
        self._last_round = (-1, 0)
        """The destination and the start of the latest round."""
        self.busy = [range(self._schedule.clearing)]
        """The spans of cycles in which the learner can take no report."""
        self.events: dict[str, list[int]] = defaultdict(list)
        """For each counter, the cycles of the events that it counts."""
        self.summaries: list[Summary] = []
        self._learn()
        self.routes = [self._look_up(lookup) for lookup in lookups]

    def _setting(self, name: str, cycle: int) -> int:
        """Return what a setting holds in `cycle`. Without registers, that is its reset value."""
        return self._parameters.register_map[name].reset

    def _learn(self) -> None:
        while self._unlearned:
            self._learn_next_report()

    def _learn_next_report(self) -> None:
        learner, schedule = self._learner, self._schedule
        accepted, destination, costs, restart = self._unlearned.popleft()
        start = self._start_round(accepted, destination)
        before = learner.tables.buckets[destination].copy()
        respread = restart or not learner.has_buckets(destination)
        learner.frozen = bool(self._setting("frozen", start))
        self.summaries.append(learner.report(destination, costs, restart=bool(restart)))
        self._publish(start, destination)
        self.events["reports"].append(start + schedule.finish)
        if not respread:
            moved = np.flatnonzero(learner.tables.buckets[destination] != before)
            self.events["bucket_moves"] += (start + schedule.first_write + moved).tolist()

    def _start_round(self, taken: int, destination: int) -> int:
        """Return the cycle in which a round that the learner takes in cycle `taken` starts."""
        (last_destination, last_start), start = self._last_round, taken + 1
        if destination == last_destination:
            start = max(start, last_start + self._schedule.same_destination_interval)
        self._last_round = destination, start
        self.busy.append(range(taken + 1, start + self._schedule.report_interval - 1))
        return start

    def _publish(self, start: int, destination: int) -> None:
        """Queue the learner's new split for the lookups: a bucket a cycle, and then the rest."""
        tables, first = self._learner.tables, start + self._schedule.first_write - WRITE_LEAD
        for bucket, port in enumerate(tables.buckets[destination]):
            # Lookups ignore the buckets of a destination until its first round has finished.
            cycle = first + (bucket if destination in self._seen else BUCKETS)
            self._writes.append(_Write(cycle, "buckets", (destination, bucket), port))
        for name in ("usable", "used"):
            flags = getattr(tables, name)[destination].copy()
            self._writes.append(_Write(first + BUCKETS, name, (destination,), flags))
        self._seen.add(destination)

    def _look_up(self, lookup: Lookup) -> Route:
        router, schedule = self._router, self._schedule
        cycle, destination, stream, up, depths = lookup
        while self._writes and self._writes[0].cycle <= cycle:
            write = self._writes.popleft()
            getattr(router.tables, write.table)[write.place] = write.values
        router.force_up = self._setting("force_up", cycle)
        router.force_down = self._setting("force_down", cycle)
        if self._parameters.flowlets:
            router.gap_cycles = self._setting("gap_cycles", cycle + schedule.gap_read)
        route = router.lookup(destination, stream, cycle=cycle, link_up=up, queue_depth=depths)
        for name, counted in {
            "unroutable_lookups": route.none,
            "diverted_lookups": route.diverted,
            "new_flowlets": route.new_flowlet,
            f"routes_{route.port}": not route.none,
        }.items():
            if counted:
                self.events[name].append(cycle + schedule.lookup_latency - 1)
        return route
