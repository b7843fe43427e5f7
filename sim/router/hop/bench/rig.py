"""One hop router between Python neighbours, held to an oracle and a scoreboard."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from .....fpga.trace import Trace
from .....hdl.router.hop.packet import (
    HEAD_BEATS,
    MAX_ENTRIES,
    PACE_CYCLES,
    STREAM_BITS,
    UNREACHABLE,
)
from .....hdl.router.hop.rules import BUDGET_SHIFT, ROUND_TICKS, STRAY_PERIODS
from ....harness import Harness
from ...dice import Dice
from ...wires import Wires
from ..meter import METER, measure_distance
from ..packets import Advertisement, DataPacket, Entry
from .neighbour import Neighbour
from .oracle import Claim, Oracle
from .scoreboard import Journey, Scoreboard

LINK_DELAY = 200
"""The cycles that each link seems to take, unless a test changes its neighbour's `delay`."""
_STEP_CYCLES = 32
"""The neighbours see what the router has sent, and react to it, after so many cycles at most."""
_PIPELINE_CYCLES = 64
"""This is longer than any pipeline of the router: a lookup, an entry's way in, or the sweep."""
_STAMP_LAG = 2
"""The registers between a link and the clock add so many cycles to each delay that is measured."""


class Rig(Wires):
    """After `start`, every link is up and measured, and the router knows no destination."""

    def __init__(self, dut: Any) -> None:
        super().__init__(Harness(dut))
        router, self.cycles = self.router, self.harness.cycles
        self.dice, self.links = Dice(router, self.rng), range(router.ports)
        self.address, *self.others = self.dice.addresses(router.destinations + router.ports + 8)
        """The others are as arbitrary as this router's own address, and are too many to fit."""
        self.far = self.others[: min(router.destinations, len(self.others))]
        """These fit into the router's table."""
        self.levels = {"address": self.address}

    @classmethod
    async def start(cls, dut: Any) -> Self:
        rig = cls(dut)
        await rig.reset()
        await rig.bring_up()
        return rig

    async def reset(self) -> None:
        """Reset the router for one cycle, after which it must have forgotten everything."""
        self.levels["link_up"] = (1 << self.router.ports) - 1
        await super().run(1, reset=True)
        self.forget()
        self._periods, self._reset_at = 0, self.cycle
        self.oracle, self.scoreboard = Oracle(self.router, self.address), Scoreboard()
        self.neighbours = [
            Neighbour(self, link, self.others[-1 - link % len(self.others)], LINK_DELAY)
            for link in self.links
        ]

    async def bring_up(self) -> None:
        """Wait for every link to be used, which the router shows by advertising itself there."""
        await self.until(
            lambda: all(self.address in each.told for each in self.neighbours),
            self.router.timing["clear_after_reset"] + self.patience,
            "The router has not advertised itself on every link.",
        )
        for link in self.links:
            self.oracle.set_link(link, self.distance_of(LINK_DELAY))

    def distance_of(self, delay: int) -> int:
        """Return the distance of a link whose neighbour was given this `delay`."""
        meter: Any = np.zeros(1, METER)[0]
        measure_distance(meter, delay + _STAMP_LAG, self.router.tick_shift)
        return int(meter.distance)

    @property
    def pass_cycles(self) -> int:
        """The most cycles in which the sweep visits every destination."""
        return max(len(self.oracle.routes), _PIPELINE_CYCLES // 2)

    @property
    def patience(self) -> int:
        """The most cycles in which the router tells every neighbour about every destination."""
        pace = PACE_CYCLES * max(each.pace for each in self.neighbours)
        advertisements = len(self.oracle.routes) // MAX_ENTRIES + 4
        return 4 * _PIPELINE_CYCLES + advertisements * (pace + self.pass_cycles)

    @property
    def round_cycles(self) -> int:
        """The time between two rounds of learning for one destination."""
        return ROUND_TICKS << self.router.tick_shift

    @property
    def budget_cycles(self) -> int:
        """The longest that an entry which is not urgent waits for its share of a link's time."""
        return 2 * (MAX_ENTRIES + 1) << BUDGET_SHIFT

    @property
    def unhurried_beats(self) -> int:
        """The shortest payload of which the shared lookup can serve a train on every input."""
        return min(self.router.payload_beats, self.router.timing["packet_interval"] - HEAD_BEATS)

    @property
    def unavoidable_drops(self) -> list[str]:
        """The counters that rise even under a light load, if packets or queues are very short."""
        router = self.router
        short_queue = router.queue_beats < 128 + 4 * router.switch.decision_period
        short_packets = router.frame_beats < router.timing["packet_interval"]
        return ["queue_drops"] * short_queue + ["lookup_drops"] * short_packets

    def has_time_for(self, cycles: int) -> bool:
        """Return whether a test may wait so long. What takes longer needs a larger `--cycles`."""
        return cycles <= 3 * self.cycles

    async def run(self, cycles: int, *, reset: bool = False) -> Trace:
        """Run for so many cycles while the neighbours do their work, and return the last step."""
        for start in range(0, max(1, cycles), _STEP_CYCLES):
            step = max(1, min(_STEP_CYCLES, cycles - start))
            for neighbour in self.neighbours:
                neighbour.feed(step)
            trace = await super().run(step, reset=reset)
            self._take_frames()
            while self._periods < (self.cycle - self._reset_at) // self.router.hello_cycles:
                self._periods += 1
                self.oracle.end_period()
        return trace

    async def until(self, done: Callable[[], object], cycles: int, fault: str) -> None:
        """Run until `done` returns a true value, and fail if that takes over so many cycles."""
        deadline = self.cycle + cycles
        while not done():
            assert self.cycle < deadline, f"{fault} It is cycle {self.cycle}."
            await self.run(_STEP_CYCLES // 2)

    def _take_frames(self) -> None:
        for port, frames in enumerate(self.received):
            for frame in frames:
                if port not in self.links:
                    self.scoreboard.delivered(port, frame)
                elif isinstance(packet := self.neighbours[port].hear(frame), DataPacket):
                    self.scoreboard.forwarded(port, frame, packet)
                elif isinstance(packet, Advertisement):
                    for entry in packet.entries:
                        assert Claim.of(entry) in self.oracle.claims[entry.address], (
                            f"Link {port} sent {entry} in cycle {frame.first}, but that "
                            f"destination's route is {self.oracle.due().get(entry.address)}."
                        )
            frames.clear()

    def tell(self, link: int, *entries: Entry) -> None:
        """Queue a neighbour's entries, and give them to the oracle."""
        neighbour = self.neighbours[link]
        neighbour.advertise(entries)
        for entry in entries:
            if not self.oracle.hear(link, entry):
                self.drops["table_drops"] += 1
            elif entry.address != self.address:
                neighbour.said[entry.address] = entry

    async def teach(self, link: int, *entries: Entry) -> None:
        """Do as `tell` does, and wait for the router to act on it."""
        self.tell(link, *entries)
        await self.settle()

    async def teach_one_behind_each_link(self) -> list[int]:
        """Return destinations of which number i lies behind link i only, as many as fit."""
        destinations = self.far[: self.router.ports]
        for link, to in enumerate(destinations):
            self.tell(link, Entry(to, distance=10))
        await self.settle()
        return destinations

    async def settle(self) -> None:
        """Wait until every neighbour whose link is up has been told the oracle's routes."""
        await self.flush(self.links)
        await self.run(_PIPELINE_CYCLES + self.pass_cycles)
        deadline = self.cycle + self.patience
        while untold := self._untold():
            assert self.cycle < deadline, f"By cycle {self.cycle}, {untold}"
            await self.run(_STEP_CYCLES // 2)

    def _untold(self) -> str:
        """Return a description of a route that some neighbour has yet to hear, if there is one."""
        for to, due in self.oracle.due().items():
            for link, neighbour in enumerate(self.neighbours):
                # A neighbour that has heard nothing takes the destination to be unreachable.
                told = neighbour.told.get(to, Entry(to, sequence=due.sequence))
                if self.oracle.up >> link & 1 and Claim.of(told) != due:
                    return f"link {link} has been told {told}, and not {due}."
        return ""

    async def set_carrier(self, link: int, *, up: bool) -> None:
        """Take a link's carrier away or give it back, and wait for the router to act on that."""
        self.levels["link_up"] = self.levels["link_up"] & ~(1 << link) | up << link
        self.neighbours[link].silent = not up
        await (self.welcome_back(link) if up else self.give_up(link))

    async def give_up(self, link: int) -> None:
        """Expect the router to stop using a link, and wait until it has."""
        self.oracle.set_link(link, None)
        await self.settle()

    async def welcome_back(self, link: int) -> None:
        """Expect the router to use a link again, and wait until it has its entries once more."""
        neighbour = self.neighbours[link]
        neighbour.restart()
        self.oracle.set_link(link, self.distance_of(neighbour.delay))
        for entry in neighbour.said.values():
            self.oracle.hear(link, entry)
        cycles = self.router.timing["clear_after_reset"] + self.patience
        await self.until(lambda: neighbour.advertisements, cycles, f"Link {link} stays down.")
        await self.settle()

    def packet(self, destination: int, beats: int = 1, **fields: int) -> DataPacket:
        """Return a packet whose payload, source, stream and class are random unless given."""
        dice, router = self.dice, self.router
        chosen = {"source": dice.pick(self.others), "stream": dice.bits(STREAM_BITS)}
        chosen |= {"qos": dice.pick(range(router.qos_classes))}
        # A packet that has made a hop cannot be sent on by a router whose limit is one hop.
        chosen["hops"] = min(1, router.hop_limit - 1)
        return DataPacket(destination=destination, payload=dice.payload(beats), **chosen | fields)

    def put(self, port: int, packet: DataPacket, gaps: float = 0) -> Journey:
        """Queue a packet on a link, or its payload at a local port, and expect its fate."""
        if port in self.links:
            self.neighbours[port].send(packet, gaps)
        else:
            to, stream, qos = packet.destination, packet.stream, packet.qos
            packet = DataPacket(self.address, to, packet.payload, stream, qos, hops=0)
            self.send(port, packet.payload, gaps, tdest=to, tid=stream, tuser=qos)
        fate = self.oracle.fate(packet)
        if isinstance(fate, str):
            self.drops[fate] += 1
            return Journey(port, packet, {})
        self.scoreboard.expect(journey := Journey(port, packet, fate))
        return journey

    def is_sure_of(self, destination: int) -> bool:
        """Return False while the router may be about to stop sending this way's stray packets."""
        route = self.oracle.routes.get(destination)
        if route is None or route.distance != UNREACHABLE:
            return True
        doubt = 1 + self.patience // self.router.hello_cycles
        return bool(abs(int(route.age) - STRAY_PERIODS) > doubt)

    async def flush(self, ports: Sequence[int]) -> None:
        """Run until all that is queued at these inputs has been taken."""
        neighbours = [self.neighbours[port] for port in ports if port in self.links]
        while not all(each.is_idle for each in neighbours):
            await self.run(_STEP_CYCLES)
        await self.run(max(self.queued(port) for port in ports))
        local = [port for port in ports if port not in self.links]
        while waiting := sum(map(self.queued, local)):
            await self.until(
                lambda: sum(map(self.queued, local)) < waiting,
                4 * _PIPELINE_CYCLES,
                "A local input stays blocked.",
            )

    async def drain(self) -> None:
        """Play all that is queued, with no stalls, until no more data comes out."""
        self.stalling = [0.0] * len(self.stalling)
        await self.flush(range(self.router.switch_ports))
        quiet = _PIPELINE_CYCLES + 3 * self.router.switch.decision_period + self.router.switch_ports
        before = None
        while before != self.scoreboard.departures or self.longest_open() > MAX_ENTRIES + 1:
            before = self.scoreboard.departures
            await self.run(quiet)

    async def check(self, *may_drop: str) -> Counter[str]:
        """Drain. Each packet came out as expected, or else added one to a counter of `may_drop`.

        Returns how many did that.
        """
        await self.drain()
        extra = self.check_counters(
            len(self.scoreboard.inside), [*may_drop, *self.unavoidable_drops]
        )
        self.scoreboard.inside.clear()
        return extra
