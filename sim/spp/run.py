"""What a processor's outputs must be, from one reset to the next."""

from collections.abc import Iterator

import numpy as np

from ...fpga.trace import Trace
from ...hdl.counters import COUNT_LATENCY
from ...hdl.spp import SppParameters
from ...hdl.spp.processor import COUNTERS
from ...hdl.spp.schedule import REWARD_ROOM
from ..kernels import Integers
from ..registers.scoreboard import Expectation, numbers
from ..streams import transfers
from .choice import NO_PORT
from .model import SppModel
from .timing import route_offers
from .transactions import Lookups, Rewards


class Run:
    """The transactions of `span`, put through the golden model."""

    def __init__(self, parameters: SppParameters, span: Trace, compiled: bool) -> None:
        self._parameters, self._span = parameters, span
        self._cycles = np.arange(len(span["rst"]))
        asked, rewarded = transfers(span, "lookup"), transfers(span, "reward")
        self.lookups = Lookups(
            asked,
            span["lookup_key"][asked].astype(np.int64),
            *(numbers(span[port][asked]) for port in ("lookup_in_port", "lookup_avoid", "link_up")),
        )
        self.rewards = Rewards(
            rewarded,
            span["reward_key"][rewarded].astype(np.int64),
            *(numbers(span[port][rewarded]) for port in ("reward_port", "reward_value")),
        )
        self._real = self.rewards.port < parameters.ports
        self._admitted = Rewards(*(column[self._real] for column in self.rewards))
        self._closed = self._cycles < parameters.schedule.clearing
        self._cleared: list[int] = []
        """The cycles in which the counters are 0 again."""
        self._model = SppModel(parameters, compiled=compiled)
        self._replay()

    def _replay(self) -> None:
        self._outcome = self._model.replay(self.lookups, self._admitted)

    def expectations(self) -> Iterator[Expectation]:
        parameters, outcome, schedule = self._parameters, self._outcome, self._parameters.schedule
        cycles, asked, taken = self._cycles, self.lookups.cycle, transfers(self._span, "route")

        unanswered = self._so_far(asked + 1) - self._so_far(taken + 1)
        yield "lookup_ready", cycles, unanswered < schedule.lookup_room
        started = outcome.visible - schedule.start_to_visible
        waiting = self._so_far(self._admitted.cycle + 1) - self._so_far(started + 1)
        yield "reward_ready", cycles, (waiting < REWARD_ROOM) & ~self._closed

        gone = self._so_far(taken + 1)
        offered = self._so_far(route_offers(parameters, asked, taken)) > gone
        yield "route_valid", cycles, offered
        shown = gone[offered]
        yield "route_port", cycles[offered], np.maximum(outcome.port, 0)[shown]
        yield "route_hit", cycles[offered], outcome.hit[shown]
        yield "route_none", cycles[offered], (outcome.port == NO_PORT)[shown]

        events = self._events()
        for name in COUNTERS:
            yield name, cycles, self._count(events[name], cycles)

    def _events(self) -> dict[str, Integers]:
        """For each counter, the cycles in which it rises."""
        parameters, outcome, asked = self._parameters, self._outcome, self.lookups.cycle
        decided = asked + parameters.schedule.lookup_latency - 1 + COUNT_LATENCY
        return {
            "hits": decided[outcome.hit == 1],
            "misses": decided[outcome.hit == 0],
            "stray_lookups": asked[self.lookups.in_port > parameters.ports] + COUNT_LATENCY,
            "updates": outcome.visible,
            "evictions": outcome.visible[outcome.evicted == 1],
            "rejected_rewards": self.rewards.cycle[~self._real] + COUNT_LATENCY,
        }

    def _count(self, events: Integers, cycles: Integers) -> Integers:
        so_far = self._so_far(events)
        count = so_far[cycles]
        if self._cleared:
            cleared = np.array([0, *self._cleared])
            count = count - so_far[cleared[np.searchsorted(cleared, cycles, "right") - 1]]
        return np.minimum(count, 2**self._parameters.counter_bits - 1)

    def _so_far(self, events: Integers) -> Integers:
        """For each cycle, how many of `events` fall in it or before it."""
        length = len(self._cycles)
        return np.cumsum(np.bincount(events, minlength=length)[:length])
