"""Payloads as beats, and the ledger that matches each delivery to what was offered."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ....hdl.errors import NeuroswitchError
from .beats import BEAT, LAST, OFFER, VALID

BEAT_BYTES = BEAT["tdata"].itemsize


class NetworkFault(NeuroswitchError):
    """The routers did what they must never do."""


@dataclass(slots=True, eq=False)
class Payload:
    """Its ends are addresses, and its times are cycles."""

    source: int
    destination: int
    data: bytes
    offered_at: int
    qos: int = 0
    stream: int = 0
    """Its tid. With N local ports, it enters by the port numbered `stream` modulo N."""
    delivered_at: int | None = None
    """When its last beat left the far local port."""
    refused: bool = False
    """The queue in front of its router was full."""

    def beats(self) -> bytes:
        """As `OFFER` records."""
        spare = -len(self.data) % BEAT_BYTES
        words = np.frombuffer(self.data + bytes(spare), BEAT["tdata"])
        every = (0, 0xFF, VALID, self.qos, self.destination, self.offered_at, self.stream)
        beats = np.array([every], OFFER).repeat(len(words))
        beats["tdata"] = words
        beats["tkeep"][-1], beats["flags"][-1] = 0xFF >> spare, VALID | LAST
        return beats.tobytes()


class Ledger:
    """Payloads that are alike in every byte are taken to arrive in order."""

    def __init__(self) -> None:
        self.delivered: list[Payload] = []
        self._expected: dict[tuple[int, int, int, bytes], deque[Payload]] = {}

    def expect(self, payload: Payload) -> None:
        key = (payload.source, payload.destination, payload.qos, payload.data)
        self._expected.setdefault(key, deque()).append(payload)

    def deliver(self, address: int, beats: bytes, cycle: int) -> None:
        """Match the `BEAT` records that left a router's local port to a payload that is due."""
        records = np.frombuffer(beats, BEAT)
        kept = np.unpackbits(records["tkeep"], bitorder="little").view(bool)
        data = records["tdata"].copy().view(np.uint8)[kept].tobytes()
        *_, qos, source = records.item(0)
        key = (source, address, qos, data)
        if key not in self._expected:
            raise NetworkFault(
                f"In cycle {cycle:,}, router {address} delivered {len(data)} bytes from {key[0]} "
                "that are damaged, misdirected or repeated."
            )
        payload = self._expected[key].popleft()
        if not self._expected[key]:
            del self._expected[key]
        payload.delivered_at = cycle
        self.delivered.append(payload)
