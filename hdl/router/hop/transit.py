"""The way from a link's input to the switch, on which a packet waits for its verdict."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...pipeline import delay, delay_flag, latch, register
from ...ram import SmallRam
from ...streams import Stream, stream_of
from ..packet import WORD_BITS
from ..parameters import RouterParameters
from .packet import DATA_HEADER, HEAD_BEATS

_LONGEST_CHAIN = 32
"""Synthesis builds a ring buffer this short from LUTs, which are scarcer than flip-flops."""


class Transit(wiring.Component):
    """Delays each data packet by the longest time that its lookup can take, and then applies it.

    `passed`, `first`, `bad` and `beat` come from a `LinkInput`, and `answered` pulses with each
    packet's `verdict`, in order. A packet that is not dropped leaves on `packets`, which must never
    stall, with its hops and detours counted and its number blank. That takes the schedule's
    `link_delay` and one cycle more. A fixed delay needs much less logic than a FIFO would.
    """

    passed: Signal
    first: Signal
    bad: Signal
    beat: Any
    answered: Signal
    verdict: Any
    packets: Stream

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "passed": In(1),
                "first": In(1),
                "bad": In(1),
                "beat": In(parameters.link_layout),
                "answered": In(1),
                "verdict": In(parameters.formats.verdict),
                "packets": Out(stream_of(parameters.switch.input_layout)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, cycles = self.parameters, self.parameters.schedule.link_delay
        # The flags stay out of any ring buffer, so that a beat of 64 bits fills two block RAMs.
        lanes = Cat(self.beat.tdata, self.beat.tkeep)
        lanes = delay(m, lanes, cycles, "lanes", longest_chain=_LONGEST_CHAIN)
        passed, last, bad = delay_flag(m, Cat(self.passed, self.beat.tlast, self.bad), cycles, "is")
        comes_first = delay_flag(m, self.first, cycles - 1, "comes_first")
        first = delay_flag(m, comes_first, 1, "first")

        bits = ceil_log2(cycles // (HEAD_BEATS + 1) + 2)
        verdicts = SmallRam(m, self.verdict.shape().size, 1 << bits, "verdicts")
        written, read = Signal(bits), Signal(bits)
        verdicts.write(written, self.verdict, self.answered)
        m.d.sync += [written.eq(written + self.answered), read.eq(read + comes_first)]
        verdict = parameters.formats.verdict(latch(m, verdicts.read(read), comes_first, "verdict"))

        onward: Any = Signal(parameters.switch.input_layout)
        old, new = DATA_HEADER(lanes[:WORD_BITS]), DATA_HEADER(onward.tdata[:WORD_BITS])
        m.d.comb += [
            Cat(onward.tdata, onward.tkeep, onward.tlast).eq(Cat(lanes, last)),
            onward.tuser.eq(Cat(bad, old.qos == parameters.qos_classes - 1)),
            onward.tdest.eq(verdict.port),
        ]
        # Only a packet that has arrived can have the most hops, and its header is discarded.
        m.d.comb += [
            new.number.eq(Mux(first, 0, old.number)),
            new.hops.eq(old.hops + first),
            new.detours.eq(old.detours + (first & verdict.detour)),
        ]
        m.d.sync += self.packets.valid.eq(passed & ~verdict.drop)
        m.d.comb += self.packets.payload.eq(register(m, onward, "leaving"))
        return m
