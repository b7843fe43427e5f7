"""Checks every output of a run, on every cycle, against the golden model."""

from collections.abc import Iterator

import numpy as np

from ...fpga.trace import Column, Trace
from ...hdl.counters import COUNT_LATENCY
from ...hdl.spp import SppParameters
from ...hdl.spp.schedule import REWARD_ROOM
from ..kernels import Integers
from ..streams import reset_spans, transfers
from .choice import NO_PORT
from .model import Lookups, Rewards, SppModel
from .timing import route_offers


def check_trace(parameters: SppParameters, trace: Trace, *, compiled: bool = False) -> int:
    """Raise AssertionError at the first output that differs. Returns the transactions checked."""
    checked = 0
    for rows in reset_spans(trace):
        span = {name: column[rows.start : rows.stop] for name, column in trace.items()}
        run = _Run(parameters, span, compiled)
        wrong = [
            (int(cycles[first]), name, int(seen[first]), int(expected[first]))
            for name, cycles, expected in run.expectations()
            for seen in [_numbers(span[name])[cycles]]
            for first in np.flatnonzero(seen != expected)[:1]
        ]
        if wrong:
            cycle, name, seen_value, expected_value = min(wrong)
            raise AssertionError(
                f"In cycle {rows.start + cycle}, {name} is {seen_value}; "
                f"the model has {expected_value}."
            )
        checked += len(run.lookups.cycle) + len(run.rewards.cycle)
    return checked


def _numbers(column: Column) -> Integers:
    """A port of up to 64 bits, as one integer a cycle."""
    low = column[:, 0].astype(np.int64)
    return low if column.shape[1] == 1 else low | column[:, 1].astype(np.int64) << 32


class _Run:
    """The cycles from one reset to the next."""

    def __init__(self, parameters: SppParameters, span: Trace, compiled: bool) -> None:
        self._parameters, self._span = parameters, span
        self._cycles = np.arange(len(span["rst"]))
        asked, rewarded = transfers(span, "lookup"), transfers(span, "reward")
        self.lookups = Lookups(
            asked,
            span["lookup_key"][asked].astype(np.int64),
            *(
                _numbers(span[port][asked])
                for port in ("lookup_in_port", "lookup_avoid", "link_up")
            ),
        )
        self.rewards = Rewards(
            rewarded,
            span["reward_key"][rewarded].astype(np.int64),
            *(_numbers(span[port][rewarded]) for port in ("reward_port", "reward_value")),
        )
        self._outcome = SppModel(parameters, compiled=compiled).replay(self.lookups, self.rewards)

    def expectations(self) -> Iterator[tuple[str, Integers, np.ndarray]]:
        """Each output, the cycles in which it is defined, and its values then."""
        parameters, outcome, schedule = self._parameters, self._outcome, self._parameters.schedule
        cycles, asked, taken = self._cycles, self.lookups.cycle, transfers(self._span, "route")
        real = self.rewards.port < parameters.ports

        unanswered = self._so_far(asked + 1) - self._so_far(taken + 1)
        yield "lookup_ready", cycles, unanswered < schedule.lookup_room
        started = outcome.visible - schedule.start_to_visible
        waiting = self._so_far(self.rewards.cycle[real] + 1) - self._so_far(started + 1)
        yield "reward_ready", cycles, (waiting < REWARD_ROOM) & (cycles >= schedule.clearing)

        gone = self._so_far(taken + 1)
        offered = self._so_far(route_offers(parameters, asked, taken)) > gone
        yield "route_valid", cycles, offered
        shown = gone[offered]
        yield "route_port", cycles[offered], np.maximum(outcome.port, 0)[shown]
        yield "route_hit", cycles[offered], outcome.hit[shown]
        yield "route_none", cycles[offered], (outcome.port == NO_PORT)[shown]

        decided = asked + schedule.lookup_latency - 1 + COUNT_LATENCY
        for name, counted in {
            "hits": decided[outcome.hit == 1],
            "misses": decided[outcome.hit == 0],
            "stray_lookups": asked[self.lookups.in_port > parameters.ports] + COUNT_LATENCY,
            "updates": outcome.visible,
            "evictions": outcome.visible[outcome.evicted == 1],
            "rejected_rewards": self.rewards.cycle[~real] + COUNT_LATENCY,
        }.items():
            yield name, cycles, np.minimum(self._so_far(counted), 2**parameters.counter_bits - 1)

    def _so_far(self, events: Integers) -> Integers:
        """For each cycle, how many of `events` fall in it or before it."""
        length = len(self._cycles)
        return np.cumsum(np.bincount(events, minlength=length)[:length])
