"""Frames for a switch's inputs, and pauses for its outputs."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ...fpga.trace import LIMB_BITS, Column, Trace, limb_count
from ...hdl.switch.parameters import PAGE_BEATS, SwitchParameters
from ..kernels import Integers
from ..stimulus import Pinout, blank_column
from ..streams import sender_ports


class Frames(NamedTuple):
    """Some frames of one input."""

    beats: Integers
    target: Integers
    high: Integers
    gap: Integers
    """Idle cycles before the frame."""

    @classmethod
    def of(
        cls,
        beats: ArrayLike,
        target: ArrayLike,
        high: ArrayLike = 0,
        gap: ArrayLike = 0,
        times: int = 1,
    ) -> Self:
        """A single number stands for every frame. The whole list is repeated `times` times."""
        columns = np.broadcast_arrays(beats, target, high, gap)
        return cls(*(np.tile(column, times).astype(np.int64) for column in columns))


def awkward_frames(switch: SwitchParameters, rng: np.random.Generator, beats: int) -> Frames:
    """About so many beats of frames: short, long, at and over the limit, and a few misaddressed."""
    limit, count = switch.max_frame_beats, beats + 1
    kinds = [
        rng.integers(1, 3, count),
        rng.integers(1, min(limit, 2 * PAGE_BEATS + 1) + 1, count),
        rng.integers(1, limit + 1, count),
        limit + rng.integers(-1, 3, count),
        limit + rng.integers(1, limit, count),
    ]
    # Each kind gets its share of the beats, and those shares change from call to call.
    weights = rng.dirichlet([2, 4, 2, 1, 0.3]) / [kind.mean() for kind in kinds]
    lengths = np.choose(rng.choice(len(kinds), count, p=weights / weights.sum()), kinds)
    lengths = lengths[: max(1, int(np.searchsorted(lengths.cumsum(), beats)))]
    count = len(lengths)
    targets = rng.choice(switch.ports, count, p=rng.dirichlet(np.full(switch.ports, 2)))
    anywhere = rng.integers(0, 1 << switch.dest_bits, count)
    targets = np.where(rng.random(count) < 0.1, anywhere, targets)
    return Frames.of(lengths, targets, rng.random(count) < rng.random())


def random_pauses(rng: np.random.Generator, cycles: int, share: float) -> Integers:
    """1 in about `share` of the cycles: singly, in short runs, and in runs that fill FIFOs."""
    lengths = rng.geometric(rng.choice([1, 1 / 4, 1 / 40], cycles // 4 + 1, p=[0.6, 0.3, 0.1]))
    paused = np.repeat(rng.random(len(lengths)) < share, lengths)
    return np.resize(paused, cycles).astype(np.int64)


class Senders:
    """The rows that each input has yet to play. They carry over from one run to the next.

    All but tlast, and a first beat's tdest and priority, is random, in idle cycles too.
    """

    def __init__(self, pinout: Pinout, priority_bit: int | None, rng: np.random.Generator) -> None:
        self._widths, self._priority_bit, self._rng = pinout.inputs, priority_bit, rng
        self._streams = pinout.input_streams
        self._rows = {
            name: blank_column(0, self._widths[name])
            for stream in self._streams
            for name in sender_ports(stream)
        }

    def queued(self, port: int) -> int:
        return len(self._rows[self._streams[port].valid])

    @property
    def idle(self) -> bool:
        return not any(map(len, self._rows.values()))

    def add(self, port: int, frames: Frames, pauses: ArrayLike = 0) -> None:
        """Queue frames at an input. `pauses` are further idle cycles before each beat."""
        stream, ends = self._streams[port], frames.beats.cumsum()
        firsts = ends - frames.beats
        steps = np.ones(ends[-1], np.int64) + pauses
        steps[firsts] += frames.gap
        at = steps.cumsum() - 1
        rows = {name: self._noise(at[-1] + 1, self._widths[name]) for name in sender_ports(stream)}
        rows[stream.valid][:] = 0
        rows[stream.valid][at] = 1
        rows[f"{stream.name}_tdest"][at[firsts], 0] = frames.target
        if (last := rows.get(f"{stream.name}_tlast")) is not None:
            last[at] = 0
            last[at[ends - 1]] = 1
        if self._priority_bit is not None:
            limb, bit = divmod(self._priority_bit, LIMB_BITS)
            user = rows[f"{stream.name}_tuser"][:, limb]
            user[at[firsts]] = user[at[firsts]] & ~np.uint32(1 << bit) | frames.high << bit
        self._append(rows)

    def rest(self, port: int, cycles: int) -> None:
        """Queue idle cycles at an input."""
        names = sender_ports(self._streams[port])
        self._append({name: blank_column(cycles, self._widths[name]) for name in names})

    def stimulus(self, cycles: int) -> Trace:
        """The next rows of every input stream. Give the trace that results to `advance`."""
        return {
            name: np.pad(rows[:cycles], [(0, max(0, cycles - len(rows))), (0, 0)])
            for name, rows in self._rows.items()
        }

    def advance(self, trace: Trace) -> None:
        for stream in self._streams:
            held = np.count_nonzero(trace[stream.valid] & ~trace[stream.ready] & ~trace["rst"])
            for name in sender_ports(stream):
                self._rows[name] = self._rows[name][len(trace["rst"]) - held :]

    def _append(self, rows: Trace) -> None:
        for name, column in rows.items():
            self._rows[name] = np.concatenate([self._rows[name], column])

    def _noise(self, rows: int, width: int) -> Column:
        column = self._rng.integers(0, 1 << LIMB_BITS, (rows, limb_count(width)), np.uint32)
        column[:, -1] >>= -width % LIMB_BITS
        return column
