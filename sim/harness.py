"""What a core's cocotb bench imports: a clock, the run's settings, and a player of stimuli."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock

from neuroswitch.fpga.trace import Trace, to_column, to_integers

from .stimulus import Pinout
from .streams import check_stream_rules, sender_ports

# The runner and the simulator meet in these files, in the simulator's working folder.
SETTINGS_FILE = "settings.pickle"
KEPT_FILE = "kept.npz"

CLOCK_PERIOD_NS = 10


@dataclass(frozen=True)
class Settings:
    """What the runner tells a bench."""

    parameters: Any
    pinout: Pinout
    cycles: int


class Harness:
    """Drives the core `dut` for the length of one cocotb test, starting its clock."""

    def __init__(self, dut: Any) -> None:
        settings: Settings = pickle.loads(Path(SETTINGS_FILE).read_bytes())
        self.parameters = settings.parameters
        """The core's parameters."""
        self.cycles = settings.cycles
        """How many cycles one test should last."""
        self.pinout = settings.pinout
        # cocotb derives this seed from the run's seed and the test's name.
        self.rng = np.random.default_rng(cocotb.RANDOM_SEED)

        self._handles = {name: dut[name] for name in self.pinout.widths}
        self._driven = {name: int(name == "rst") for name in self.pinout.inputs}
        for name, value in self._driven.items():
            self._handles[name].value = value
        self._has_been_reset = False
        self._edge = dut.clk.rising_edge
        Clock(dut.clk, CLOCK_PERIOD_NS, "ns", impl="gpi").start(start_high=False)

    async def play(self, stimulus: Trace, *, ready_after_valid: bool = False) -> Trace:
        """Run one cycle for each row of `stimulus`, as `CompiledRtl.run` does.

        It fails on an X or Z at an output after reset, and on a broken stream rule. With
        `ready_after_valid`, an output stream's ready also stays low until a cycle after its valid
        rose, as a receiver may.
        """
        pinout = self.pinout
        rows = {name: to_integers(column) for name, column in pinout.complete(stimulus).items()}
        plain = pinout.plain_inputs
        pointers = dict.fromkeys(pinout.input_streams, 0)
        waiting = [stream for stream in pinout.streams if ready_after_valid and not stream.is_input]
        stalled = dict.fromkeys(pinout.streams, False)
        history: list[dict[str, int]] = []
        for cycle in range(len(rows["rst"])):
            now = {name: rows[name][cycle] for name in plain}
            for stream, row in pointers.items():
                now.update((name, rows[name][row]) for name in sender_ports(stream))
            for stream in waiting:
                now[stream.ready] &= stalled[stream]
            self._drive(now)
            await self._edge
            now |= self._sample(cycle)
            history.append(now)
            for stream in stalled:
                stalled[stream] = bool(now[stream.valid] and not (now[stream.ready] or now["rst"]))
            for stream in pointers:
                pointers[stream] += not stalled[stream]
        return self._checked_trace(history)

    async def watch(self, resets: Iterable[int]) -> Trace:
        """As `play`, but drive only `rst`, and record what other drivers put on the inputs."""
        history = []
        for cycle, reset in enumerate(resets):
            self._drive({"rst": int(reset)})
            await self._edge
            inputs = {name: str(self._handles[name].value) for name in self.pinout.inputs}
            known = {name: int(bits, 2) if bits.isdigit() else 0 for name, bits in inputs.items()}
            history.append(known | self._sample(cycle))
        return self._checked_trace(history)

    def _checked_trace(self, history: list[dict[str, int]]) -> Trace:
        trace = {
            name: to_column((values[name] for values in history), width)
            for name, width in self.pinout.widths.items()
        }
        check_stream_rules(trace, self.pinout.streams)
        return trace

    def keep(self, trace: Trace) -> None:
        """Hand over a trace that passed, for `gen` and `build` to replay from power-up."""
        assert len(trace["rst"]) and trace["rst"][0, 0], "A kept trace must start in reset."
        columns: dict[str, Any] = trace
        np.savez_compressed(KEPT_FILE, **columns)

    def _drive(self, inputs: dict[str, int]) -> None:
        for name, value in inputs.items():
            if value != self._driven[name]:
                self._handles[name].value = self._driven[name] = value

    def _sample(self, cycle: int) -> dict[str, int]:
        outputs = {}
        for name in self.pinout.outputs:
            bits = str(self._handles[name].value)
            try:
                outputs[name] = int(bits, 2)
            except ValueError:
                if self._has_been_reset:
                    raise AssertionError(
                        f"{name} is {bits} in cycle {cycle}, after reset."
                    ) from None
                outputs[name] = 0
        self._has_been_reset |= bool(self._driven["rst"])
        return outputs
