"""A study's measurements, from when each payload was offered to real routers and delivered."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..kernels import Integers
from ..router.network import Payload
from .delays import BINS, delay_bin
from .measurements import Totals
from .scenario import Scenario

_NEVER = np.iinfo(np.int64).max


class Journeys:
    """Of a network that has drained. Routers count drops, as `dropped` has by slot, but do not say
    whose they are. So a demand's losses are its payloads that never came, dated by their offers.
    """

    def __init__(
        self,
        scenario: Scenario,
        payloads: Sequence[Payload],
        demands: Integers,
        dropped: Mapping[int, int],
    ) -> None:
        self._scenario, self._demands, self._dropped = scenario, demands, dropped
        self._offered = np.array([each.offered_at for each in payloads], np.int64)
        self._delivered = np.array([each.delivered_at or _NEVER for each in payloads], np.int64)
        self._lost = self._delivered == _NEVER
        self._delays = self._delivered - self._offered
        self._reordered = np.zeros(len(payloads), bool)
        streams = demands * scenario.streams + np.array([p.stream for p in payloads], np.int64)
        order = np.argsort(streams, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(streams[order])) + 1):
            times = self._delivered[own]
            self._reordered[own] = times > np.minimum.accumulate(times[::-1])[::-1]
        self._late = self._during(self._delivered, scenario.warm_up, scenario.slots)

    def samples(self) -> list[Totals]:
        return [
            Totals(
                int(self._during(self._offered, 0, slot).sum()),
                int(came.sum()),
                self._dropped[slot],
                int(self._delays[came].sum()),
                int(self._reordered[came].sum()),
            )
            for slot in self._scenario.sample_slots
            for came in [self._during(self._delivered, 0, slot)]
        ]

    def delay_counts(self) -> Integers:
        bins = np.array([delay_bin(delay) for delay in self._delays[self._late].tolist()], np.int64)
        return np.bincount(bins, minlength=BINS)

    def demand_totals(self) -> Integers:
        offered = self._during(self._offered, self._scenario.warm_up, self._scenario.slots)
        late = self._late
        amounts = (offered, late, offered & self._lost, late * self._delays, late & self._reordered)
        count = len(self._scenario.rates)
        sums = [np.bincount(self._demands, amount, count) for amount in amounts]
        return np.column_stack(sums).astype(np.int64)

    def aftermaths(self) -> dict[int, Integers]:
        return {start: self._aftermath(start, end) for start, end in self._scenario.event_spans}

    def _aftermath(self, start: int, end: int) -> Integers:
        lost_at = self._latest(self._offered, self._lost & self._during(self._offered, start, end))
        delivered_at = self._latest(self._delivered, self._during(self._delivered, 0, end))
        hit = np.flatnonzero(lost_at >= 0)
        return np.column_stack([hit, lost_at[hit], delivered_at[hit]])

    def _latest(self, times: Integers, chosen: np.ndarray) -> Integers:
        latest = np.full(len(self._scenario.rates), -1)
        np.maximum.at(latest, self._demands[chosen], times[chosen])
        return latest

    def _during(self, times: Integers, start: int, end: int) -> np.ndarray:
        cycles = self._scenario.slot_cycles
        return (times >= start * cycles) & (times < end * cycles)
