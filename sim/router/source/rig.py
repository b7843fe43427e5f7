"""One router between Python neighbours, with a scoreboard of its packets and its counters."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Self

from ....hdl.router.drops import DROP_NOTES
from ....hdl.router.packet import ADDRESSES, HEADER, MAP_START, Kind
from ....hdl.router.registers import GOAL
from ...harness import Harness
from ..packets import Packet, unpack
from ..wires import Frame, Wires
from .oracle import Fate, Oracle, Sent
from .traffic import Traffic
from .transit import admit

_Flow = tuple[int, int, int, int]
"""Output, kind, source and QoS class: packets that must keep their order."""
_START_CYCLES = 8


class Rig(Wires):
    """Its neighbours are given, and send no hellos, unless a test says otherwise."""

    def __init__(self, dut: Any) -> None:
        super().__init__(Harness(dut))
        self.traffic, self.links = Traffic(self.router, self.rng), range(self.router.ports)
        self.cycles = self.harness.cycles
        self.address, self.neighbours = self.traffic.address, self.traffic.neighbours
        # The others are parallel to one of these, so their packets are not flows of their own.
        self.distinct_links = range(len(set(self.neighbours)))
        width = self.router.address_bits
        given = sum(each << width * link for link, each in enumerate(self.neighbours))
        self.levels = {"address": self.address, "neighbours": given}

    @classmethod
    async def start(cls, dut: Any) -> Self:
        rig = cls(dut)
        await rig.reset()
        return rig

    async def reset(self) -> None:
        """For one cycle, after which the router must have forgotten everything."""
        self.oracle = Oracle(self.router, self.address, self.neighbours)
        self.levels |= {"link_up": (1 << self.router.ports) - 1, "goals": 0}
        self._expected: dict[_Flow, list[list[int]]] = defaultdict(list)
        self._buckets = [SimpleNamespace(bucket_full_at=0) for _ in self.links]
        await self.run(1, reset=True)
        self.forget()
        await self.run(_START_CYCLES + self.router.spp.timing["clear_after_reset"])

    async def set_carriers(self, links: Sequence[int]) -> None:
        self.oracle.up = [link in links for link in self.links]
        self.levels["link_up"] = sum(1 << link for link in links)
        await self.run(_START_CYCLES)

    def set_goal(self, qos: int, delay_weight: int, loss_weight: int) -> None:
        self.oracle.goals[qos] = delay_weight, loss_weight
        goal = GOAL.const({"delay_weight": delay_weight, "loss_weight": loss_weight})
        self.levels["goals"] |= goal.as_bits() << GOAL.size * qos

    def onward(self, link: int) -> int:
        return (link + 1) % len(self.distinct_links)

    def queue_holds(self, decisions: int) -> bool:
        """Whether a queue outlasts so many of the switch's decisions."""
        return self.router.queue_beats >= 32 + decisions * self.router.switch.decision_period

    def expect(self, fate: Fate) -> None:
        if isinstance(fate, str):
            self.drops[fate] += 1
        elif isinstance(fate, Sent):
            local = fate.port == self.local
            beats = fate.beats[MAP_START + 1 :] if local else self._settled(fate.beats)
            self._expected[_flow_of(*fate)].append(beats)

    def put(self, link: int, packet: Packet | list[int], gaps: float = 0) -> Fate:
        """Queue a packet on a link, and expect what the oracle says of it."""
        beats = packet.encode() if isinstance(packet, Packet) else packet
        self.send(link, beats, gaps)
        fate = self.oracle.receive(link, beats)
        self.expect(fate)
        return fate

    async def exchange(self, link: int, packet: Packet | list[int], gaps: float = 0) -> Fate:
        """As `put`, and wait until no later packet can overtake it or miss its reward.

        A smart packet that the link's allowance might refuse is left out.
        """
        beats = packet.encode() if isinstance(packet, Packet) else packet
        kind, sound = unpack(HEADER, beats[0])["kind"], not self.oracle.fault(link, beats)
        bucket, interval = self._buckets[link], self.router.smart_interval
        if sound and kind == Kind.SMART and not admit(bucket, self.cycle, interval):
            return None
        fate = self.put(link, beats, gaps)
        wait = {
            Kind.HELLO: 0,
            Kind.SMART: 16 + 4 * len(beats),
            Kind.DUMB: 16 + 2 * self.router.switch.decision_period + len(beats),
            Kind.ACK: 24 + self.router.spp.timing["reward_visible"] + len(beats),
        }[Kind(kind)]
        await self.run(self.queued(link) + wait * sound)
        return fate

    async def drain(self, patience: int = 1) -> None:
        """Play all that is queued, until only hellos come out for `patience` packets' time."""
        self.stalling = [0.0] * len(self.stalling)
        quiet = 24 + max(2 * self.router.switch.decision_period, 4 * self.router.map_words)
        await self.run(self.queued() + 1)
        while True:
            before = self._progress()
            trace = await self.run(quiet * patience)
            busy = any(trace[s.valid][-1, 0] for s in self.harness.pinout.streams if not s.is_input)
            if self._progress() == before and not busy:
                break
        assert not self.queued(), "The local port stays blocked, though nothing leaves."

    def packets(self, port: int) -> list[Frame]:
        """What has left by a port, hellos apart."""
        frames = self.received[port]
        return [f for f in frames if port == self.local or _flow_of(port, f.beats)[1] != Kind.HELLO]

    async def check(self, *may_drop: str) -> Counter[str]:
        """Drain. Each packet came out as expected, or else added one to a counter of `may_drop`.

        Returns how many did that.
        """
        await self.drain()
        missing = sum(map(len, self._expected.values()))
        waiting = {flow: iter(packets) for flow, packets in self._expected.items()}
        for port in range(self.local + 1):
            for frame in self.packets(port):
                flow: _Flow = port, Kind.DUMB, frame.source, frame.qos
                beats = frame.beats
                if port != self.local:
                    flow, beats = _flow_of(port, beats), self._settled(beats)
                assert beats in waiting.get(flow, ()), (
                    f"Output {port} sent {_shown(frame.beats)} in cycle {frame.first}, and that "
                    f"flow expected {[_shown(each) for each in self._expected[flow][:8]]}."
                )
                missing -= 1
        extra = self.check_counters(missing, may_drop)
        self._expected.clear()
        self.received = [[] for _ in self.received]
        return extra

    def _settled(self, beats: list[int]) -> list[int]:
        """Without a probe's delay, which may or may not include the data that goes with it."""
        if _flow_of(0, beats)[1:3] != (Kind.SMART, self.address):
            return beats
        probe = Packet.decode(beats)
        return replace(probe, map=tuple(replace(hop, delay=0) for hop in probe.map)).encode()

    def _progress(self) -> list[int]:
        sent = [len(self.packets(port)) for port in range(self.local + 1)]
        return [*sent, *map(self.output, DROP_NOTES), self.queued()]


def _flow_of(port: int, beats: list[int]) -> _Flow:
    header = unpack(HEADER, beats[0])
    return port, header["kind"], unpack(ADDRESSES, beats[1])["source"], header["qos"]


def _shown(beats: list[int]) -> str:
    return " ".join(f"{beat:x}" for beat in beats)
