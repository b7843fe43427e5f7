"""The far end of one link of the router under test."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .....hdl.router.hop.packet import MAX_ENTRIES, NUMBER_BITS, PACE_CYCLES
from .....hdl.router.packet import HEADER, Kind
from ...packets import Packet
from ...wires import Frame, Wires
from ..meter import METER, count_arrival
from ..packets import Advertisement, DataPacket, Entry, decode

Sendable = DataPacket | Advertisement | Packet | list[int] | None
"""A list is sent beat for beat, and None stands for a packet that the link loses."""

_NUMBERS, _STAMPS = 1 << NUMBER_BITS, 1 << HEADER["delay"].width


class Neighbour:
    """Keeps a link up as a real router would, and checks the form of all that comes over it.

    It answers hellos so that the link seems to take `delay` cycles each way, unless it is `silent`.
    Its advertisements report `loss` and ask for `pace`. It keeps to the router's own pace.
    """

    def __init__(self, wires: Wires, link: int, address: int, delay: int) -> None:
        self._wires, self._link = wires, link
        self.address, self.delay = address, delay
        self.silent, self.loss, self.pace = False, 0, 1
        self.said: dict[int, Entry] = {}
        """This neighbour's latest entry for each destination."""
        self.meter: Any = np.zeros(1, METER)[0]
        """What the router should make of the numbers of the packets from here."""
        self._number = 0
        self._clock_offset: int | None = None
        self.restart()

    def restart(self) -> None:
        """Forget what the router has said, as a router does whose link has fallen."""
        self.told: dict[int, Entry] = {}
        """The router's latest entry for each destination."""
        self.advertisements: list[tuple[Frame, Advertisement]] = []
        self.hellos: list[tuple[Frame, Packet]] = []
        self._waiting: deque[tuple[Sendable, float]] = deque()
        self._expected_number: int | None = None
        self._greet_at = self._advertise_at = self._routers_pace = 0

    @property
    def is_idle(self) -> bool:
        """Whether all that was queued has been handed to the wire."""
        return not self._waiting

    def send(self, packet: Sendable, gaps: float = 0) -> None:
        """Queue a packet, which gets its number as it leaves. `gaps` is as in `Wires.send`."""
        self._waiting.append((packet, gaps))

    def advertise(self, entries: Iterable[Entry] = (), **flags: int) -> None:
        """Queue these entries in as many advertisements as they need. The first has the `flags`."""
        entries = tuple(entries)
        for start in range(0, max(1, len(entries)), MAX_ENTRIES):
            self.send(Advertisement(entries[start : start + MAX_ENTRIES], **flags))
            flags = {}

    def greet(self) -> None:
        """Send a reply to a hello as soon as possible, from which the router measures `delay`."""
        self._greet_at = 0

    def feed(self, cycles: int) -> None:
        """Hand the wire enough packets for so many cycles."""
        wires = self._wires
        while (ahead := wires.queued(self._link)) < cycles:
            at = wires.cycle + ahead
            if at >= self._greet_at and self._clock_offset is not None and not self.silent:
                stamp = (at + self._clock_offset - 2 * self.delay) % _STAMPS
                self._transmit(Packet(Kind.HELLO, self.address, guided=1, delay=stamp), 0)
                self._greet_at = at + wires.router.hello_cycles
            elif not self._waiting:
                return
            elif isinstance(self._waiting[0][0], Advertisement) and at < self._advertise_at:
                wires.rest(self._link, self._advertise_at - at)
            else:
                self._transmit(*self._waiting.popleft())

    def _transmit(self, packet: Sendable, gaps: float) -> None:
        wires = self._wires
        if isinstance(packet, Advertisement):
            packet = replace(packet, loss=self.loss, pace=self.pace)
            self._advertise_at = wires.cycle + wires.queued(self._link) + self._routers_pace
        if isinstance(packet, Advertisement | DataPacket):
            packet = replace(packet, number=self._number)
            count_arrival(self.meter, self._number)
        if not isinstance(packet, Packet | list):
            self._number = (self._number + 1) % _NUMBERS
        if packet is not None:
            wires.send(self._link, packet if isinstance(packet, list) else packet.encode(), gaps)

    def hear(self, frame: Frame) -> DataPacket | Advertisement | None:
        """Take a frame from the router, and return its packet unless that is a hello."""
        packet = decode(frame.beats)
        where = f"Link {self._link}, in cycle {frame.first},"
        assert packet.encode() == frame.beats, f"{where} sent spare bits that are not 0: {packet}."
        if isinstance(packet, Packet):
            assert packet.kind == Kind.HELLO, f"{where} sent {packet}."
            self._hear_hello(frame, packet)
            return None
        due, self._expected_number = self._expected_number, (packet.number + 1) % _NUMBERS
        assert due in (None, packet.number), f"{where} sent number {packet.number}, not {due}."
        if isinstance(packet, Advertisement):
            assert len(packet.entries) <= MAX_ENTRIES, f"{where} sent too many entries."
            self._hear_advertisement(frame, packet)
        return packet

    def _hear_hello(self, frame: Frame, hello: Packet) -> None:
        self.hellos.append((frame, hello))
        if not hello.guided:
            self.greet()
            # Only the first stamp is used, so that a stalled output cannot change the link's delay.
            if self._clock_offset is None:
                self._clock_offset = hello.delay - frame.first

    def _hear_advertisement(self, frame: Frame, advertisement: Advertisement) -> None:
        is_first = not self.advertisements
        self.advertisements.append((frame, advertisement))
        self.told |= {entry.address: entry for entry in advertisement.entries}
        self._routers_pace = PACE_CYCLES * advertisement.pace
        if advertisement.missing and not self.silent:
            self.advertise(self.said.values(), resending=1, missing=is_first, restarted=is_first)
