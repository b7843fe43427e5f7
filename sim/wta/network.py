"""The analog winner-take-all networks of Brown (1991), chapter 2, as a reference model."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...hdl.parameters import ParameterError
from ...hdl.wta.constraints import Constraints
from ..kernels import runner
from ..study.statistics import Floats
from .dynamics import Circuit, has_settled, integrate
from .set_arrays import set_arrays

_LONGEST_SETTLING = 200
"""In time constants."""
_FINEST_TOLERANCE = 1e-12


class Settled(NamedTuple):
    winners: list[int]
    """The neurons that are on."""
    u: Floats
    time: float


class UnsettledError(ParameterError):
    """The network came to no decision."""


class AnalogNetwork:
    """Equation 2.1 with g(u) = tanh(gain · u), and one neuron for each input of the sets.

    One set has the weights of 2.3. Several have those of 2.8, and of 2.12 where a set has more
    than one winner; no two such sets may overlap. `feedback` is a, and `capacitance` is c.
    """

    def __init__(
        self,
        sets: Constraints | Iterable[Any],
        *,
        feedback: float = 0.0,
        capacitance: ArrayLike = 1.0,
        compiled: bool = True,
    ) -> None:
        self.constraints = constraints = (
            sets if isinstance(sets, Constraints) else Constraints(sets)
        )
        self._compiled = compiled
        arrays, size = set_arrays(constraints), constraints.size
        self._strength = strength = _strengths(constraints)
        self.input_limit = 2 * float(strength.min()) - abs(feedback)
        """The theorems hold for |feedback| < |input| < this (2.4, 2.9 and 2.13)."""
        if not abs(feedback) < self.input_limit:
            raise ParameterError(f"feedback is {feedback}; keep it within ±{strength.min():g}.")
        c = self._by_neuron(capacitance, "capacitance")
        if np.any(c <= 0):
            raise ParameterError(f"A capacitance is {c.min():g}; give more than 0.")

        own_share, leak = np.zeros(size), np.full(size, abs(feedback), np.float64)
        for (members, _), s in zip(constraints, strength, strict=True):
            own_share[list(members)] += 2 * s
            leak[list(members)] += s * (len(members) - 1)
        if not leak.any():
            raise ParameterError("No set has two members, so nothing competes; give one that has.")
        self.circuit = Circuit(
            sets=arrays,
            strength=strength,
            inhibition=np.zeros(len(strength)),
            feedback=float(feedback),
            time_constant=1 / float((leak / c).max()),
            own_share=own_share,
            leak=leak,
            elastance=1 / c,
            external=np.zeros(size),
            u=np.zeros(size),
            y=np.zeros(size),
            slope=np.zeros(size),
            earlier_slope=np.zeros(size),
            present=np.arange(size, dtype=np.int64),
        )

    def sufficient_gain(self, inputs: ArrayLike) -> float:
        """The gain of Table 2.1 for tanh, from how near the inputs come to their limits."""
        sizes, least = np.abs(self._by_neuron(inputs, "inputs")), abs(self.circuit.feedback)
        margin = min(sizes.min() - least, self.input_limit - sizes.max())
        if margin <= 0:
            raise ParameterError(
                f"The inputs' sizes run from {sizes.min():g} to {sizes.max():g}; "
                f"keep them above {least:g} and below {self.input_limit:g}, or give a gain."
            )
        leak, weakest = self.circuit.leak.max(), self._strength.min()
        tabled = leak / margin * math.log(4 * leak / margin)
        return float(max(tabled, leak / (self.circuit.feedback + weakest)))

    def evolve(
        self, inputs: ArrayLike, u: ArrayLike, duration: float, gain: float, tolerance: float = 1e-3
    ) -> Floats:
        """The state `duration` after it was `u`. `tolerance` is the relative error of a step."""
        if not (0 <= duration < math.inf and 0 < gain < math.inf):
            raise ParameterError(
                f"The duration is {duration} and the gain {gain}; give both above 0."
            )
        if not tolerance >= _FINEST_TOLERANCE:
            raise ParameterError(f"tolerance is {tolerance}; give {_FINEST_TOLERANCE} or more.")
        circuit = self.circuit
        circuit.external[:] = self._by_neuron(inputs, "inputs")
        circuit.u[:] = self._by_neuron(u, "u")
        numbers = map(float, (gain, duration, tolerance, circuit.time_constant / 100))
        runner(integrate, self._compiled)(circuit, len(circuit.u), *numbers)
        return circuit.u.copy()

    def settle(self, inputs: ArrayLike, u: ArrayLike = 0.0, gain: float | None = None) -> Settled:
        """Run from the state `u` until each neuron is on or off. The gain defaults to enough."""
        gain = self.sufficient_gain(inputs) if gain is None else float(gain)
        circuit = self.circuit
        for stretch in range(1, _LONGEST_SETTLING + 1):
            u = self.evolve(inputs, u, circuit.time_constant, gain)
            if runner(has_settled, self._compiled)(circuit, len(u), gain):
                return Settled(np.flatnonzero(u > 0).tolist(), u, stretch * circuit.time_constant)
        raise UnsettledError(
            f"The network has not settled after {_LONGEST_SETTLING} time constants; "
            "raise the gain, or break a tie by starting from slightly unequal states."
        )

    def _by_neuron(self, values: ArrayLike, name: str) -> Floats:
        size = self.constraints.size
        try:
            return np.broadcast_to(np.asarray_chkfinite(values, np.float64), size).copy()
        except (TypeError, ValueError):
            raise ParameterError(f"{name} must be one finite number, or {size} of them.") from None


def _strengths(constraints: Constraints) -> Floats:
    if len(constraints.sets) == 1:
        return np.ones(1)
    for neuron, places in enumerate(constraints.sets_of):
        if sum(constraints.sets[place].winners > 1 for place in places) > 1:
            raise ParameterError(
                f"Input {neuron} is in two sets of several winners, which the analog network "
                "cannot enforce; keep such sets apart, or use the digital core."
            )
    return np.array([1.0 if winners == 1 else 1 / (2 * winners) for _, winners in constraints])
