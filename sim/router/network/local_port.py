"""One local port of a running router, with the queue in front of it."""

from collections import deque
from collections.abc import Iterator

from ....fpga.trace import Trace
from .beats import BEAT, OFFER, as_bytes, pieces
from .payloads import Payload

_NO_OFFER = bytes(OFFER.itemsize)


class LocalPort:
    """Fills the port's columns of the station's `inputs`, and reads those of its `trace`."""

    def __init__(self, number: int, inputs: Trace, trace: Trace) -> None:
        inputs[f"offers{number}_valid"][:] = 1
        self._offers = as_bytes(inputs[f"offers{number}_data"])
        self._deliveries, self._taken = trace[f"deliveries{number}"], trace[f"taken{number}"]
        self.beats_taken = 0
        self._queued, self._queued_ends = bytearray(), deque[int]()
        self._delivering = b""

    @property
    def waiting(self) -> int:
        """The payloads whose last beat the router has yet to take."""
        return len(self._queued_ends)

    def enqueue(self, payload: Payload) -> None:
        self._queued += payload.beats()
        self._queued_ends.append(self.beats_taken + len(self._queued) // OFFER.itemsize)

    def offer(self, cycles: int) -> None:
        """Lay out as many of the waiting beats as the router could take in so many cycles."""
        beats = self._queued[: cycles * OFFER.itemsize] + _NO_OFFER
        self._offers[: len(beats)] = beats

    def forget_taken(self, cycles: int) -> None:
        """Take out of the queue the beats that the router accepted in its last so many cycles."""
        taken = (self._taken.item(cycles - 1) - self.beats_taken) % 2**32
        self.beats_taken += taken
        del self._queued[: taken * OFFER.itemsize]
        while self._queued_ends and self._queued_ends[0] <= self.beats_taken:
            self._queued_ends.popleft()

    def deliveries(self, cycles: int) -> Iterator[tuple[int, bytes]]:
        """Yield the last row and the beats of each payload that was delivered in those cycles."""
        for row, beats, is_last in pieces(self._deliveries[:cycles]):
            self._delivering += beats
            if is_last:
                yield row + len(beats) // BEAT.itemsize - 1, self._delivering
                self._delivering = b""
