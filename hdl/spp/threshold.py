"""The threshold T: each entry's moving average of its rewards."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import delay, delay_flag, register, stage
from .formats import FIRST_THRESHOLD_SHIFT, PAPER_FIRST_THRESHOLD
from .parameters import SppParameters
from .table import EntryRam


class Threshold(wiring.Component):
    """Compares a reward R with its entry's T, then moves T toward R.

    `schedule.threshold` cycles after a lesson, `surplus` is R − T, `deficit` is T − R, and
    `scale` is R | T, which has the top bit of the larger; `scale_bytes` marks those that are not 0.
    `updated`, the new T, follows a cycle later. While `inert`, both differences are 0, and a fresh
    entry's T is `given`.
    """

    valid: Signal
    lesson: data.View
    surplus: Signal
    deficit: Signal
    scale: Signal
    scale_bytes: Signal
    updated: Signal
    inert: Signal
    given: Signal

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        bits = parameters.formats.threshold_bits
        super().__init__(
            {
                "valid": In(1),
                "lesson": In(parameters.formats.lesson),
                "surplus": Out(signed(bits + 1)),
                "deficit": Out(signed(bits + 1)),
                "scale": Out(bits),
                "scale_bytes": Out(bits // 8),
                "updated": Out(bits),
            }
            | ({"inert": In(1), "given": In(bits)} if parameters.registers else {})
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, schedule = self.parameters.formats, self.parameters.schedule
        bits = formats.threshold_bits
        written = schedule.threshold + 1
        m.submodules.ram = ram = EntryRam(bits, formats.slot_bits, schedule.read, written)

        reward = self.lesson.value.shift_left(formats.guard_bits)
        if self.parameters.adaptive:
            just_below = reward - reward.shift_right(FIRST_THRESHOLD_SHIFT)
            first = just_below[:bits]
        else:
            first = Const(PAPER_FIRST_THRESHOLD)
        if self.parameters.registers:
            first = Mux(self.inert, self.given, first)
        if not isinstance(first, Const):
            first = delay(m, first, schedule.read, "first")
        m.d.comb += [
            ram.address.eq(self.lesson.slot),
            ram.fresh.eq(self.lesson.fresh),
            ram.first_word.eq(first),
        ]

        reward, threshold = delay(m, reward, schedule.read, "reward"), ram.word
        scale = reward | threshold
        compared = stage(
            m,
            "compared",
            surplus=reward - threshold,
            deficit=threshold - reward,
            scale=scale,
            scale_bytes=Cat(scale.word_select(byte, 8).any() for byte in range(bits // 8)),
            threshold=threshold,
        )
        if self.parameters.registers:
            with m.If(self.inert):
                m.d.sync += [compared.surplus.eq(0), compared.deficit.eq(0)]
        moved = compared.threshold + compared.surplus.shift_right(formats.threshold_shift)
        m.d.comb += [
            self.surplus.eq(compared.surplus),
            self.deficit.eq(compared.deficit),
            self.scale.eq(compared.scale),
            self.scale_bytes.eq(compared.scale_bytes),
            self.updated.eq(register(m, moved[:bits], "moved")),
            ram.new_word.eq(self.updated),
            ram.write.eq(delay_flag(m, self.valid, written, "valid")),
        ]
        return m
