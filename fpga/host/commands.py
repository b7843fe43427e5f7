"""From ports and streams by name to the link's commands, and from their answers back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.host import protocol
from neuroswitch.hdl.host.port_map import PortMap, byte_count
from neuroswitch.hdl.host.protocol import ADDRESSES, COMMAND, Operation

from ..checks import checked_bits

_MOST_BYTES = min(protocol.MOST_COUNT, protocol.MOST_BODY_BYTES // 2 - protocol.size(COMMAND))
"""For one command, so that two of the longest fill a frame."""


class PayloadError(NeuroswitchError, ValueError):
    """A name or a value does not suit the core's ports."""


class Command(NamedTuple):
    request: bytes
    answer_bytes: int = 0
    cycles: int = 0
    """The most for which it runs the core."""
    joined: bool = False
    """It shares a frame with the one before, so that a host that stops has done both or none."""


def _command(operation: Operation, address: int, count: int) -> bytes:
    return protocol.pack(COMMAND, operation=operation, address=address, count=count)


def write(address: int, data: bytes) -> Iterator[Command]:
    for start in range(0, len(data), _MOST_BYTES):
        part = data[start : start + _MOST_BYTES]
        yield Command(_command(Operation.WRITE, address + start, len(part)) + part)


def read(address: int, count: int) -> Iterator[Command]:
    for start in range(0, count, _MOST_BYTES):
        part = min(count - start, _MOST_BYTES)
        yield Command(_command(Operation.READ, address + start, part), answer_bytes=part)


def run(cycles: int) -> Iterator[Command]:
    for start in range(0, cycles, protocol.MOST_CYCLES):
        part = min(cycles - start, protocol.MOST_CYCLES)
        count, address = divmod(part - 1, ADDRESSES)
        yield Command(_command(Operation.RUN, address, count), cycles=part)


def move(stream: int, patience: int) -> Command:
    count = (patience - 1) // ADDRESSES
    return Command(_command(Operation.MOVE, stream, count), cycles=(count + 1) * ADDRESSES)


def in_frames(commands: Iterable[Command], room: Callable[[], int]) -> Iterator[list[Command]]:
    """As many at a time as there is room for in a request and in its reply, and at least one."""
    frame: list[Command] = []
    asked = answered = 0
    for group, asks, answers in _joined(commands):
        if frame and max(asked + asks, answered + answers) > room():
            yield frame
            frame, asked, answered = [], 0, 0
        frame += group
        asked, answered = asked + asks, answered + answers
    if frame:
        yield frame


def _joined(commands: Iterable[Command]) -> Iterator[tuple[list[Command], int, int]]:
    """Runs of joined commands that a frame can hold, with their bytes of request and of reply."""
    group: list[Command] = []
    asks = answers = 0
    for command in commands:
        most = max(asks + len(command.request), answers + command.answer_bytes)
        if group and not (command.joined and most <= protocol.MOST_BODY_BYTES):
            yield group, asks, answers
            group, asks, answers = [], 0, 0
        group.append(command)
        asks, answers = asks + len(command.request), answers + command.answer_bytes
    if group:
        yield group, asks, answers


class Span:
    """Some ports that lie together in one address space, by the names that a user calls them."""

    def __init__(self, ports: PortMap, names: Mapping[str, str]) -> None:
        wires = {label: ports.by_name[name] for label, name in names.items()}
        starts = [ports.offsets[wire.name] for wire in wires.values()]
        ends = [ports.offsets[wire.name] + wire.width for wire in wires.values()]
        self.address = min(starts, default=0) // 8
        self.bytes = byte_count(max(ends, default=0)) - self.address
        self._fields = {
            label: (wire, start - 8 * self.address)
            for (label, wire), start in zip(wires.items(), starts, strict=True)
        }

    def encode(self, values: Mapping[str, int]) -> bytes:
        """Ports that are left out are 0."""
        number = 0
        for label, given in values.items():
            wire, shift = self._fields[label]
            low = -(1 << wire.width - 1) if wire.signed else 0
            value = checked_bits(wire.name, given, low, low + (1 << wire.width) - 1, PayloadError)
            number |= (value & (1 << wire.width) - 1) << shift
        return number.to_bytes(self.bytes, "little")

    def decode(self, raw: bytes) -> dict[str, int]:
        number, values = int.from_bytes(raw, "little"), {}
        for label, (wire, shift) in self._fields.items():
            value = number >> shift & (1 << wire.width) - 1
            values[label] = value - (wire.signed * value >> wire.width - 1 << wire.width)
        return values


def require_known(what: str, names: Iterable[object], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            choices = f"give one of: {', '.join(known)}" if known else "the core has none"
            raise PayloadError(f"There is no {what} {name!r}; {choices}.")
