"""The arbiter's compiled RTL as a policy, called from inside the compiled slot loop."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from ...fpga.trace import LIMB_BITS, Column
from ...hdl.wta.arbiter import Arbiter
from ...hdl.wta.arbiter_parameters import ArbiterParameters
from ..compiled import CompiledRtl
from ..kernels import Integers, kernel
from ..stimulus import blank_column
from ..wta.contest import NOBODY


class Pins(NamedTuple):
    """One decision's rows of stimulus and trace, and the call that turns one into the other."""

    run: Any
    arguments: tuple[int, int, int, int]
    backlog_bits: int
    port_bits: int
    request_level: Column
    request_backlog: Column
    grant_valid: Column
    grant_send: Column
    grant_port: Column
    grant_low: Column


class RtlArbiter(CompiledRtl):
    """An arbiter just out of reset. `pins` holds addresses within it, so it must outlive them."""

    def __init__(self, parameters: ArbiterParameters) -> None:
        super().__init__(Arbiter(parameters))
        self.run({"rst": np.ones((1, 1), np.uint32)})
        cycles = parameters.decision_cycles + 1
        inputs, trace = self._columns = [
            {name: blank_column(cycles, width) for name, width in widths.items()}
            for widths in (self.pinout.inputs, self.pinout.widths)
        ]
        # A stream's row is held until it is taken, so only the first has a request.
        inputs["request_valid"][0] = inputs["grant_ready"][:] = 1
        self._addresses = [
            np.array([column.ctypes.data for column in columns.values()], np.uintp)
            for columns in self._columns
        ]
        stimulus_at, trace_at = (addresses.ctypes.data for addresses in self._addresses)
        self.pins = Pins(
            ctypes.cast(self._library.run, ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)),
            (self._simulation.value or 0, cycles, stimulus_at, trace_at),
            parameters.backlog_bits,
            parameters.port_bits,
            *(inputs[name] for name in ("request_level", "request_backlog")),
            *(trace[f"grant_{name}"] for name in ("valid", "send", "port", "low")),
        )


@kernel
def rtl(pins: Pins, level: Integers, backlog: Integers, port: Integers, low: Integers) -> None:
    ports, largest = len(port), (1 << pins.backlog_bits) - 1
    for limb in range(pins.request_level.shape[1]):
        pins.request_level[0, limb] = 0
    for limb in range(pins.request_backlog.shape[1]):
        pins.request_backlog[0, limb] = 0
    for source in range(ports):
        _put(pins.request_backlog, source, pins.backlog_bits, min(backlog[source], largest))
        for target in range(ports):
            _put(pins.request_level, source * ports + target, 2, level[source, target])
    pins.run(*pins.arguments)
    for source in range(ports):
        sends = _get(pins.grant_send, source, 1)
        port[source] = _get(pins.grant_port, source, pins.port_bits) if sends else NOBODY
        low[source] = _get(pins.grant_low, source, 1)
    if not _get(pins.grant_valid, 0, 1):
        port[0] = ports  # The slot loop counts this as a grant to no queue, and the run fails.


@kernel
def _put(column: Column, index: int, width: int, value: int) -> None:
    """Set an element of an array in the first row."""
    for bit in range(width):
        limb, place = divmod(index * width + bit, LIMB_BITS)
        column[0, limb] |= (value >> bit & 1) << place


@kernel
def _get(column: Column, index: int, width: int) -> int:
    """Read an element of an array in the last row."""
    value = 0
    for bit in range(width):
        limb, place = divmod(index * width + bit, LIMB_BITS)
        value |= int(column[-1, limb] & 1 << place != 0) << bit
    return value
