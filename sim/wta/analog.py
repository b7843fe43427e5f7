"""The thesis's analog network as an arbiter, set up as in Brown (1991), §4.6 to §4.8.

There is a neuron for each pair of ports. It departs from the thesis in three ways:

- The neurons of empty queues, which can only turn off, are soon left out.
- A neuron held far off is left out for as long as a winner blocks it.
- The gain starts below that of Table 2.1, and doubles whenever the network is slow to settle.
"""

from typing import NamedTuple

import numpy as np

from ...hdl.parameters import ParameterError
from ...hdl.prng import LARGEST_SEED
from ...hdl.wta.constraints import Constraints
from ...hdl.wta.fabric import Fabric
from ..kernels import Integers, kernel
from ..prng import next_random
from .dynamics import Circuit, has_settled, integrate
from .network import AnalogNetwork
from .set_arrays import empty_sets, has_room, take_room

_NOISE = 0.05
"""Of log c, and of λu at the start of a slot."""
_TOLERANCE = 0.02
_FADING = 0.5
"""Time constants for which the neurons of empty queues take part."""
_PATIENCE = 12
"""Time constants at one gain."""
_DOUBLINGS = 8
_FAR_OFF = 5.0
"""Beyond this, tanh is within 1e-4 of −1."""


class Analog(NamedTuple):
    circuit: Circuit
    gain: float
    prompt: float
    random: Integers
    """The generator's one word."""


def new_analog(fabric: Fabric, *, prompt: float = 0.3, seed: int, gain: float = 4.0) -> Analog:
    """`prompt` is added to the input of a queue of several cells, and twice to an urgent one's.

    `gain` multiplies λu. The thesis's own is 2 · ln(8λ).
    """
    if not 0 <= prompt < 0.5:
        raise ParameterError(f"The prompt is {prompt}; give 0 or more, and less than 0.5.")
    if not 1 <= gain <= 100:
        raise ParameterError(f"The gain is {gain}; give 1 to 100.")
    rng = np.random.default_rng(seed)
    capacitance = np.exp(rng.uniform(-_NOISE, _NOISE, fabric.ports**2))
    circuit = AnalogNetwork(Constraints.of_fabric(fabric), capacitance=capacitance).circuit
    word = rng.integers(1, LARGEST_SEED, 1, np.int64)
    return Analog(circuit, gain * float(circuit.leak.max()), float(prompt), word)


@kernel
def analog(
    state: Analog, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    circuit, ports = state.circuit, len(port)
    for source in range(ports):
        port[source], low[source] = -1, 0
        for target in range(ports):
            _start(state, source * ports + target, level[source, target])

    # Until they fade, the neurons of empty queues damp the head start of cells with few rivals.
    gain, fading = state.gain, _FADING * circuit.time_constant
    step = integrate(circuit, ports * ports, gain, fading, _TOLERANCE, fading / 100)
    # On a lopsided wiring, one with few rivals is slower than the rest and may still be on.
    for i in range(ports * ports):
        if circuit.external[i] < 0:
            circuit.u[i] = min(circuit.u[i], 0.0)
    for stretch in range(_PATIENCE * _DOUBLINGS + 1):
        count = _gather(circuit, gain)
        if has_settled(circuit, count, gain):
            break
        if stretch % _PATIENCE == _PATIENCE - 1:
            gain *= 2
        step = integrate(circuit, count, gain, circuit.time_constant, _TOLERANCE, step)

    # Checking for room keeps the answer legal even if the network has not settled.
    empty_sets(circuit.sets)
    for i in range(ports * ports):
        if circuit.u[i] > 0 and has_room(circuit.sets, i):
            take_room(circuit.sets, i)
            port[i // ports] = i % ports


@kernel
def _start(state: Analog, i: int, level: int) -> None:
    circuit = state.circuit
    state.random[0] = next_random(int(state.random[0]))
    circuit.u[i] = _NOISE * (state.random[0] / 2**31 - 1) / circuit.leak[i]
    circuit.external[i] = 1 + state.prompt * (level - 1) if level else -1
    circuit.present[i] = i


@kernel
def _gather(circuit: Circuit, gain: float) -> int:
    """List the neurons that matter for now, and return their number."""
    empty_sets(circuit.sets)
    for i in range(len(circuit.u)):
        if circuit.u[i] > 0:
            take_room(circuit.sets, i)
    count = 0
    for i in range(len(circuit.u)):
        if circuit.external[i] > 0 and (
            gain * circuit.u[i] > -_FAR_OFF or has_room(circuit.sets, i)
        ):
            circuit.present[count] = i
            count += 1
    return count
