"""The boards that can be named. Their pins and clocks come from amaranth-boards."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from neuroswitch.hdl.errors import NeuroswitchError

from .families import DEVICES, Area, Family

if TYPE_CHECKING:
    from amaranth.build import Platform


class Led(NamedTuple):
    resource: str
    number: int
    colour: str | None = None
    """Which pin, of an RGB LED."""


@dataclass(frozen=True)
class Board:
    name: str
    platform_class: str
    """`module:Class` in amaranth-boards."""
    leds: tuple[Led, Led, Led]
    """Heartbeat, pass and fail. An LED that is named twice is lit by either."""

    def platform(self) -> "Platform":
        """A new Amaranth platform; each serves one design."""
        return resolve_name(f"amaranth_boards.{self.platform_class}")()

    @property
    def device(self) -> str:
        return self.platform().device  # type: ignore[attr-defined]

    @property
    def speed_grade(self) -> str | None:
        """None for a family that has only one."""
        return getattr(self.platform(), "speed", None)

    @property
    def oscillator_mhz(self) -> float:
        return self.platform().default_clk_frequency / 1e6

    @property
    def family(self) -> Family:
        return DEVICES[self.device][0]

    @property
    def capacity(self) -> Area:
        return DEVICES[self.device][1]


_ULX3S_LEDS = (Led("led", 0), Led("led", 1), Led("led", 2))
_ECPIX5_LEDS = (Led("rgb_led", 0, "b"), Led("rgb_led", 1, "g"), Led("rgb_led", 2, "r"))
_ICEBREAKER_LEDS = (Led("led_r", 0), Led("led_g", 0), Led("led_r", 0))

BOARDS = {
    board.name: board
    for board in [
        Board("ulx3s-12f", "ulx3s:ULX3S_12F_Platform", _ULX3S_LEDS),
        Board("ulx3s-25f", "ulx3s:ULX3S_25F_Platform", _ULX3S_LEDS),
        Board("ulx3s-45f", "ulx3s:ULX3S_45F_Platform", _ULX3S_LEDS),
        Board("ulx3s-85f", "ulx3s:ULX3S_85F_Platform", _ULX3S_LEDS),
        Board("ecpix5-45f", "ecpix5:ECPIX545Platform", _ECPIX5_LEDS),
        Board("ecpix5-85f", "ecpix5:ECPIX585Platform", _ECPIX5_LEDS),
        Board("icebreaker", "icebreaker:ICEBreakerPlatform", _ICEBREAKER_LEDS),
    ]
}


def find_board(name: str) -> Board:
    """The board of this name. A size is never guessed: a bitstream suits only one."""
    wanted = str(name).lower()
    if wanted in BOARDS:
        return BOARDS[wanted]
    if sizes := [known for known in BOARDS if known.startswith(f"{wanted}-")]:
        raise NeuroswitchError(
            f"--board {name} comes with several sizes of FPGA; read yours off the chip and give "
            f"one of: {', '.join(sizes)}."
        )
    raise NeuroswitchError(f"--board is {name!r}; give one of: {', '.join(BOARDS)}.")
