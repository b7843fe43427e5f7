"""The golden model of the load balancer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.formats import STREAM_BITS
from ...hdl.balancer.rules import NO_ROUTE
from ...hdl.errors import NeuroswitchError
from ...hdl.prng import first_state
from ..kernels import Integers, runner
from ..prng import next_random
from ..spp.rule import rule_of
from ..spp.table import empty_table
from .choice import (
    DIVERTED,
    NEW_FLOWLET,
    UNROUTABLE,
    choose_by_flowlet,
    choose_by_hash,
    empty_flowlets,
)
from .learning import learn_round, move_buckets
from .splits import Split, checked, checked_split, even_tables, flags_of, mask_of


@dataclass(frozen=True)
class Route:
    """The answer to a lookup. `diverted` and `new_flowlet` say which counter it raises."""

    port: int
    none: bool
    diverted: bool
    new_flowlet: bool


@dataclass(frozen=True)
class Summary:
    """The answer to a report, as on the `summary` stream."""

    cost: int
    used: int
    unsettled: bool


class BalancerModel:
    """A balancer just out of reset, bit for bit as the RTL.

    `report` and `load` take effect at once. `frozen`, `gap_cycles`, `force_up` and `force_down` are
    as the registers of those names. `compiled` runs the learning through Numba.
    """

    def __init__(self, parameters: BalancerParameters, *, compiled: bool = False) -> None:
        self.parameters = parameters
        self._learn_round = runner(learn_round, compiled)
        self.frozen = False
        self.gap_cycles = parameters.gap_cycles
        self.force_up = self.force_down = 0
        self.tables = even_tables(parameters)
        """The splits that lookups see."""
        self._flowlets = empty_flowlets(parameters) if parameters.flowlets else None
        self._rule, self._weights = rule_of(parameters.processor), empty_table(parameters.processor)
        self._draw = first_state(parameters.prng_seed)
        self._filled: set[int] = set()
        self._cycle = -1

    def lookup(
        self,
        destination: int,
        stream: int,
        *,
        cycle: int | None = None,
        link_up: int | None = None,
        queue_depth: Sequence[int] | None = None,
    ) -> Route:
        """Route a packet whose lookup is accepted `cycle` cycles after reset.

        By default that is the cycle after the last lookup, every link is up, and every queue is
        empty. Only flowlets depend on the cycle and on the queues.
        """
        parameters, ports = self.parameters, self.parameters.ports
        destination = checked("destination", destination, parameters.destinations)
        stream = checked("stream", stream, 1 << STREAM_BITS)
        link_up = -1 if link_up is None else checked("link_up", link_up, 1 << ports)
        up = flags_of((link_up | self.force_up) & ~self.force_down, ports)
        if self._flowlets is None:
            draw_bits = parameters.processor.formats.draw_bits
            port, outcome = choose_by_hash(self.tables, destination, stream, up, draw_bits)
        else:
            given = [0] * ports if queue_depth is None else queue_depth
            depths = self._per_port("queue_depth", given, 1 << parameters.depth_bits)
            gap = checked("gap_cycles", self.gap_cycles, 1 << parameters.formats.gap_bits)
            port, outcome = choose_by_flowlet(
                self.tables, self._flowlets, destination, stream, up, depths, self._at(cycle), gap
            )
        return Route(port, outcome == UNROUTABLE, outcome == DIVERTED, outcome == NEW_FLOWLET)

    def report(self, destination: int, costs: Sequence[int], *, restart: bool = False) -> Summary:
        """Run one round of learning on each port's cost to `destination`."""
        destination = checked("destination", destination, self.parameters.destinations)
        cost = self._per_port("costs", costs, NO_ROUTE + 1)
        usable, buckets = cost != NO_ROUTE, self.tables.buckets[destination]
        restart = restart or not self.has_buckets(destination)
        draw, self._draw = self._draw, next_random(self._draw)

        key, moving = np.array([destination], np.int64), buckets.copy() if self.frozen else buckets
        mean, used, unsettled = self._learn_round(
            self._rule, self._weights, key, moving, cost, restart, draw
        )
        if usable.any():
            self._filled.add(destination)
            if self.frozen:
                # No bucket gains by moving to the most costly port, so only forced moves remain.
                worst, least = int(np.where(usable, cost, -1).argmax()), int(cost.min())
                mean, used, unsettled = move_buckets(buckets, cost, least, worst, restart, draw)
        self.tables.usable[destination] = usable
        self.tables.used[destination] = flags_of(used, len(cost))
        return Summary(mean, used % (1 << len(cost)), bool(unsettled))

    def has_buckets(self, destination: int) -> bool:
        """Return whether a load, or a report with a usable port, has ever set the buckets."""
        return destination in self._filled

    def split(self, destination: int) -> Split:
        """Return the buckets and the usable ports that lookups for `destination` now see."""
        destination = checked("destination", destination, self.parameters.destinations)
        buckets, usable = self.tables.buckets[destination], self.tables.usable[destination]
        return Split(tuple(buckets.tolist()), mask_of(usable))

    def load(self, destination: int, split: Split) -> None:
        """Replace the split of `destination`. Later reports change it, unless `frozen` is set."""
        destination = checked("destination", destination, self.parameters.destinations)
        split, ports = checked_split(self.parameters, split), self.parameters.ports
        self.tables.buckets[destination] = split.buckets
        self.tables.usable[destination] = flags_of(split.usable, ports)
        self.tables.used[destination] = [port in split.buckets for port in range(ports)]
        self._filled.add(destination)

    def _at(self, cycle: int | None) -> int:
        cycle = self._cycle + 1 if cycle is None else checked("cycle", cycle, 2**62)
        if cycle <= self._cycle:
            raise NeuroswitchError(
                f"cycle is {cycle}, but the last lookup was in cycle {self._cycle}; "
                "give a later one, since the core takes one lookup a clock."
            )
        self._cycle = cycle
        return cycle

    def _per_port(self, name: str, values: Sequence[int], limit: int) -> Integers:
        if len(values) != self.parameters.ports:
            raise NeuroswitchError(
                f"{name} has {len(values)} values; give one for each of "
                f"{self.parameters.ports} ports."
            )
        return np.array([checked(f"a value of {name}", value, limit) for value in values], np.int64)
