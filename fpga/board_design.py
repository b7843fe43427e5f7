"""What every board design shares, and the self-test design."""

import math
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import ClockDomain, ClockSignal, Elaboratable, Module, ResetSignal, Signal
from amaranth.lib import cdc, io

from neuroswitch.hdl.ports import Port

from .boards import Board
from .fit import Advice, FitError, TimingError
from .leds import drive_leds
from .placement import MappedDesign, Placement
from .platforms import INTERNAL_OSCILLATOR
from .pll import Pll
from .selftest import SelfTest
from .synthesis import instantiate

_SETTLE_BITS = 12
"""Reset lasts 2¹² cycles past the PLL's lock: iCE40 block RAM reads 0 for its first 3 µs."""
_WITHIN_LUCK = 0.9
"""Another seed is worth trying if a placement reaches this share of the clock."""
_TUNING = ("--placer-heap-timingweight", "40", "--placer-heap-critexp", "4")
"""Left to its defaults, nextpnr strands some of the ROM's registers far from their block RAM.
An iCE40's ROM has none, and there the pull of timing can keep a crowded design from fitting."""


def add_clock(m: Module, platform: Platform, pll: Pll) -> None:
    """Give `m` a `sync` domain that runs from the PLL and is in reset until that has settled."""
    m.domains.sync = ClockDomain()
    m.domains.startup = ClockDomain(reset_less=True)
    locked, steady, waited = Signal(), Signal(), Signal(_SETTLE_BITS + 1)
    internal = platform.default_clk == INTERNAL_OSCILLATOR
    pin: Any = None if internal else platform.request(platform.default_clk, dir="-")
    pll.connect(m, pin, ClockSignal(), locked)
    m.d.comb += ClockSignal("startup").eq(ClockSignal())
    m.submodules.lock = cdc.FFSynchronizer(locked, steady, o_domain="startup")
    with m.If(~steady):
        m.d.startup += waited.eq(0)
    with m.Elif(~waited[-1]):
        m.d.startup += waited.eq(waited + 1)
    m.d.comb += ResetSignal().eq(~waited[-1])


def keep_loaded(m: Module, platform: Platform) -> None:
    """A ULX3S's ESP32 loads a bitstream of its own if its GPIO0 is low, as an unused pin is."""
    if ("esp32", 0) in platform.resources:
        gpio0 = platform.request("esp32", 0, dir="-").gpio0
        m.submodules.esp32 = buffer = io.Buffer("o", gpio0)
        m.d.comb += buffer.o.eq(1)  # type: ignore[attr-defined]


def add_heartbeat(m: Module, pll: Pll) -> Signal:
    """A counter whose top bit blinks about once a second."""
    heartbeat = Signal(round(math.log2(pll.mhz * 1e6)))
    m.d.sync += heartbeat.eq(heartbeat + 1)
    return heartbeat


class SelfTestDesign(Elaboratable):
    """The PLL, the core, its self-test and the LEDs."""

    def __init__(self, top: str, ports: list[Port], test: SelfTest, board: Board, pll: Pll) -> None:
        self._top, self._ports, self._test, self._board, self._pll = top, ports, test, board, pll

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        add_clock(m, platform, self._pll)
        keep_loaded(m, platform)
        m.submodules.test = test = self._test
        m.submodules.core = instantiate(
            self._top, self._ports, test.core_rst, test.core_inputs, test.core_outputs
        )
        heartbeat = add_heartbeat(m, self._pll)
        lights = [heartbeat[-1], test.passed, test.failed]
        if len(set(self._board.leds)) == 1:
            lights = [heartbeat[-1] & ~test.failed, test.passed, test.failed & heartbeat[-4]]
        drive_leds(m, platform, list(zip(self._board.leds, lights, strict=True)))
        return m


def meet_timing(design: MappedDesign, clock_mhz: float, seeds: int, advice: Advice) -> Placement:
    """The first placement, of up to `seeds`, that runs at the clock."""
    tried, tuning = [], _TUNING if design.board.family.bram_output_registers else ()
    for seed in range(1, seeds + 1):
        try:
            tried.append(design.place(seed, clock_mhz, advice, tuning))
        except FitError:
            # On a crowded chip, whether every cell finds a place is luck too.
            if seed == seeds and not tried:
                raise
            continue
        if tried[-1].fmax_mhz >= clock_mhz:
            return tried[-1]
        if tried[0].fmax_mhz < _WITHIN_LUCK * clock_mhz:
            break
    best = max(tried, key=lambda placement: placement.fmax_mhz)
    raise TimingError(
        f"The design misses timing: it reaches {best.fmax_mhz:.1f} MHz, which is "
        f"{clock_mhz - best.fmax_mhz:.1f} MHz short of its {clock_mhz:g} MHz clock.\n"
        f"The slowest path runs from {best.critical_path.start} to {best.critical_path.end}.\n"
        f"Give --clock-mhz {math.floor(best.fmax_mhz)} or less, or {advice['timing']}."
    )
