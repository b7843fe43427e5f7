"""Equation 2.1 of Brown (1991) for winner-take-all networks, and its integration.

With y = (1 + g(u)) / 2, the weights and thresholds of 2.3, 2.8 and 2.12 all come to this: a set
of K winners, whose members are joined with strength s, gives each member the input
2s · (K − 1 − the sum of y over the others). One sum serves the whole set, as in §2.7.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import Integers, kernel
from ..study.statistics import Floats
from .set_arrays import SetArrays, empty_sets, take_room

_SATURATED = 2.0
"""Beyond this, tanh is within 4% of ±1."""
_FLAT = 20.0
"""Beyond this, tanh is ±1 in double precision."""
_LONGEST_STEP = 0.5
"""In time constants. A longer one could swap the order of two neurons."""


class Circuit(NamedTuple):
    sets: SetArrays
    strength: Floats
    """By set: s."""
    inhibition: Floats
    """By set: 2s · (the sum of y − (K − 1))."""
    feedback: float
    """a, the weight of a neuron on itself."""
    time_constant: float
    """The least c / λ."""
    # By neuron:
    own_share: Floats
    """What its own y adds to its sets' inhibition, and so has to be taken out again."""
    leak: Floats
    """λ."""
    elastance: Floats
    """1 / c."""
    external: Floats
    """I."""
    u: Floats
    y: Floats
    slope: Floats
    earlier_slope: Floats
    present: Integers
    """Its first `count` entries are the neurons that take part. The others count as fully off."""


@kernel
def derive(circuit: Circuit, count: int, gain: float) -> None:
    """Set `y` and `slope`, which is du/dτ, from `u`."""
    sets, inhibition = circuit.sets, circuit.inhibition
    for place in range(len(inhibition)):
        inhibition[place] = 1 - sets.capacity[place]
    for index in range(count):
        i = circuit.present[index]
        drive = gain * circuit.u[i]
        circuit.y[i] = y = 0.0 if drive < -_FLAT else 1 / (1 + math.exp(-2 * drive))
        for entry in range(sets.first[i], sets.first[i + 1]):
            inhibition[np.uint64(sets.places[np.uint64(entry)])] += y
    for place in range(len(inhibition)):
        inhibition[place] *= 2 * circuit.strength[place]
    for index in range(count):
        i = circuit.present[index]
        total = _own_input(circuit, i, circuit.y[i]) - circuit.leak[i] * circuit.u[i]
        # Unsigned indices spare the compiled loop its checks for negative ones.
        for entry in range(sets.first[i], sets.first[i + 1]):
            total -= inhibition[np.uint64(sets.places[np.uint64(entry)])]
        circuit.slope[i] = total * circuit.elastance[i]


@kernel
def _own_input(circuit: Circuit, i: int, y: float) -> float:
    return circuit.external[i] + circuit.feedback * (2 * y - 1) + circuit.own_share[i] * y


@kernel
def integrate(
    circuit: Circuit, count: int, gain: float, duration: float, tolerance: float, step: float
) -> float:
    """Advance `u` by Euler steps, of which the first tried is `step`. Returns the next to try.

    The change of slope over a step gives its error, which is held to `tolerance` · (1/gain + |u|).
    The equation is stiff, so stability sets the step, and a higher order would only cost more.
    """
    derive(circuit, count, gain)
    while duration > 0:
        length = min(step, duration)
        for index in range(count):
            i = circuit.present[index]
            circuit.earlier_slope[i] = circuit.slope[i]
            circuit.u[i] += length * circuit.slope[i]
        derive(circuit, count, gain)
        bend = 1e-300
        for index in range(count):
            i = circuit.present[index]
            change = abs(circuit.slope[i] - circuit.earlier_slope[i])
            bend = max(bend, change / (1 + gain * abs(circuit.u[i])))
        error = length * gain * bend / (2 * tolerance)
        if error <= 1:
            duration -= length
        else:
            for index in range(count):
                i = circuit.present[index]
                circuit.slope[i] = circuit.earlier_slope[i]
                circuit.u[i] -= length * circuit.slope[i]
        if length == step or error > 1:
            growth = min(2.0, max(0.1, 0.8 / math.sqrt(error)))
            step = min(length * growth, _LONGEST_STEP * circuit.time_constant)
    return step


@kernel
def has_settled(circuit: Circuit, count: int, gain: float) -> bool:
    """Whether every neuron is on or off, and would stay so if the gain were infinite.

    The first alone is not enough: early on, all neurons hold each other off for a while.
    """
    sets = circuit.sets
    empty_sets(sets)
    for index in range(count):
        i = circuit.present[index]
        if abs(gain * circuit.u[i]) < _SATURATED:
            return False
        if circuit.u[i] > 0:
            take_room(sets, i)
    for index in range(count):
        i = circuit.present[index]
        total = _own_input(circuit, i, 1.0 if circuit.u[i] > 0 else 0.0)
        for entry in range(sets.first[i], sets.first[i + 1]):
            place = sets.places[entry]
            total -= 2 * circuit.strength[place] * (sets.taken[place] + 1 - sets.capacity[place])
        if total * circuit.u[i] <= 0:
            return False
    return True
