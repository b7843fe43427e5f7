"""The RTL engine: a scenario on real routers."""

import random
from collections import Counter, defaultdict, deque
from dataclasses import replace

import numpy as np

from ...hdl.parameters import ParameterError
from ...hdl.router import RouterParameters
from ...hdl.router.packet import Kind
from ...hdl.switch import SwitchParameters
from ..kernels import Integers
from ..router.network import Link, Payload, RouterNetwork
from ..router.network.payloads import BEAT_BYTES
from ..router.network.wire import Crossing
from ..study.progress import Progress, silent
from .journeys import Journeys
from .measurements import Measurements, Path
from .scenario import Event, Scenario
from .state import CAUSES, Offers

_MOST_PORTS = SwitchParameters.most("ports")
_CAUSES = {
    "queue_drops": "queue_full",
    "lookup_drops": "queue_full",
    "link_drops": "link_down",
    "route_drops": "no_route",
}
_CONTROL_CAUSES = ("control_drops", "expired", "rate_limited", "mismatched")
_ADVERTISED_CAUSES = ("control_drops", "table_drops")
_WATCHED_SLOTS = 1024


def simulate(scenario: Scenario, progress: Progress = silent) -> Measurements:
    """Every payload is checked byte for byte, and every processor against the golden model."""
    progress("Building the routers", 0, 1)
    run = _Run(scenario)
    network, cycles = run.network, scenario.slot_cycles
    dropped, warm = {0: 0}, run.sent()
    for end, offers in scenario.offers():
        progress("Simulating the routers", network.now // cycles, scenario.slots)
        for event in scenario.events:
            if event.slot * cycles == network.now:
                run.apply(event)
        if end > scenario.slots - _WATCHED_SLOTS:
            run.watch()
        run.offer(offers)
        network.run(end * cycles)
        dropped[end] = network.drops.total()
        if end == scenario.warm_up:
            warm = run.sent()

    drops = Counter(dict.fromkeys(CAUSES, 0))
    for cause, count in network.drops.items():
        drops[_CAUSES.get(cause, cause)] += count
    data, control = run.sent() - warm
    hops = sum(wire.arrived.total() - wire.arrived[Kind.HELLO] for wire in run.wires)
    control_counts, routes = run.control(), run.routes()
    in_flight = network.drain()
    lookups, lessons = network.replay(compiled=True)
    lesson = "rewards" if scenario.kind.from_source else "reports"
    journeys = Journeys(scenario, run.payloads, np.concatenate(run.demands), dropped)
    return Measurements(
        samples=journeys.samples(),
        in_flight=in_flight,
        drops=dict(drops),
        control=control_counts | {"lookups_replayed": lookups, f"{lesson}_replayed": lessons},
        packet_hops=hops,
        aftermaths=journeys.aftermaths(),
        routes=routes,
        delay_counts=journeys.delay_counts(),
        demand_totals=journeys.demand_totals(),
        data_cycles=data,
        control_cycles=control,
    )


def routers(scenario: Scenario) -> dict[int, RouterParameters]:
    """By address. It refuses a network that the RTL cannot be, and builds nothing."""
    network = scenario.network
    ports = network.degrees + scenario.local_ports
    widest = int(ports.argmax())
    if ports[widest] > _MOST_PORTS:
        raise ParameterError(
            f"Node {network.describe(widest)} has {network.degrees[widest]} links and needs "
            f"{ports[widest]} ports with its local ones, but the router's RTL has at most "
            f"{_MOST_PORTS}; split the node, or give --engine model."
        )
    if np.any(network.capacity != 1):
        raise ParameterError(
            f"The links of {network.name} differ in capacity, and those of the router's RTL all "
            "carry a beat a cycle; give equal capacities, or --engine model."
        )
    # With one seed, nodes of one size share a build.
    return {
        node + 1: replace(scenario.router(node), prng_seed=1) for node in range(len(network.ids))
    }


class _Run:
    """A node's address is its number plus 1."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._random = scenario, random.Random(scenario.seed)
        arcs = (scenario.network.arcs + 1).tolist()
        # In this order, each router's ports are numbered as in the model.
        links = sorted(map(Link, *zip(*arcs[::2], strict=True), scenario.delay_cycles.tolist()))
        self.network = RouterNetwork(
            routers(scenario), links, source_packets=scenario.source_packets, seed=scenario.seed
        )
        self.wires = [self.network.wires[tail, head] for tail, head in arcs]
        self.payloads: list[Payload] = []
        self.demands: list[Integers] = []
        self._crossings: list[Crossing] | None = None
        asked = scenario.network.demands
        self._ends = (np.column_stack([asked.source, asked.target]) + 1).tolist()

    def offer(self, offers: Offers) -> None:
        size, cycles = self._scenario.timing.payload * BEAT_BYTES, self._scenario.slot_cycles
        self.demands.append(offers.demand)
        for slot, demand, stream in np.column_stack(offers).tolist():
            source, destination = self._ends[demand]
            data = self._random.randbytes(size)
            payload = Payload(source, destination, data, slot * cycles, stream=stream)
            self.payloads.append(self.network.offer(payload))

    def apply(self, event: Event) -> None:
        scenario = self._scenario
        one, other = (scenario.network.links[event.link] + 1).tolist()
        if event.kind == "fail":
            self.network.set_link(one, other, up=False)
        elif event.kind == "slow":
            self.network.set_link(one, other, delay=scenario.slowed_cycles(event))
        elif event.kind == "lose":
            self.network.set_link(one, other, loss=event.amount)
        else:
            delay = int(scenario.delay_cycles[event.link])
            self.network.set_link(one, other, up=True, delay=delay, loss=0)

    def sent(self) -> Integers:
        """Return, by arc, a row of the beats of data sent and a row of the other beats."""
        return np.array([(wire.data.beats, wire.control.beats) for wire in self.wires]).T

    def control(self) -> dict[str, int]:
        """The routers' counters do not tell a lost smart packet from an acknowledgment."""
        counts = [node.counts for node in self.network.nodes.values()]
        if self._scenario.kind.from_source:
            return {
                "smart_sent": sum(wire.started for wire in self.wires),
                "acks_received": sum(wire.returned for wire in self.wires),
                "dropped_by_routers": sum(n[cause] for n in counts for cause in _CONTROL_CAUSES),
            }
        advertisements = (wire.control.packets - wire.sent[Kind.HELLO] for wire in self.wires)
        return {
            "advertisements_sent": sum(advertisements),
            "entries_dropped": sum(n[cause] for n in counts for cause in _ADVERTISED_CAUSES),
        }

    def watch(self) -> None:
        if self._crossings is None:
            self._crossings = self.network.watch(*self._ends[self._scenario.watched])

    def routes(self) -> dict[Path, float]:
        """Return the paths of the watched demand's last packets, with their shares.

        A stream's packets are taken to leave a router in the order in which they came.
        """
        source, destination = self._ends[self._scenario.watched]
        waiting: dict[tuple[int, int], deque[Path]] = defaultdict(deque)
        finished: list[Path] = []
        for _, sender, receiver, stream in sorted(self._crossings or ()):
            if waiting[sender, stream] or sender == source:
                so_far = (
                    waiting[sender, stream].popleft() if waiting[sender, stream] else (source - 1,)
                )
                onward = finished if receiver == destination else waiting[receiver, stream]
                onward.append((*so_far, receiver - 1))
        return {path: count / len(finished) for path, count in Counter(finished).most_common()}
