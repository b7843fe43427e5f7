"""A core on a board, as a user's Python sees it."""

import errno
import os
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from pathlib import Path

import serial

from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.host.protocol import DESCRIPTION_ADDRESS, Outcome
from neuroswitch.hdl.parameters import Parameters, checked_whole

from ..checks import checked_bits
from . import commands
from .commands import Command, PayloadError
from .description import LENGTH_BYTES, Description
from .script import DEFAULT_PATIENCE, Names, Payload, Script, as_payloads
from .session import BAUD_RANGE, DEFAULT_BAUD, DEFAULT_TIMEOUT, POLL_SECONDS, LinkError, Session

_MOST_ITEMS = 1 << 20
"""Of one `receive`, whose commands and answers are all in memory at once."""
_MOST_SECONDS = 86_400

_OPENING_FIXES = {
    errno.ENOENT: "Plug the board in and check --port, or start `neuroswitch board emulate`.",
    errno.EACCES: "Join the group that owns it, usually dialout, and log in again.",
    errno.EAGAIN: "Another program has it open; close that one.",
    errno.EBUSY: "Another program has it open; close that one.",
}


class MismatchError(NeuroswitchError):
    """The board holds another core than the one asked for."""


class StallError(NeuroswitchError):
    """A stream did not move in time. The steps before it were done, and none after it.

    `answers` is what those steps gave, and `offered` how many items they put on input streams. An
    item that was not taken stays on offer until the core takes it or is reset.
    """

    def __init__(self, message: str, answers: list[dict[str, int]], offered: int) -> None:
        super().__init__(message)
        self.answers, self.offered = answers, offered


class Link:
    """The core's clock runs only in `run`, `reset` and while a stream is waited for.

    So what the core does depends on the calls alone, and never on the speed of the host or on
    faults of the line. Each method is the `Script` step of the same name.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.patience = DEFAULT_PATIENCE
        """Cycles for which a stream is waited for."""
        length = self._read_description(0, LENGTH_BYTES)
        packed = self._read_description(LENGTH_BYTES, int.from_bytes(length, "little"))
        try:
            self.description = Description.decode(packed)
        except zlib.error:
            raise LinkError(
                "The board's description is corrupt. Load its bitstream again."
            ) from None
        self._names = Names(self.description.ports)

    def require(self, parameters: Parameters) -> None:
        """Raise MismatchError unless the board holds the core with these parameters."""
        if differences := self.description.differences(parameters):
            raise MismatchError(
                f"The board holds {self.description.core}, which is not what was asked for: "
                f"{'; '.join(differences)}. Load the bitstream that `build --design host` makes "
                "from the same options."
            )

    def script(self) -> Script:
        return Script(self._names, self.patience)

    def play(self, script: Script) -> list[dict[str, int]]:
        """Do a script's steps in as few frames as hold them, and return its answers in order."""
        data, completed = self.execute(script.commands)
        answers, start = [], 0
        for span in script.answers:
            if start + span.bytes > len(data):
                break
            answers.append(span.decode(data[start : start + span.bytes]))
            start += span.bytes
        if completed < len(script.commands):
            stream, is_input = script.waits[completed]
            offered = bisect_left(script.offers, completed)
            problem, fix = ("took", "receive its outputs") if is_input else ("gave", "send input")
            raise StallError(
                f"The stream {stream} {problem} nothing in {script.commands[completed].cycles:,} "
                f"cycles, after {offered} items offered and {len(answers)} answers. The core may "
                f"be waiting for you to {fix}; if it is only slow, raise the link's `patience`.",
                answers,
                offered,
            )
        return answers

    def execute(self, steps: Iterable[Command]) -> tuple[bytes, int]:
        """What the commands read, and how many were completed before any stall."""
        data, completed = bytearray(), 0
        for frame in commands.in_frames(steps, lambda: self.session.room):
            request = b"".join(command.request for command in frame)
            reply = self.session.execute(request, sum(command.cycles for command in frame))
            data += reply.data
            completed += reply.completed
            if reply.outcome == Outcome.STALLED:
                break
            if reply.outcome != Outcome.DONE:
                raise LinkError("The board found a request malformed. Load its bitstream again.")
        return bytes(data), completed

    def reset(self) -> None:
        script = self.script()
        script.reset()
        self.play(script)

    def set(self, **values: int) -> None:
        script = self.script()
        script.set(**values)
        self.play(script)

    def read(self, *names: str) -> dict[str, int]:
        script = self.script()
        script.read(*names)
        return self.play(script)[0]

    def run(self, cycles: int) -> None:
        script = self.script()
        script.run(cycles)
        self.play(script)

    def send(self, stream: str, items: Payload | Iterable[Payload]) -> None:
        """Send one item or many. If any of them is bad, none is sent."""
        script = self.script()
        for item in as_payloads(items):
            script.send(stream, item)
        self.play(script)

    def receive(self, stream: str, count: int = 1) -> list[dict[str, int]]:
        script = self.script()
        for _ in range(checked_bits("count", count, 0, _MOST_ITEMS, PayloadError)):
            script.receive(stream)
        return self.play(script)

    def ask(
        self, stream: str, items: Payload | Iterable[Payload], answers: str
    ) -> list[dict[str, int]]:
        """Send each item, and receive one from the stream `answers` after it."""
        script = self.script()
        for item in as_payloads(items):
            with script.together():
                script.send(stream, item)
                script.receive(answers)
        return self.play(script)

    def _read_description(self, start: int, count: int) -> bytes:
        return self.execute(commands.read(DESCRIPTION_ADDRESS + start, count))[0]


@contextmanager
def connect(
    port: str | Path,
    parameters: Parameters | None = None,
    *,
    baud: int = DEFAULT_BAUD,
    timeout: float = DEFAULT_TIMEOUT,
) -> Iterator[Link]:
    """The core behind a serial port, as it was left. With `parameters`, any other is refused.

    `timeout` is the seconds for which a board may stay silent.
    """
    baud = checked_whole("--baud", baud, *BAUD_RANGE)
    if not (isinstance(timeout, Real) and 0 < timeout <= _MOST_SECONDS):
        raise LinkError(f"--timeout is {timeout!r}; give seconds above 0, up to {_MOST_SECONDS:,}.")
    try:
        line = serial.Serial(
            str(port), baud, timeout=POLL_SECONDS, write_timeout=timeout + 10, exclusive=True
        )
    except (OSError, ValueError) as error:
        number = getattr(error, "errno", None) or 0
        fix = _OPENING_FIXES.get(number, "Check that --port is a serial port that runs at --baud.")
        cause = os.strerror(number) if number else error
        raise LinkError(f"Cannot open {port}: {cause}. {fix}") from None
    with line:
        # On Linux, this cuts an FTDI adapter's delay from 16 ms to 1. Other ports do without.
        with suppress(ValueError, NotImplementedError, AttributeError):
            line.set_low_latency_mode(True)
        link = Link(Session(line, timeout))
        if parameters is not None:
            link.require(parameters)
        yield link
