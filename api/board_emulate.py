"""`board emulate`: the compiled host design on a pseudo-terminal."""

from numbers import Real

from neuroswitch.fpga.host.description import linked_core
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.host.uart import FEWEST_CYCLES_PER_BIT
from neuroswitch.hdl.parameters import Parameters, checked_whole
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.host.chip import SerialChip
from neuroswitch.sim.host.emulator import Emulator, Noise

from .cores import core_of

MOST_FAULT_RATE = 0.002
"""With more, too few full frames get through for a host to finish."""


def board_emulate(
    parameters: Parameters, *, drop: float = 0, flip: float = 0, seed: int = 1
) -> Emulator:
    """Start an emulated board, whose serial port is `.port`. Close it, or use it in `with`.

    Each byte, either way, is lost with probability `drop` and has a bit flipped with `flip`.
    """
    for option, rate in [("--drop", drop), ("--flip", flip)]:
        if not (isinstance(rate, Real) and 0 <= rate <= MOST_FAULT_RATE):
            raise NeuroswitchError(
                f"{option} is {rate!r}; give a probability from 0 to {MOST_FAULT_RATE}."
            )
    noise = Noise(drop, flip, checked_whole("--seed", seed, 0, 2**63 - 1))
    return Emulator(emulated_chip(parameters), noise)


def emulated_chip(
    parameters: Parameters, cycles_per_bit: int = FEWEST_CYCLES_PER_BIT
) -> SerialChip:
    """The RTL that `build --design host` puts behind the pins, by default with its fastest UART."""
    core = core_of(parameters)
    link = linked_core(
        core.name,
        core.make(parameters),
        parameters,
        board="emulated",
        clock_mhz=None,
        cycles_per_bit=cycles_per_bit,
    )
    return SerialChip(CompiledRtl(link), cycles_per_bit)
