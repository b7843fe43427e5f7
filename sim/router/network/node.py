"""One running router, with its wires, and the queue in front of its local port."""

from collections import deque
from functools import cache

import numpy as np

from ....hdl.router import RouterParameters
from ...compiled import CompiledRtl
from ...stimulus import blank_column
from .beats import as_bytes, pieces
from .payloads import Ledger, Payload
from .replay import replay
from .station import BEAT, COUNTS, OFFER, TAP, Station
from .wire import Wire

LONGEST_BATCH = 1024
_NO_OFFER = bytes(OFFER.itemsize)


@cache
def _compiled(parameters: RouterParameters) -> CompiledRtl:
    """Even finding a cached build takes seconds, since the design must be elaborated."""
    return CompiledRtl(Station(parameters))


class Node:
    def __init__(
        self, address: int, parameters: RouterParameters, ledger: Ledger, room: int | None
    ) -> None:
        self.address, self.parameters, self.now = address, parameters, 0
        self.ports: list[tuple[Node, Wire, Wire]] = []
        """The neighbour, the wire from it, and the wire to it."""
        self.coming: deque[Payload] = deque()
        self.counts = dict.fromkeys(COUNTS.names or (), 0)
        self.refused = 0
        self._ledger, self._room = ledger, room
        self._queued, self._queued_ends = bytearray(), deque[int]()
        self._delivering = b""
        self._tap_cycles, self._tap = bytearray(), bytearray()

        rtl = _compiled(parameters).fresh()
        self._inputs, self._trace, self._run = rtl.bind({"rst": blank_column(LONGEST_BATCH + 1, 1)})
        self._inputs["address"][:], self._inputs["offers_valid"][:] = address, 1
        links = range(parameters.ports)
        self._arriving = [as_bytes(self._inputs[f"arriving{link}"]) for link in links]
        self._leaving = [self._trace[f"leaving{link}"] for link in links]
        self._offers = as_bytes(self._inputs["offers_data"])
        self._counts = self._trace["counts"].view(COUNTS)[:, 0]
        self._transfers = self._trace["tap"].view(TAP)["transfers"][:, 0]

    def sense_carriers(self) -> None:
        up = sum(wire.up << port for port, (_, wire, _) in enumerate(self.ports))
        self._inputs["link_up"][:] = up

    @property
    def horizon(self) -> int:
        """Up to this cycle, all that will arrive is already on the wires."""
        known = [neighbour.now + wire.lookahead for neighbour, wire, _ in self.ports]
        return min([self.now + LONGEST_BATCH, *known])

    def run(self, until: int) -> None:
        start, cycles = self.now, until - self.now
        self._admit(until)
        beats = self._queued[: cycles * OFFER.itemsize] + _NO_OFFER
        self._offers[: len(beats)] = beats
        for (_, wire, _), column in zip(self.ports, self._arriving, strict=False):
            wire.receive(start, cycles, column)
        self._run(cycles)
        for (_, _, wire), leaving in zip(self.ports, self._leaving, strict=False):
            wire.send(start, leaving[:cycles])
        self._take_deliveries(cycles)
        self._take_counts(cycles)
        if len(rows := self._transfers[:cycles].nonzero()[0]):
            self._tap_cycles += (rows + start).tobytes()
            self._tap += self._trace["tap"][rows].tobytes()
        self.now = until

    def replay(self, *, compiled: bool = False) -> tuple[int, int]:
        """Check the processor against the golden model. Returns its lookups and its rewards."""
        tap = np.frombuffer(bytes(self._tap_cycles), np.int64), np.frombuffer(bytes(self._tap), TAP)
        return replay(self.address, self.parameters.spp, *tap, self.counts, self.now, compiled)

    def _admit(self, until: int) -> None:
        """A batch's payloads find the queue as it is when the batch begins."""
        while self.coming and self.coming[0].offered_at < until:
            payload = self.coming.popleft()
            payload.refused = len(self._queued_ends) == self._room
            self.refused += payload.refused
            if not payload.refused:
                self._ledger.expect(payload)
                self._queued += payload.beats()
                waiting = len(self._queued) // OFFER.itemsize
                self._queued_ends.append(self.counts["beats_taken"] + waiting)

    def _take_deliveries(self, cycles: int) -> None:
        for row, beats, is_last in pieces(self._trace["deliveries"][:cycles]):
            self._delivering += beats
            if is_last:
                cycle = self.now + row + len(beats) // BEAT.itemsize - 1
                self._ledger.deliver(self.address, np.frombuffer(self._delivering, BEAT), cycle)
                self._delivering = b""

    def _take_counts(self, cycles: int) -> None:
        before = self.counts["beats_taken"]
        self.counts.update(zip(self.counts, self._counts.item(cycles - 1), strict=True))
        taken = self.counts["beats_taken"]
        del self._queued[: (taken - before) * OFFER.itemsize]
        while self._queued_ends and self._queued_ends[0] <= taken:
            self._queued_ends.popleft()
