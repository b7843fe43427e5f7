"""The learning step ε = d / (n + d), from how far a reward is from the threshold."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import divide, fit, look_up, select_one
from ..pipeline import register, stage
from .formats import FRACTION_BITS, SURPRISE_BITS, SURPRISE_GAIN
from .parameters import SppParameters

_TABLE_PARTS = 8


class LearningStep(wiring.Component):
    """Turns the outputs of `Threshold` into `step`, `schedule.step` cycles later.

    The paper's rule has d = |R − T|, and divides. The adaptive rule has d = 4·|R − T| / 2^b, with
    2^b the next power of two above R and T, and keeps few enough bits of it for a table.
    """

    surplus: Signal
    deficit: Signal
    scale: Signal
    scale_bytes: Signal
    step: Signal

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        bits = parameters.formats.threshold_bits
        super().__init__(
            {
                "surplus": In(signed(bits + 1)),
                "deficit": In(signed(bits + 1)),
                "scale": In(bits),
                "scale_bytes": In(bits // 8),
                "step": Out(parameters.formats.step_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        distance = Mux(self.surplus[-1], self.deficit, self.surplus)[:-1]
        if self.parameters.adaptive:
            step = self._look_up(m, self._normalise(m, distance))
        else:
            step = self._divide(m, register(m, distance, "distance"))
        m.d.comb += self.step.eq(step)
        return m

    def _divide(self, m: Module, d: Value) -> Value:
        formats = self.parameters.formats
        ratio = stage(m, "ratio", d=d, divisor=d + (self.parameters.ports << FRACTION_BITS))
        dividend = ratio.d.shift_left(formats.step_fraction)
        return divide(m, dividend, ratio.divisor, formats.step_bits, "step")

    def _normalise(self, m: Module, distance: Value) -> Value:
        """The bits of `distance` from the top bit of `scale` down: first its byte, then its bit."""
        padded = distance.shift_left(SURPRISE_BITS)
        starts = range(0, len(self.scale), 8)
        scale_bytes = [self.scale[start : start + 8] for start in starts]
        top_byte = _highest(self.scale_bytes)
        coarse = stage(
            m,
            "coarse",
            scale=select_one(top_byte, scale_bytes),
            distance=select_one(top_byte, [padded[i + 1 : i + 8 + SURPRISE_BITS] for i in starts]),
        )
        windows = [coarse.distance[bit : bit + SURPRISE_BITS] for bit in range(8)]
        return register(m, select_one(_highest(coarse.scale), windows), "surprise")

    def _look_up(self, m: Module, surprise: Value) -> Value:
        """Two stages of logic, since a table in block RAM would be slower."""
        table, bits = [self._adaptive_step(i) for i in range(1 << SURPRISE_BITS)], len(self.step)
        size = len(table) // _TABLE_PARTS
        row, part = surprise[: size.bit_length() - 1], surprise[size.bit_length() - 1 :]
        candidates = Cat(
            fit(look_up(table[start : start + size], row), bits)
            for start in range(0, len(table), size)
        )
        table_out = stage(m, "table", candidates=candidates, part=part)
        return register(
            m, fit(table_out.candidates.word_select(table_out.part, bits), bits), "step"
        )

    def _adaptive_step(self, surprise: int) -> int:
        formats = self.parameters.formats
        d, n = SURPRISE_GAIN * surprise, self.parameters.ports << SURPRISE_BITS
        return min(((d << formats.step_fraction) + (n + d) // 2) // (n + d), formats.largest_step)


def _highest(bits: Value) -> Value:
    """Only the highest of the set bits."""
    return Cat(bits[i] & ~bits[i + 1 :].any() for i in range(len(bits)))
