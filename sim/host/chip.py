"""A compiled host design, with the adapter's UART on its pins."""

import numpy as np

from neuroswitch.hdl.host.uart import BITS_PER_BYTE

from ..compiled import CompiledRtl

_BATCH_BYTES = 24
"""A batch of cycles lasts as long as this many bytes. An idle end of one is wasted."""
_QUIET_CYCLES = 16
"""More than lie between a request's last bit and `busy`."""


class SerialChip:
    """Turns bytes into levels on `rx`, and levels on `tx` into bytes, in the design's own time."""

    def __init__(self, rtl: CompiledRtl, cycles_per_bit: int) -> None:
        self._bit = cycles_per_bit
        self._rows = _BATCH_BYTES * BITS_PER_BYTE * cycles_per_bit
        self._stimulus, self._trace, self._run = rtl.bind(
            {"rst": np.zeros((self._rows, 1), np.uint32)}
        )
        bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
        framed = np.pad(bits, [(0, 0), (1, 1)], constant_values=(0, 1))
        self._waves = np.repeat(framed, cycles_per_bit, axis=1)
        self._to_send, self._levels = bytearray(), b""
        self.cycles = 0
        self.idle = True
        """Whether nothing more will happen until a byte is written."""

    @property
    def backlog(self) -> int:
        """Bytes written and not yet on the line."""
        return len(self._to_send)

    def write(self, data: bytes) -> None:
        self._to_send += data
        self.idle = self.idle and not data

    def advance(self) -> bytes:
        """Run a batch of cycles, and return the bytes that the design sent."""
        wave = self._waves[list(self._to_send[:_BATCH_BYTES])].ravel()
        del self._to_send[:_BATCH_BYTES]
        rx = self._stimulus["rx"][:, 0]
        rx[: len(wave)], rx[len(wave) :] = wave, 1
        self._run(self._rows)
        self.cycles += self._rows
        received = self._decode(self._trace["tx"][:, 0].astype(np.uint8).tobytes())
        busy = self._trace["busy"][-_QUIET_CYCLES:].any() or len(wave) > self._rows - _QUIET_CYCLES
        self.idle = not (busy or self._to_send or self._levels)
        return received

    def _decode(self, levels: bytes) -> bytes:
        """Sample the middle of each bit. A byte that has only begun is kept for the next batch."""
        levels, bit = self._levels + levels, self._bit
        received, start = bytearray(), levels.find(0)
        while 0 <= start < len(levels) - BITS_PER_BYTE * bit:
            stop = start + (BITS_PER_BYTE - 1) * bit + bit // 2
            if levels[stop]:
                samples = levels[start + bit + bit // 2 : stop : bit]
                received.append(sum(level << place for place, level in enumerate(samples)))
            start = levels.find(0, stop)
        self._levels = levels[start:] if start >= 0 else b""
        return bytes(received)
