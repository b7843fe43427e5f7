"""Matches each data packet that leaves the router to one that went in."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ...wires import Frame
from ..packets import DataPacket


@dataclass
class Journey:
    """One packet's way through the router. `output` and `frame` are set once it has left."""

    input: int
    packet: DataPacket
    outputs: dict[int, int]
    """The outputs that it may take, each with the detours that it would then show."""
    serial: int = 0
    output: int | None = None
    frame: Frame | None = None


class Scoreboard:
    """Packets are told apart by their payloads, which must differ. A fault is an AssertionError."""

    def __init__(self) -> None:
        self.inside: dict[tuple[int, ...], Journey] = {}
        self.departures = 0
        self._serial = 0
        self._latest: dict[tuple[int, int, int], int] = defaultdict(int)

    def expect(self, journey: Journey) -> None:
        self._serial += 1
        journey.serial, self.inside[journey.packet.payload] = self._serial, journey

    def forwarded(self, link: int, frame: Frame, packet: DataPacket) -> None:
        """Check a packet that has left by a link."""
        journey = self._claim(link, frame, packet.payload)
        came = journey.packet
        due = replace(came, hops=came.hops + 1, detours=journey.outputs[link], number=packet.number)
        assert packet == due, f"Link {link} sent {packet} in cycle {frame.first}, and not {due}."

    def delivered(self, output: int, frame: Frame) -> None:
        """Check a payload that has left by a local port."""
        came = self._claim(output, frame, tuple(frame.beats)).packet
        assert (frame.source, frame.qos) == (came.source, came.qos), (
            f"{came} was delivered with the tid {frame.source} and the tuser {frame.qos}."
        )

    def _claim(self, output: int, frame: Frame, payload: tuple[int, ...]) -> Journey:
        where = f"Output {output}, in cycle {frame.first},"
        journey = self.inside.pop(payload, None)
        assert journey, f"{where} sent a damaged, repeated or dropped packet: {frame.beats[:4]}."
        assert output in journey.outputs, (
            f"{where} sent {journey.packet}, which may only take {sorted(journey.outputs)}."
        )
        queue = journey.input, output, journey.packet.qos
        assert journey.serial > self._latest[queue], f"{where} sent {journey.packet} out of order."
        self._latest[queue], journey.output, journey.frame = journey.serial, output, frame
        self.departures += 1
        return journey
