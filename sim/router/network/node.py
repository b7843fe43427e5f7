"""One running router, with its wires and its local ports."""

from collections import deque
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ....hdl.router import RouterParameters
from ...compiled import CompiledRtl
from ...stimulus import blank_column
from .beats import as_bytes
from .local_port import LocalPort
from .modes import MODES
from .payloads import Ledger, NetworkFault, Payload
from .station import Station
from .tap import Tap
from .wire import Wire

LONGEST_BATCH = 1024


@cache
def compiled_station(parameters: RouterParameters) -> tuple[CompiledRtl, list[str], np.dtype[Any]]:
    """Return a station's build, the names of its counters, and the record of its tap.

    Even finding a cached build takes seconds, since the design must be elaborated.
    """
    station = Station(parameters)
    return CompiledRtl(station), list(station.counters), station.tap_record


class Node:
    """A batch of cycles takes three calls: `prepare`, `simulate` and `collect`.

    Only `simulate` takes long, and it touches nothing outside this node, so it may run in a thread.
    """

    def __init__(
        self, address: int, parameters: RouterParameters, ledger: Ledger, room: int | None
    ) -> None:
        self.address, self.parameters, self.now = address, parameters, 0
        self.mode = MODES[parameters.forwarding]
        self.ports: list[tuple[Node, Wire, Wire]] = []
        """For each link: the neighbour, the wire from it, and the wire to it."""
        self.coming: deque[Payload] = deque()
        self.refused = 0
        self._ledger, self._room, self._cycles = ledger, room, 0

        build, self._counters, tap_record = compiled_station(parameters)
        self.tap = Tap(tap_record, self.mode.streams)
        blank = {"rst": blank_column(LONGEST_BATCH + 1, 1)}
        self._inputs, self._trace, self._run = build.fresh().bind(blank)
        self._inputs["address"][:] = address
        self._latest_counts = self._trace["counts"][0]
        links, local_ports = range(parameters.ports), range(parameters.local_ports)
        self._arriving = [as_bytes(self._inputs[f"arriving{link}"]) for link in links]
        self._leaving = [self._trace[f"leaving{link}"] for link in links]
        self._local_ports = [LocalPort(port, self._inputs, self._trace) for port in local_ports]

    @property
    def counts(self) -> dict[str, int]:
        """The router's counters, and the `beats_taken` by all its local ports."""
        counts = dict(zip(self._counters, self._latest_counts.tolist(), strict=True))
        return counts | {"beats_taken": sum(port.beats_taken for port in self._local_ports)}

    def sense_carriers(self) -> None:
        up = sum(wire.up << port for port, (_, wire, _) in enumerate(self.ports))
        self._inputs["link_up"][:] = up

    @property
    def horizon(self) -> int:
        """Up to this cycle, all that will arrive is already on the wires."""
        known = [neighbour.now + wire.lookahead for neighbour, wire, _ in self.ports]
        return min([self.now + LONGEST_BATCH, *known])

    def prepare(self, until: int) -> None:
        """Lay out all that reaches the router up to that cycle."""
        self._cycles = cycles = until - self.now
        self._admit(until)
        for port in self._local_ports:
            port.offer(cycles)
        for (_, wire, _), column in zip(self.ports, self._arriving, strict=False):
            wire.receive(self.now, cycles, column)

    def simulate(self) -> None:
        self._run(self._cycles)

    def collect(self) -> None:
        """Pass on all that left the router in the batch."""
        start, cycles = self.now, self._cycles
        for (_, _, wire), leaving in zip(self.ports, self._leaving, strict=False):
            wire.send(start, leaving[:cycles])
        for port in self._local_ports:
            port.forget_taken(cycles)
            for row, beats in port.deliveries(cycles):
                self._ledger.deliver(self.address, beats, start + row)
        self._latest_counts = self._trace["counts"][cycles - 1]
        self.tap.take(start, self._trace["tap"][:cycles])
        self.now += cycles

    def replay(self, *, compiled: bool = False) -> tuple[int, int]:
        """Check the balancer or the processor against its golden model.

        Returns how many lookups it served, and how many reports or rewards it learned from.
        """
        replay = resolve_name(self.mode.replay)(
            self.parameters, self.tap, self.counts, self.now, compiled
        )
        for name, (seen, expected) in replay.comparisons.items():
            if not np.array_equal(seen, expected):
                raise NetworkFault(
                    f"The {name} of router {self.address}'s {self.mode.core} is not the model's."
                )
        return replay.lookups, replay.lessons

    def _admit(self, until: int) -> None:
        """A batch's payloads find their port's queue as it is when the batch begins."""
        while self.coming and self.coming[0].offered_at < until:
            payload = self.coming.popleft()
            port = self._local_ports[payload.stream % len(self._local_ports)]
            payload.refused = port.waiting == self._room
            self.refused += payload.refused
            if not payload.refused:
                self._ledger.expect(payload)
                port.enqueue(payload)
