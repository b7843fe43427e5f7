"""The post-route speed of a core alone, with a register on every port."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy

from amaranth.build import Platform
from amaranth.hdl import Cat, ClockDomain, Elaboratable, Module, Signal
from amaranth.lib import io

from neuroswitch.hdl.ports import Port

from .boards import Board, Led
from .fit import Advice
from .leds import drive_leds
from .placement import MappedDesign, Placement
from .synthesis import Netlist, instantiate, port_bits
from .tools import usable_cores

TARGET_MHZ = 200
"""More than a core reaches, so that nextpnr never stops trying."""


class RegisteredCore(Elaboratable):
    """A core between two shift registers, so that any number of ports needs only two pins."""

    def __init__(self, top: str, ports: list[Port], led: Led) -> None:
        self._top, self._ports, self._led = top, ports, led

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        m.domains.sync = domain = ClockDomain(reset_less=True)
        # The oscillator's own frequency would override the target.
        oscillator = copy(platform.lookup(platform.default_clk))
        oscillator.clock = None
        platform.resources[oscillator.name, 0] = oscillator
        m.submodules.clock = clock = io.Buffer("i", platform.request(oscillator.name, dir="-"))
        m.d.comb += domain.clk.eq(clock.i)  # type: ignore[attr-defined]

        inputs = Signal(1 + port_bits(self._ports, inputs=True), name="input_register")
        outputs = Signal(port_bits(self._ports, inputs=False))
        m.submodules.core = instantiate(self._top, self._ports, inputs[0], inputs[1:], outputs)

        captured = Signal.like(outputs, name="output_register")
        # Three outputs and the previous stage fill one LUT.
        folded = Cat(captured[bit : bit + 3].xor() for bit in range(0, len(outputs), 3))
        signature = Signal(len(folded))
        m.d.sync += [
            inputs.eq(Cat(~inputs[0], inputs)),
            captured.eq(outputs),
            signature.eq((signature << 1) ^ folded),
        ]
        drive_leds(m, platform, [(self._led, signature[-1])])
        return m


def measure(
    core: Netlist, ports: list[Port], board: Board, seeds: int, advice: Advice
) -> list[Placement]:
    """Place the core with seeds 1 to `seeds`, side by side."""
    wrapper = RegisteredCore(core.top, ports, board.leds[0])
    design = MappedDesign(wrapper, core, board)
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(
            pool.map(lambda seed: design.place(seed, TARGET_MHZ, advice), range(1, seeds + 1))
        )
