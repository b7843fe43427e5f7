"""What both simulators need to know about a component's ports, and the stimulus they accept.

A stimulus is a `Trace` of N rows with a column for `rst` and for any inputs; the others are 0. The
run lasts N cycles. Plain inputs, and the `ready` of output streams, take row t in cycle t. Each
input stream has a row pointer of its own, which advances every cycle unless valid is high and
ready low outside reset. So a payload holds still while stalled, and no item is skipped; items that
the pointer has not reached when the run ends are not sent.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from amaranth.lib import wiring

from neuroswitch.fpga.trace import LIMB_BITS, Column, Trace, limb_count
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.ports import StreamPorts, flat_ports, stream_ports

from .streams import sender_ports


class StimulusError(NeuroswitchError, ValueError):
    """A stimulus does not fit the ports that it is meant for."""


@dataclass(frozen=True)
class Pinout:
    """A component's flat ports as plain data: widths by name, with `rst` the first input."""

    inputs: dict[str, int]
    outputs: dict[str, int]
    streams: tuple[StreamPorts, ...]

    @classmethod
    def of(cls, component: wiring.Component) -> Self:
        ports = flat_ports(component)
        return cls(
            inputs={"rst": 1} | {port.name: port.width for port in ports if port.is_input},
            outputs={port.name: port.width for port in ports if not port.is_input},
            streams=tuple(stream_ports(component)),
        )

    @property
    def widths(self) -> dict[str, int]:
        return self.inputs | self.outputs

    @property
    def input_streams(self) -> list[StreamPorts]:
        return [stream for stream in self.streams if stream.is_input]

    @property
    def plain_inputs(self) -> list[str]:
        """The inputs that take row t in cycle t."""
        held = {name for stream in self.input_streams for name in sender_ports(stream)}
        return [name for name in self.inputs if name not in held]

    def complete(self, stimulus: Trace) -> Trace:
        """The stimulus, checked, with a contiguous column for every input."""
        if unknown := [name for name in stimulus if name not in self.inputs]:
            raise StimulusError(
                f"The stimulus drives {', '.join(unknown)}; "
                f"the inputs are {', '.join(self.inputs)}."
            )
        if "rst" not in stimulus:
            raise StimulusError("The stimulus needs a column for rst, which gives its length.")
        cycles = len(stimulus["rst"])
        return {
            name: _checked(name, stimulus[name], width, cycles)
            if name in stimulus
            else blank_column(cycles, width)
            for name, width in self.inputs.items()
        }


def blank_column(cycles: int, width: int) -> Column:
    return np.zeros((cycles, limb_count(width)), np.uint32)


def _checked(name: str, column: Column, width: int, cycles: int) -> Column:
    column = np.asarray(column)
    shape = (cycles, limb_count(width))
    if column.shape != shape or column.dtype != np.uint32:
        raise StimulusError(
            f"The stimulus for {name} is {column.dtype} of shape {column.shape}; "
            f"give uint32 of shape {shape}, as to_column makes."
        )
    if int(column[:, -1].max(initial=0)) >> (width - LIMB_BITS * (shape[1] - 1)):
        raise StimulusError(f"The stimulus for {name} has a value of more than {width} bits.")
    return np.ascontiguousarray(column)
