"""The full random neural network in floating point, as in equations 5 to 11 of Kocak et al.

It has 2n² weights and takes none of the hardware's short cuts, so it is what the golden model is
measured against.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...hdl.spp.formats import ONE, PAPER_FIRST_THRESHOLD

_TOLERANCE = 1e-12
_MOST_ROUNDS = 1000


class RandomNeuralNetwork:
    """One key's network. `plus[i, j]` and `minus[i, j]` are the rates from neuron i to neuron j."""

    def __init__(self, ports: int, rule: str = "adaptive") -> None:
        self.ports, self._adaptive = ports, rule == "adaptive"
        self.plus, self.minus = np.ones((ports, ports)), np.ones((ports, ports))
        self.threshold: float | None = None if self._adaptive else PAPER_FIRST_THRESHOLD / ONE

    def reward(self, port: int, reward: float) -> None:
        """Reinforce or punish the decision for `port`."""
        threshold = reward - reward / 32 if self.threshold is None else self.threshold
        step = abs(reward - threshold)
        if self._adaptive:
            step *= 4 / 2.0 ** math.frexp(max(reward, threshold))[1]
        rates = self._rates()
        own, others = (self.plus, self.minus) if reward >= threshold else (self.minus, self.plus)
        own[:, port] += step
        others[:, np.arange(self.ports) != port] += step / max(1, self.ports - 1)
        scale = (rates / self._rates())[:, None]
        self.plus *= scale
        self.minus *= scale
        self.threshold = threshold + (reward - threshold) / (8 if self._adaptive else 128)

    def excitation(self, rounds: int = _MOST_ROUNDS) -> NDArray[np.float64]:
        """Each neuron's q, iterated from 1/2. It can exceed 1, but feeds back as at most 1."""
        q, rates = np.full(self.ports, 0.5), self._rates()
        for _ in range(rounds):
            firing = np.minimum(q, 1)
            q, before = (firing @ self.plus + 0.75 * self.ports) / (rates + firing @ self.minus), q
            if np.abs(q - before).max() < _TOLERANCE:
                break
        return q

    def _rates(self) -> NDArray[np.float64]:
        return (self.plus + self.minus).sum(axis=1)
