"""The self-test: replay a stored trace into a core, and compare what comes out."""

from collections import defaultdict
from collections.abc import Sequence

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from neuroswitch.hdl.pipeline import register

from .trace_rom import RomPlan, Source

_FAN_IN = 4
"""Inputs of one LUT."""


class SelfTest(wiring.Component):
    """Replays the trace once after reset, then holds the core in reset and keeps its verdict.

    `core_inputs` and `core_outputs` are the core's flat ports, side by side in their order.
    `passed` rises when every row has matched. `failed` rises at the first that does not.
    """

    core_rst: Signal
    core_inputs: Signal
    core_outputs: Signal
    passed: Signal
    failed: Signal

    def __init__(self, plan: RomPlan, rom_registers: int) -> None:
        self._plan, self._rom_registers = plan, rom_registers
        super().__init__(
            {
                "core_rst": Out(1, init=1),
                "core_inputs": Out(len(plan.rom.inputs)),
                "core_outputs": In(len(plan.rom.checks)),
                "passed": Out(1),
                "failed": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        rom = self._plan.rom

        row, started, finished = Signal(range(rom.rows)), Signal(), Signal()
        m.d.sync += started.eq(1)
        with m.If(row == rom.rows - 1):
            m.d.sync += finished.eq(1)
        with m.Elif(started):
            m.d.sync += row.eq(row + 1)

        word = self._read(m, register(m, row, "address"))
        for stage in range(self._rom_registers):
            word = register(m, word, f"word{stage}")
        latency = 2 + self._rom_registers
        playing = _delay(m, started & ~finished, latency)

        m.d.sync += self.core_rst.eq(rom.next_rst.read(word) | ~playing)
        m.d.comb += self.core_inputs.eq(Cat(source.read(word) for source in rom.inputs))

        wrong, stages = register(m, Cat(self._differences(word)), "wrong1"), 1
        while len(wrong) > 1:
            stages += 1
            wrong = register(m, Cat(_any_of_each(wrong, _FAN_IN)), f"wrong{stages}")

        with m.If(wrong & _delay(m, playing, stages)):
            m.d.sync += self.failed.eq(1)
        m.d.sync += self.passed.eq(_delay(m, finished, latency + stages) & ~self.failed)
        return m

    def _read(self, m: Module, address: Value) -> Value:
        """The ROM's word at `address`, a cycle later."""
        rom, split = self._plan.rom, self._plan.bits_in_bram
        parts = []
        for style, start, stop in [("block", 0, split), ("logic", split, rom.width)]:
            if start < stop:
                m.submodules[f"{style}_rom"] = store = memory.Memory(
                    shape=stop - start,
                    depth=rom.rows,
                    init=rom.words(start, stop),
                    attrs={"rom_style": style},
                )
                port = store.read_port()
                m.d.comb += port.addr.eq(address)
                parts.append(port.data)
        return Cat(parts)

    def _differences(self, word: Value) -> list[Value]:
        """Bits that are 1 if an output is wrong, each one LUT away from the core."""
        differences = []
        # Outputs that never change, such as the top of a counter, share a LUT.
        steady: dict[Source, list[Value]] = defaultdict(list)
        for bit, (expected, care) in enumerate(self._plan.rom.checks):
            difference = self.core_outputs[bit] ^ expected.read(word)
            if expected.stored:
                differences.append(difference & care.read(word))
            else:
                steady[care].append(difference)
        for care, bits in steady.items():
            differences += [group & care.read(word) for group in _any_of_each(bits, _FAN_IN - 1)]
        return differences


def _any_of_each(bits: Value | Sequence[Value], size: int) -> list[Value]:
    return [Cat(bits[start : start + size]).any() for start in range(0, len(bits), size)]


def _delay(m: Module, flag: Value, cycles: int) -> Value:
    line = Signal(cycles)
    m.d.sync += line.eq(Cat(flag, line))
    return line[-1]
