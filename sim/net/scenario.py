"""One run, described in full for an engine: the network, its traffic, its events, its routers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...hdl.prng import LARGEST_SEED
from ...hdl.router.parameters import RouterParameters
from ..kernels import Integers
from ..topology.network import Indices, Network, Reals
from .routings import ROUTINGS, Routing
from .state import Offers
from .timing import Timing

SAMPLES = 200
_OFFERS_AT_ONCE = 250_000


class Event(NamedTuple):
    """From `slot` on, something is true of both directions of a link."""

    slot: int
    link: int
    kind: str
    """`fail`, `restore`, `slow` or `lose`. `restore` undoes all of the others."""
    amount: float = 0
    """The factor on the link's delay, or the share of packets that it loses."""


@dataclass(frozen=True, eq=False)
class Scenario:
    network: Network
    routing: str
    rates: Reals
    """Packets a slot, for each of the network's demands."""
    slots: int
    streams: int
    """Each demand's packets are spread at random over so many."""
    seed: int
    events: tuple[Event, ...]
    """In order of time."""
    routers: RouterParameters
    """What all routers share. `router` gives a node's own."""
    local_ports: Indices
    """By node."""
    slot_cycles: int
    control_cycles: int
    """A link's time for a smart packet or an acknowledgment, as `slot_cycles` is for data."""
    source_packets: int
    """What a node's local queue holds."""
    limit_local: bool
    """Whether a node with no switch to model passes only one local packet a slot each way."""
    recompute_slots: int
    """How long a baseline with fixed routes takes to hear of an event."""
    watched: int
    """The demand whose routes are reported."""
    timing: Timing = field(default_factory=Timing)

    @property
    def kind(self) -> Routing:
        return ROUTINGS[self.routing]

    @property
    def warm_up(self) -> int:
        """Slots that are left out of the averages."""
        return self.slots // 2

    @property
    def queue_packets(self) -> int:
        """A data packet has a beat for each cycle of its slot."""
        return self.routers.queue_beats // self.slot_cycles

    @property
    def event_spans(self) -> list[tuple[int, int]]:
        """From each slot that has events to the next, or to the end."""
        return list(pairwise([*sorted({event.slot for event in self.events}), self.slots]))

    @cached_property
    def sample_slots(self) -> list[int]:
        """After so many slots, an engine notes its totals."""
        news = [event.slot + wait for event in self.events for wait in (0, self.recompute_slots)]
        return sorted({*self._even_slots, *(slot for slot in news if slot < self.slots)})

    @property
    def _even_slots(self) -> list[int]:
        return sorted({*np.linspace(0, self.slots, SAMPLES + 1).astype(int).tolist(), self.warm_up})

    @cached_property
    def port_arcs(self) -> Integers:
        """The network's arcs by node, and then by port."""
        return np.lexsort(self.network.arcs.T[::-1])

    @cached_property
    def delay_cycles(self) -> Integers:
        """Of each wire. The network's delays also include the slot that sending takes."""
        cycles = np.rint((self.network.delay - 1) * self.slot_cycles).astype(np.int64)
        return np.maximum(cycles, self.timing.shortest_wire)

    def slowed_cycles(self, event: Event) -> int:
        """The wire's delay after a `slow` event."""
        cycles = round((self.network.delay[event.link] * event.amount - 1) * self.slot_cycles)
        return max(cycles, self.timing.shortest_wire)

    def network_at(self, slot: int) -> Network:
        """With the links and delays that the events up to that slot have left."""
        network = self.network
        up, factors = np.ones(len(network.links), bool), np.ones(len(network.links))
        for event in self.events:
            if event.slot <= slot and event.kind in ("fail", "restore"):
                up[event.link] = event.kind == "restore"
            if event.slot <= slot and event.kind in ("slow", "restore"):
                factors[event.link] = max(1, event.amount)
        delay = (network.delay * factors)[up]
        return replace(network, links=network.links[up], capacity=network.capacity[up], delay=delay)

    def prng_seed(self, node: int) -> int:
        return (self.seed * len(self.network.ids) + node) % LARGEST_SEED + 1

    def router(self, node: int) -> RouterParameters:
        """Its address is `node` + 1. Raises `ParameterError` if the RTL has too few ports."""
        ports = max(1, int(self.network.degrees[node]))
        own: dict[str, Any] = {"prng_seed": self.prng_seed(node), "buffer_beats": None}
        return replace(self.routers, ports=ports, local_ports=int(self.local_ports[node]), **own)

    def offers(self) -> Iterator[tuple[int, Offers]]:
        """Yield Poisson arrivals a stretch of time at once, each with the slot at which it ends.

        Every sample slot ends a stretch. Routings, events and engines all get the same packets.
        """
        for start, end, offers in self._drawn_offers():
            ends = [*(slot for slot in self.sample_slots if start < slot < end), end]
            cuts = np.searchsorted(offers.slot, ends[:-1])
            yield from zip(ends, map(Offers, *(np.split(c, cuts) for c in offers)), strict=True)

    def _drawn_offers(self) -> Iterator[tuple[int, int, Offers]]:
        # The streams have a generator of their own, so that their number changes nothing else.
        random, for_streams = (np.random.default_rng(seed) for seed in (self.seed, [self.seed, 1]))
        longest = max(1, int(min(self.slots, _OFFERS_AT_ONCE / self.rates.sum())))
        for first, last in pairwise(self._even_slots):
            for start in range(first, last, longest):
                end = min(last, start + longest)
                counts = random.poisson(self.rates * (end - start))
                demands = random.permutation(np.repeat(np.arange(len(counts)), counts))
                slots = np.sort(random.integers(start, end, len(demands)))
                streams = for_streams.integers(self.streams, size=len(demands))
                yield start, end, Offers(slots, demands, streams)
