"""Steps for a core on a board, checked and gathered so that many share one frame."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from neuroswitch.hdl.host import protocol
from neuroswitch.hdl.host.port_map import RESET, PortMap, driven
from neuroswitch.hdl.ports import StreamPorts

from ..checks import checked_bits
from . import commands
from .commands import Command, PayloadError, Span, require_known

DEFAULT_PATIENCE = 1 << 18
"""Cycles for which the core may run before a stream counts as stalled."""

Payload = Mapping[str, int]
"""By field, such as `key` for the port `lookup_key`. A field that is left out is 0."""

_RESET_CYCLES = 2
_MOST_RUN = 1 << 36
_VALID = " valid"
"""No field has this name."""


def field_ports(stream: StreamPorts) -> dict[str, str]:
    """The flat port of each field of a stream's payload."""
    return {name.removeprefix(stream.name).lstrip("_"): name for name in stream.payload}


class _Stream(NamedTuple):
    number: int
    fields: list[str]
    span: Span


class Names:
    """A core's streams and plain ports, ready to be looked up."""

    def __init__(self, ports: PortMap) -> None:
        self.ports = ports
        self.stream, self.plain = cache(self._stream), cache(self._plain)

    def _stream(self, name: str, is_input: bool) -> _Stream:
        streams = {s.name: s for s in self.ports.streams if s.is_input == is_input}
        require_known("input stream" if is_input else "output stream", [name], list(streams))
        stream = streams[name]
        fields = field_ports(stream)
        span = Span(self.ports, fields | {_VALID: stream.valid} if is_input else fields)
        return _Stream(self.ports.streams.index(stream), list(fields), span)

    def _plain(self, names: tuple[str, ...], is_input: bool) -> Span:
        known = [wire.name for wire in self.ports.plain if wire.is_input == is_input]
        require_known("plain input" if is_input else "plain output", names, known)
        return Span(self.ports, {name: name for name in names or known})


class Script:
    """From `Link.script`. Nothing reaches the board until `Link.play`, which may be repeated."""

    def __init__(self, names: Names, patience: int) -> None:
        self._names = names
        self._patience = checked_bits("patience", patience, 1, protocol.MOST_CYCLES, PayloadError)
        self._free: set[str] = set()
        """Input streams that are known to have nothing on offer."""
        self.commands: list[Command] = []
        self.answers: list[Span] = []
        self.waits: dict[int, tuple[str, bool]] = {}
        """For each command that may stall: its stream, and whether that is an input."""
        self.offers: list[int] = []
        """The commands that put an item on offer."""

    @contextmanager
    def together(self) -> Iterator[None]:
        """The steps within share a frame if they fit one, so that no interrupt can part them."""
        second = len(self.commands) + 1
        yield
        self.commands[second:] = [step._replace(joined=True) for step in self.commands[second:]]

    def reset(self) -> None:
        """Reset the core, and withdraw whatever is on offer. Plain inputs keep their values."""
        ports = self._names.ports
        for stream in ports.streams:
            self.commands += commands.write(ports.offsets[driven(stream)] // 8, bytes(1))
        reset = Span(ports, {RESET: RESET})
        with self.together():
            self.commands += commands.write(reset.address, reset.encode({RESET: 1}))
            self.commands += commands.run(_RESET_CYCLES)
            self.commands += commands.write(reset.address, reset.encode({RESET: 0}))

    def set(self, **values: int) -> None:
        """Give plain inputs new values, which they keep."""
        for name, value in values.items():
            span = self._names.plain((name,), True)
            self.commands += commands.write(span.address, span.encode({name: value}))

    def read(self, *names: str) -> None:
        """Answer with these plain outputs, or with all, as they are in one cycle."""
        self._answer(self._names.plain(names, False))

    def run(self, cycles: int) -> None:
        """Run the core for exactly so many cycles."""
        self.commands += commands.run(checked_bits("cycles", cycles, 0, _MOST_RUN, PayloadError))

    def offer(self, stream: str, payload: Payload) -> None:
        """Put an item on an input stream, for the core to take whenever it next runs."""
        _, fields, span = self._names.stream(stream, True)
        if not isinstance(payload, Mapping):
            raise PayloadError(
                f"An item of {stream} is {payload!r}; give a dict of its fields: "
                f"{', '.join(fields)}."
            )
        require_known(f"field of {stream}", payload, fields)
        raw = span.encode({**payload, _VALID: 1})
        if stream not in self._free:
            self._move(stream, True)
        self.commands += commands.write(span.address, raw)
        self.offers.append(len(self.commands) - 1)
        self._free.discard(stream)

    def send(self, stream: str, payload: Payload) -> None:
        """Offer an item, and run the core until it is taken."""
        self.offer(stream, payload)
        self._move(stream, True)
        self._free.add(stream)

    def receive(self, stream: str) -> None:
        """Run the core until an output stream has an item, and answer with that."""
        span = self._names.stream(stream, False).span
        self._move(stream, False)
        self._answer(span)

    def _move(self, stream: str, is_input: bool) -> None:
        number = self._names.stream(stream, is_input).number
        self.waits[len(self.commands)] = (stream, is_input)
        self.commands.append(commands.move(number, self._patience))

    def _answer(self, span: Span) -> None:
        self.commands += commands.read(span.address, span.bytes)
        self.answers.append(span)


def as_payloads(items: Payload | Iterable[Payload]) -> Iterable[Payload]:
    """One item, or many."""
    return items if isinstance(items, Iterable) and not isinstance(items, Mapping) else [items]
