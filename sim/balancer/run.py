"""What a balancer's outputs must be, from one reset to the next."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from ...fpga.trace import Trace, to_integers, unpack_fields
from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.registers import counter_notes
from ...hdl.balancer.rules import COST_BITS
from ...hdl.counters import COUNT_LATENCY
from ..kernels import Integers
from ..registers.scoreboard import Expectation
from ..streams import transfers
from .replay import Lookup, Replay, Report


def taken(trace: Trace, stream: str, field: str) -> list[int]:
    """Return one field of each item that a stream moved."""
    return to_integers(trace[f"{stream}_{field}"][transfers(trace, stream)])


class Run(Replay):
    """The replay of the transactions of `span`, which gives every output in every cycle."""

    def __init__(self, parameters: BalancerParameters, span: Trace) -> None:
        self._span, self._cycles = span, np.arange(len(span["rst"]))
        self._cleared: list[int] = []
        """The cycles in which the counters are 0 again."""
        self.asked, reported = transfers(span, "lookup"), transfers(span, "report")

        def per_port(name: str, bits: int, cycles: Integers) -> list[list[int]]:
            return unpack_fields(span[name][cycles], bits, parameters.ports).tolist()

        lookups = map(
            Lookup,
            self.asked.tolist(),
            taken(span, "lookup", "destination"),
            taken(span, "lookup", "stream"),
            to_integers(span["link_up"][self.asked]),
            per_port("queue_depth", parameters.depth_bits, self.asked)
            if parameters.flowlets
            else repeat(None),
        )
        reports = map(
            Report,
            reported.tolist(),
            taken(span, "report", "destination"),
            per_port("report_cost", COST_BITS, reported),
            map(bool, taken(span, "report", "restart")),
        )
        super().__init__(parameters, lookups, reports)

    def expectations(self) -> Iterator[Expectation]:
        """Yield every output, with the cycles in which it is defined and its values then."""
        cycles, schedule = self._cycles, self._schedule
        gone = np.searchsorted(transfers(self._span, "route"), cycles)
        unanswered = np.searchsorted(self.asked, cycles) - gone
        cleared = cycles >= schedule.clearing_flowlets
        yield "lookup_ready", cycles, cleared & (unanswered < schedule.lookup_room)
        routes = {name: [getattr(r, name) for r in self.routes] for name in ("port", "none")}
        yield from self._stream("route", self.asked + schedule.lookup_latency, routes)

        offers = np.array(self.events["reports"], np.int64) + 1
        summaries = {"destination": taken(self._span, "report", "destination")} | {
            name: [getattr(summary, name) for summary in self.summaries]
            for name in ("cost", "used", "unsettled")
        }
        yield from self._stream("summary", offers, summaries)
        blocked, _ = self._waiting("summary", offers)
        for busy in self.busy:
            blocked[busy.start : busy.stop] = True
        yield "report_ready", cycles, ~blocked
        for name in counter_notes(self._parameters):
            yield name, cycles, self._count(name, cycles)

    def _waiting(self, stream: str, offers: Integers) -> tuple[np.ndarray, Integers]:
        """Return, for each cycle, whether an item is on offer, and how many have been taken."""
        gone = np.searchsorted(transfers(self._span, stream), self._cycles)
        return np.searchsorted(offers, self._cycles, "right") > gone, gone

    def _stream(
        self, stream: str, offers: Integers, fields: dict[str, list[int]]
    ) -> Iterator[Expectation]:
        """Expect each item from its cycle in `offers`, or as soon as those before it have left."""
        offered, gone = self._waiting(stream, offers)
        yield f"{stream}_valid", self._cycles, offered
        for name, values in fields.items():
            shown = np.array(values, np.uint64).astype(np.int64)[gone[offered]]
            yield f"{stream}_{name}", self._cycles[offered], shown

    def _count(self, name: str, cycles: Integers) -> Integers:
        """Return what the counter of this name holds in each of `cycles`."""
        rises = np.array(self.events[name], np.int64) + COUNT_LATENCY
        cleared = np.array([-1, *self._cleared])
        since = cleared[np.searchsorted(cleared, cycles, "right") - 1]
        count = np.searchsorted(rises, cycles, "right") - np.searchsorted(rises, since, "right")
        return np.minimum(count, 2**self._parameters.counter_bits - 1)
