"""cocotbext-axi's sources and sinks on every port of a switch."""

import logging
from itertools import cycle
from typing import Any

import numpy as np
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from ...hdl.switch.parameters import SwitchParameters
from ..stimulus import Pinout
from .stimulus import Frames, random_pauses

_PAUSE_CYCLES = 997


class AxiPorts:
    """A source drives X until its first frame, and forgets the frame it is sending at a reset."""

    def __init__(self, dut: Any, pinout: Pinout, rng: np.random.Generator) -> None:
        self._rng = rng
        # They would log every frame.
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self.sources: list[Any] = []
        self.sinks: list[Any] = []
        for stream in pinout.streams:
            pins = (AxiStreamBus.from_prefix(dut, stream.name), dut.clk, dut.rst)
            if stream.is_input:
                self.sources.append(AxiStreamSource(*pins))
            else:
                self.sinks.append(AxiStreamSink(*pins))

    def pause_at_random(self, share: float) -> None:
        for driver in (*self.sources, *self.sinks):
            driver.set_pause_generator(cycle(random_pauses(self._rng, _PAUSE_CYCLES, share) > 0))

    def stop_pausing(self) -> None:
        for driver in (*self.sources, *self.sinks):
            driver.clear_pause_generator()
            driver.pause = False


class AxiDrivers(AxiPorts):
    """Also makes up frames for the `switch` core."""

    def __init__(
        self, dut: Any, switch: SwitchParameters, pinout: Pinout, rng: np.random.Generator
    ) -> None:
        super().__init__(dut, pinout, rng)
        self._switch = switch

    def send(self, port: int, frames: Frames) -> None:
        """With random bytes, some of them null, and a last beat that may be partly filled."""
        switch, rng = self._switch, self._rng
        lanes, low_bits = switch.data_bits // 8, switch.user_bits - 1
        for beats, target, high, _ in np.transpose(frames).tolist():
            octets = beats * lanes - int(rng.integers(lanes))
            frame = AxiStreamFrame(
                rng.bytes(octets),
                tkeep=(rng.random(octets) < 0.9).astype(int).tolist(),
                tid=int(rng.integers(1 << switch.id_bits)),
                tdest=target,
                tuser=high << low_bits | int(rng.integers(1 << low_bits)),
            )
            self.sources[port].send_nowait(frame)
