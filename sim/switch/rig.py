"""A switch between its senders and its scoreboard, in either simulator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ...fpga.trace import Trace
from ...hdl.switch import Switch, SwitchParameters
from ..columns import narrow_column
from ..compiled import CompiledRtl
from ..registers.bus import without_bus
from ..stimulus import Pinout
from ..streams import check_stream_rules, transfers
from .scoreboard import Scoreboard
from .stimulus import Senders
from .taps import Contract, Records


class PortRig:
    """Makes each stretch of stimulus, and checks the trace that comes of it."""

    def __init__(
        self, contract: Contract, pinout: Pinout, rng: np.random.Generator, decision_period: int
    ) -> None:
        self.contract, self.pinout, self.rng = contract, pinout, rng
        self.outputs = [stream for stream in pinout.streams if not stream.is_input]
        self.senders = Senders(pinout, contract.priority_bit, rng)
        for port in range(contract.ports):
            self.senders.rest(port, 1)  # For the reset.
        self.scoreboard = Scoreboard(contract, pinout)
        self.quiet_cycles = 50 + 4 * decision_period
        """A switch whose outputs are ready, and that moves nothing for so long, has drained."""

    def stimulus(self, cycles: int, ready: ArrayLike = 1, reset: ArrayLike = 0) -> Trace:
        """`ready` is by cycle and output, or broadcasts to that. The first cycle of all resets."""
        ready = np.broadcast_to(ready, (cycles, len(self.outputs)))
        resets = np.logical_or(reset, self.scoreboard.cycle + np.arange(cycles) == 0)
        return (
            self.senders.stimulus(cycles)
            | {stream.ready: narrow_column(ready[:, i]) for i, stream in enumerate(self.outputs)}
            | {"rst": narrow_column(resets)}
        )

    def check(self, trace: Trace) -> Records:
        """The frames that left, as `Scoreboard.feed` gives them."""
        self.senders.advance(trace)
        if self.contract.may_refuse:
            for stream in self.pinout.input_streams:
                assert (trace[stream.ready] | trace["rst"]).all(), f"{stream.ready} fell."
        return self.scoreboard.feed(trace)

    def moved(self, trace: Trace) -> bool:
        return any(len(transfers(trace, stream)) for stream in self.pinout.streams)

    def check_drained(self) -> None:
        """Once nothing moves: every frame was sent, and has left or been counted."""
        assert self.senders.idle, "An input stays blocked, though nothing leaves."
        self.scoreboard.check_empty()


class SwitchRig(PortRig):
    def __init__(self, switch: SwitchParameters, pinout: Pinout, rng: np.random.Generator) -> None:
        super().__init__(Contract.of(switch), without_bus(pinout), rng, switch.decision_period)
        self.switch = switch


class CompiledRig(SwitchRig):
    """The compiled RTL, for long runs. `trace` is the latest."""

    trace: Trace

    def __init__(self, switch: SwitchParameters, seed: int = 1) -> None:
        self._rtl = CompiledRtl(Switch(switch))
        super().__init__(switch, self._rtl.pinout, np.random.default_rng(seed))

    def restart(self) -> Self:
        """Forget all frames, and reset the switch in the next cycle."""
        super().__init__(self.switch, self.pinout, self.rng)
        return self

    def run(self, cycles: int, ready: ArrayLike = 1, reset: ArrayLike = 0) -> Records:
        self.trace = self._rtl.run(self.stimulus(cycles, ready, reset))
        check_stream_rules(self.trace, self.pinout.streams)
        return self.check(self.trace)

    def drain(self) -> Records:
        """Send all that is queued, and account for every frame."""
        deliveries = []
        while True:
            queued = max(map(self.senders.queued, range(self.switch.ports)))
            deliveries.append(self.run(queued + self.switch.buffer_beats + self.quiet_cycles))
            if not self.moved(self.trace):
                break
        self.check_drained()
        return np.concatenate(deliveries)
