"""The host design for a board: a clock, the core with its link, the UART's pins and two LEDs."""

from amaranth.build import Platform
from amaranth.hdl import ClockSignal, Elaboratable, Instance, Module, ResetSignal, Signal
from amaranth.lib import io

from neuroswitch.hdl.parameters import checked_whole

from ..board_design import add_clock, add_heartbeat, keep_loaded
from ..boards import Board, BoardError
from ..leds import drive_leds
from ..pll import Pll
from .session import BAUD_RANGE

_FEWEST_CYCLES_PER_BIT = 8
_MOST_BAUD_ERROR = 0.02
"""With these two, the stop bit is sampled within a third of a bit of its middle."""
_USUAL_BAUDS = (9600, 38400, 115200, 230400, 460800, 500000, 921600, 1000000, 2000000, 3000000)


def cycles_per_bit(clock_mhz: float, baud: int) -> int:
    """The UART's divider, or BoardError if none is close enough."""

    def suits(rate: int) -> bool:
        cycles = clock_mhz * 1e6 / rate
        close = abs(round(cycles) - cycles) <= _MOST_BAUD_ERROR * cycles
        return close and round(cycles) >= _FEWEST_CYCLES_PER_BIT

    if not suits(checked_whole("--baud", baud, *BAUD_RANGE)):
        raise BoardError(
            f"A clock of {clock_mhz:g} MHz cannot make --baud {baud} closely enough; give one of: "
            f"{', '.join(str(rate) for rate in _USUAL_BAUDS if suits(rate))}."
        )
    return round(clock_mhz * 1e6 / baud)


class HostDesign(Elaboratable):
    """Around the module `top`, which is an exported `HostLink`."""

    def __init__(self, top: str, board: Board, pll: Pll) -> None:
        self._top, self._board, self._pll = top, board, pll

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        add_clock(m, platform, self._pll)
        keep_loaded(m, platform)
        uart, busy = platform.request("uart", 0, dir="-"), Signal()
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.submodules.core = Instance(
            self._top,
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_rx=rx.i,  # type: ignore[attr-defined]
            o_tx=tx.o,  # type: ignore[attr-defined]
            o_busy=busy,
        )
        if self._board.lights and not _first_led_is_on_the_uart(platform, self._board):
            heartbeat, activity, _ = self._board.lights
            drive_leds(
                m, platform, [(heartbeat, add_heartbeat(m, self._pll)[-1]), (activity, busy)]
            )
        return m


def _first_led_is_on_the_uart(platform: Platform, board: Board) -> bool:
    led, uart = platform.lookup(*board.lights[0][:2]), platform.lookup("uart", 0)
    return any(signal.ios[0].names == getattr(led.ios[0], "names", None) for signal in uart.ios)
