"""Playing a trace into a core on a board, a cycle at a time, and comparing every output."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neuroswitch.hdl.host.port_map import RESET, PortMap, driven

from ..trace import Trace, unpack_bits
from . import commands
from .commands import Command
from .link import Link

_ROWS_AT_A_TIME = 256

Rows = NDArray[np.uint8]
"""An address space over time: a row of bytes for each cycle."""


@dataclass(frozen=True)
class Difference:
    cycle: int
    port: str
    expected: int
    seen: int


@dataclass(frozen=True)
class Comparison:
    cycles: int
    """Those played. The comparison stops soon after the first difference."""
    bits: int
    """Output bits compared."""
    difference: Difference | None


def replay(link: Link, trace: Trace, progress: Callable[[int], None] | None = None) -> Comparison:
    """Compare the outputs on each cycle after the trace's first reset, and leave the core reset.

    A stream's payload counts only while it is valid, as it may be left over from earlier runs.
    `progress` is told how many cycles are done.
    """
    ports = link.description.ports
    first_reset, total = int(trace[RESET][:, 0].argmax()), len(trace[RESET])
    played, bits, difference = 0, 0, None
    while played < total and difference is None:
        part = {name: column[played : played + _ROWS_AT_A_TIME] for name, column in trace.items()}
        expected = _space(ports, part, inputs=False)
        defined = np.arange(played, played + len(expected)) > first_reset
        care = _space(ports, _cares(ports, part), inputs=False) * defined[:, None]
        data, _ = link.execute(_commands(ports, _space(ports, part, inputs=True)))
        seen = np.frombuffer(data, np.uint8).reshape(expected.shape)
        if (wrong := (seen ^ expected) & care).any():
            row = int(wrong.any(axis=1).argmax())
            difference = _difference(ports, played + row, wrong[row], expected[row], seen[row])
        played, bits = played + len(expected), bits + int(np.bitwise_count(care).sum())
        if progress:
            progress(played)
    link.execute(commands.write(0, bytes(ports.space_bytes(inputs=True))))
    link.reset()
    return Comparison(played, bits, difference)


def _commands(ports: PortMap, inputs: Rows) -> Iterator[Command]:
    """For each cycle: write the inputs that differ, read the outputs, and step."""
    stale = np.ones(inputs.shape, bool)
    stale[1:] = inputs[1:] != inputs[:-1]
    for stream in ports.streams:
        # The link lowers a handshake by itself after a transfer.
        byte, bit = divmod(ports.offsets[driven(stream)], 8)
        stale[1:, byte] |= (inputs[:-1, byte] >> bit & 1).astype(bool)
    finish = [*commands.read(0, ports.space_bytes(inputs=False)), *commands.run(1)]
    for row, changed in zip(inputs, stale, strict=True):
        if len(addresses := np.flatnonzero(changed)):
            start, end = int(addresses[0]), int(addresses[-1]) + 1
            yield from commands.write(start, row[start:end].tobytes())
        yield from finish


def _cares(ports: PortMap, trace: Trace) -> Trace:
    """All ones wherever a port's value matters."""
    cares = {name: np.full_like(column, 0xFFFFFFFF) for name, column in trace.items()}
    for stream in ports.streams:
        for name in stream.payload:
            cares[name] *= trace[stream.valid]
    return cares


def _space(ports: PortMap, trace: Trace, *, inputs: bool) -> Rows:
    bits = np.zeros((len(trace[RESET]), 8 * ports.space_bytes(inputs=inputs)), np.uint8)
    for name, is_input, width, _ in ports.wires:
        if is_input == inputs:
            start = ports.offsets[name]
            bits[:, start : start + width] = unpack_bits(trace[name], width)
    return np.packbits(bits, axis=1, bitorder="little")


def _difference(ports: PortMap, cycle: int, *rows: Rows) -> Difference:
    """The first port that is wrong, from the rows of wrong bits, expected outputs and seen ones."""
    numbers = [int.from_bytes(row.tobytes(), "little") for row in rows]
    for name, is_input, width, _ in ports.wires:
        wrong, expected, seen = (n >> ports.offsets[name] & (1 << width) - 1 for n in numbers)
        if wrong and not is_input:
            return Difference(cycle, name, expected, seen)
    raise AssertionError("No port differs.")
