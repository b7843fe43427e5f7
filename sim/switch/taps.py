"""Reading whole frames off the AXI4-Stream ports in a trace."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...fpga.trace import LIMB_BITS, Trace
from ...hdl.ports import StreamPorts
from ...hdl.switch.parameters import SwitchParameters
from ..streams import transfers

Records = NDArray[Any]
FRAME = np.dtype(
    [
        (name, np.int64)
        for name in ("source", "target", "high", "bad", "beats", "first", "last", "digest")
    ]
)
"""`first` and `last` are the cycles of those beats. `digest` covers every bit of every beat."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Contract:
    """What a switch promises. The defaults suit a lossless one whose every beat is a cell."""

    ports: int
    max_frame_beats: int = 1
    id_bits: int = 0
    """An output's tid has the input's number above these."""
    priority_bit: int | None = None
    """Of tuser, on a first beat."""
    may_refuse: bool = False
    counter_bits: int = 32
    drops_bad: bool = False
    """Whether bit 0 of tuser on a last beat marks a frame as one to drop."""

    @classmethod
    def of(cls, switch: SwitchParameters) -> Self:
        return cls(
            switch.ports,
            switch.max_frame_beats,
            switch.id_bits,
            switch.user_bits - 1 if switch.classes > 1 else None,
            switch.drops,
            switch.counter_bits,
            switch.drop_bad_frames,
        )


class Tap:
    """Watches one port through successive traces. Without a tlast, every beat is a frame."""

    def __init__(self, stream: StreamPorts, port: int, contract: Contract) -> None:
        self.stream, self._port, self._contract = stream, port, contract
        self._unfinished = np.zeros((7, 0), np.int64)

    @property
    def open_beats(self) -> int:
        """Of a frame that has begun and not ended."""
        return self._unfinished.shape[1]

    def frames(self, trace: Trace, start: int) -> Records:
        """The frames that end in `trace`, whose first row is the cycle `start`."""
        beats = np.hstack([self._unfinished, self._beats(trace, start)])
        ends = np.flatnonzero(beats[1]) + 1
        edges = np.append(0, ends)
        self._unfinished = beats[:, edges[-1] :].copy()
        cycle, _, source, target, high, bad, content = beats[:, : edges[-1]]
        firsts, lengths = edges[:-1], np.diff(edges)
        first_of = np.repeat(firsts, lengths)
        if not self.stream.is_input:
            self._require(source == source[first_of], cycle, "interleaved two inputs' frames")
            self._require(target == self._port, cycle, "gave a tdest that is not its own")
        placed = _mixed(content.view(np.uint64), np.arange(len(cycle)) - first_of)
        digests = np.add.reduceat(_mixed(placed, 0), firsts).view(np.int64)
        columns = [source[firsts], target[firsts], high[firsts], bad[ends - 1], lengths]
        return np.rec.fromarrays([*columns, cycle[firsts], cycle[ends - 1], digests], FRAME).view(
            FRAME, np.ndarray
        )

    def _beats(self, trace: Trace, start: int) -> NDArray[np.int64]:
        rows, contract = transfers(trace, self.stream), self._contract

        def limbs(field: str, absent: int = 0) -> NDArray[np.int64]:
            column = trace.get(f"{self.stream.name}_{field}")
            if column is None:
                return np.full((1, len(rows)), absent)
            return column.take(rows, axis=0).T.astype(np.int64)

        (last,), (tid,), (target,) = limbs("tlast", 1), limbs("tid"), limbs("tdest", self._port)
        source = np.full(len(rows), self._port) if self.stream.is_input else tid >> contract.id_bits
        user, high = limbs("tuser"), np.zeros_like(last)
        if contract.priority_bit is not None:
            limb, bit = divmod(contract.priority_bit, LIMB_BITS)
            high = user[limb] >> bit & 1
        content = (tid & (1 << contract.id_bits) - 1).view(np.uint64)
        for word in (*limbs("tdata"), *limbs("tkeep"), *user):
            content = _mixed(content, word)
        bad = user[0] & contract.drops_bad
        return np.stack([rows + start, last, source, target, high, bad, content.view(np.int64)])

    def _require(self, holds: NDArray[np.bool_], cycle: NDArray[np.int64], fault: str) -> None:
        assert holds.all(), f"Output {self._port} {fault}, in cycle {cycle[holds.argmin()]}."


def _mixed(digest: NDArray[np.uint64], word: Any) -> NDArray[np.uint64]:
    """One-to-one in each argument, so a change to any one word always shows."""
    spread = digest * _MIXER
    return (spread ^ spread >> np.uint64(29)) + np.asarray(word, np.int64).view(np.uint64)
