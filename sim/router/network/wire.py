"""One direction of a link."""

import random
from collections import Counter, deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....fpga.trace import Column
from ....hdl.router.hop import packet as hop
from ....hdl.router.packet import ADDRESSES, HEADER, VERSION, Kind
from ..hop.packets import decode
from ..packets import unpack
from .beats import BEAT, pieces, word_of

_FIELDS = {name: (field.offset, (1 << field.width) - 1) for name, field in HEADER}
_DATA = Kind.DUMB
assert hop.Kind.DATA.value == _DATA.value and hop.DATA_HEADER["kind"] == HEADER["kind"]


class Crossing(NamedTuple):
    """A data packet of a watched flow, sent from one router to its neighbour."""

    cycle: int
    """When its last beat was sent."""
    sender: int
    receiver: int
    stream: int
    """This is 0 under source forwarding, which has no streams."""


class Tally(NamedTuple):
    """An amount of traffic."""

    packets: int
    beats: int


@dataclass(slots=True)
class _Flight:
    kind: int
    delay: int
    cause: str | None
    """Why it is lost, if it is."""


class Wire:
    """`up`, `delay` and `loss` may change between runs. No packet overtakes another.

    A packet that is unlucky, or that sets out or arrives while the link is down, is lost whole. One
    that is arriving when the link falls is cut short, which the router must notice and count.

    If `log` is a list, it gains each packet that is sent, with the cycle of its last beat.
    """

    def __init__(self, sender: int, receiver: int, delay: int, seed: str) -> None:
        self.ends, self.up, self.delay, self.loss = (sender, receiver), True, delay, 0.0
        self.log: list[tuple[int, Any]] | None = None
        self.watched: dict[tuple[int, int], list[Crossing]] = {}
        """The list that records each watched flow, by its source and destination."""
        self.sent: Counter[int] = Counter()
        self.sent_beats: Counter[int] = Counter()
        self.arrived: Counter[int] = Counter()
        self.cut: Counter[int] = Counter()
        """These four are by `Kind`. A packet has arrived once its first beat has."""
        self.started = self.returned = 0
        """Smart packets sent on their first link, and acknowledgments on their last."""
        self.data_lost: Counter[str] = Counter(link_down=0, link_loss=0)
        """The data packets that were lost whole, by cause."""
        self.missed_hello = False
        """Whether a hello was lost before any came, so that the far end may not know the sender."""
        self._random = random.Random(seed)
        self._pieces: deque[tuple[int, bytes, bool, _Flight]] = deque()
        self._sending: _Flight | None = None
        self._landing: _Flight | None = None
        self._so_far = b""
        self._free_at = 0

    @property
    def data(self) -> Tally:
        """The data that has been sent, heads included."""
        return Tally(self.sent[_DATA], self.sent_beats[_DATA])

    @property
    def control(self) -> Tally:
        """All else that has been sent, hellos included."""
        packets, beats = self.data
        return Tally(self.sent.total() - packets, self.sent_beats.total() - beats)

    @property
    def control_cut(self) -> int:
        """How many of the packets that were cut short were not data."""
        return self.cut.total() - self.cut[_DATA]

    @property
    def lookahead(self) -> int:
        """Nothing that is yet to be sent takes fewer cycles."""
        return min(self.delay, self._sending.delay) if self._sending else self.delay

    def send(self, start: int, column: Column) -> None:
        """Take what a router put out from cycle `start` on."""
        for row, beats, is_last in pieces(column):
            cycle, count = start + row, len(beats) // BEAT.itemsize
            flight = self._sending or self._launch(cycle, word_of(beats, 0))
            self._pieces.append((cycle + flight.delay, beats, is_last, flight))
            self._free_at = cycle + flight.delay + count
            self.sent_beats[flight.kind] += count
            self._sending, self._so_far = flight, self._so_far + beats
            if is_last:
                if self.log is not None or self.watched:
                    self._record(cycle + count - 1, flight.kind, self._so_far)
                self._sending, self._so_far = None, b""

    def receive(self, start: int, cycles: int, column: memoryview) -> None:
        """Fill in what comes out in so many cycles from `start`."""
        size = cycles * BEAT.itemsize
        column[:size] = bytes(size)
        if not self.up and self._landing and not self._landing.cause:
            self._cut(self._landing)
        while self._pieces and self._pieces[0][0] < start + cycles:
            cycle, beats, is_last, flight = self._pieces.popleft()
            if flight is not self._landing:
                self._land(flight)
            place = (cycle - start) * BEAT.itemsize
            beats, later = beats[: size - place], beats[size - place :]
            if later:
                self._pieces.appendleft((start + cycles, later, is_last, flight))
            self._landing = None if is_last and not later else flight
            if not flight.cause:
                column[place : place + len(beats)] = beats

    def _record(self, cycle: int, kind: int, beats: bytes) -> None:
        if self.log is not None:
            self.log.append((cycle, decode(np.frombuffer(beats, BEAT)["tdata"].tolist())))
        if kind != _DATA:
            return
        header, ends = word_of(beats, 0), unpack(ADDRESSES, word_of(beats, 1))
        if (crossings := self.watched.get((ends["source"], ends["destination"]))) is not None:
            has_stream = _field(header, "version") == hop.VERSION
            stream = unpack(hop.DATA_HEADER, header)["stream"] if has_stream else 0
            crossings.append(Crossing(cycle, *self.ends, stream))

    def _launch(self, cycle: int, header: int) -> _Flight:
        kind = _field(header, "kind")
        self.sent[kind] += 1
        if kind != _DATA and _field(header, "version") == VERSION:
            position = _field(header, "position")
            self.started += kind == Kind.SMART and position == 1
            self.returned += kind == Kind.ACK and position == _field(header, "hops") - 1
        unlucky = self.loss and self._random.random() < self.loss
        cause = "link_down" if not self.up else "link_loss" if unlucky else None
        return _Flight(kind, max(self.delay, self._free_at - cycle), cause)

    def _land(self, flight: _Flight) -> None:
        if not self.up:
            flight.cause = flight.cause or "link_down"
        if not flight.cause:
            self.arrived[flight.kind] += 1
        elif flight.kind == _DATA:
            self.data_lost[flight.cause] += 1
        elif flight.kind == Kind.HELLO and not self.arrived[Kind.HELLO]:
            self.missed_hello = True

    def _cut(self, flight: _Flight) -> None:
        flight.cause = "link_down"
        self.cut[flight.kind] += 1
        self.missed_hello |= flight.kind == Kind.HELLO and self.arrived[Kind.HELLO] == 1


def _field(header: int, name: str) -> int:
    offset, mask = _FIELDS[name]
    return header >> offset & mask
