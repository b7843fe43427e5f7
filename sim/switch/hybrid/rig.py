"""A hybrid between its senders and its scoreboard, in either simulator."""

import numpy as np

from ....hdl.switch.hybrid import HybridParameters
from ...kernels import Integers
from ...stimulus import Pinout
from ..rig import PortRig
from ..stimulus import Frames
from ..taps import Contract


class HybridRig(PortRig):
    def __init__(self, hybrid: HybridParameters, pinout: Pinout, rng: np.random.Generator) -> None:
        contract = Contract(hybrid.ports, may_refuse=hybrid.drops, counter_bits=hybrid.counter_bits)
        super().__init__(contract, pinout, rng, hybrid.slot_cycles)
        self.hybrid = hybrid

    def awkward_targets(self, count: int) -> Integers:
        """Lopsided, and a few of them no output if tdest has room for that."""
        rng, ports = self.rng, self.hybrid.ports
        targets = rng.choice(ports, count, p=rng.dirichlet(np.full(ports, 0.5)))
        anywhere = rng.integers(0, 1 << self.hybrid.dest_bits, count)
        return np.where(rng.random(count) < 0.1, anywhere, targets)

    def add_awkward(self, cycles: int) -> None:
        """At most one cell a slot on average, in bunches, for about so long."""
        slot = self.hybrid.slot_cycles
        count = cycles // slot + 1
        for port in range(self.hybrid.ports):
            gaps = self.rng.integers(0, 2 * slot, count) * (self.rng.random(count) < 0.7)
            self.senders.add(port, Frames.of(1, self.awkward_targets(count), gap=gaps))

    def add_uniform(self, slots: int, load: float) -> None:
        """At most one cell in any slot. The first slot has one, so that no input is silent."""
        hybrid = self.hybrid
        for port in range(hybrid.ports):
            idle_slots = np.append(0, self.rng.geometric(load, int(slots * load)) - 1)
            gaps = (idle_slots + 1) * hybrid.slot_cycles - 1
            gaps[0] = 1
            targets = self.rng.integers(0, hybrid.ports, len(gaps))
            self.senders.add(port, Frames.of(1, targets, gap=gaps))
