"""Who sends to whom: each kind of traffic as cells a slot, by input and output."""

from collections.abc import Callable

import numpy as np

from ..kernels import Integers
from ..study.statistics import Floats
from ..wta.contest import NOBODY
from .claims import new_contest
from .parameters import QueueParameters
from .simple import new_manager, set_at_random

# The output of input i, whose number has n bits.
_BIT_PERMUTATIONS: dict[str, Callable[[int, int], int]] = {
    "bit-reversal": lambda i, n: int(f"{i:0{n}b}"[::-1], 2),
    "complement": lambda i, n: i ^ (1 << n) - 1,
    "shuffle": lambda i, n: (i << 1 | i >> n - 1) % (1 << n),
    "transpose": lambda i, n: (i << n // 2 | i >> n - n // 2) % (1 << n),
}


def flow_rates(parameters: QueueParameters) -> Floats:
    """The busiest input's rates add up to the load."""
    shares = _shares(parameters)
    return shares * (parameters.load / shares.sum(axis=1).max())


def _shares(parameters: QueueParameters) -> Floats:
    ports, hot = parameters.ports, parameters.hot_share
    inputs, uniform = np.arange(ports), np.full((ports, ports), 1 / ports)
    match parameters.traffic:
        case "uniform":
            return uniform
        case "matrix":
            return np.array(parameters.rates, float)
        case "identity":
            return _matrix(inputs)
        case "shift":
            return _matrix((inputs + parameters.shift) % ports)
        case "hot-output":
            return hot * _matrix(0 * inputs) + (1 - hot) * uniform
        case "permutation":
            return _carried_permutations(parameters)[0]
        case "hot-permutation":
            return hot * _carried_permutations(parameters)[0] + (1 - hot) * uniform
        case "diagonal":
            first, second = _carried_permutations(parameters)
            return 2 * first + second
        case name:
            output_of, bits = _BIT_PERMUTATIONS[name], ports.bit_length() - 1
            return _matrix(np.array([output_of(source, bits) for source in range(ports)]))


def _matrix(targets: Integers) -> Floats:
    return np.eye(len(targets))[targets] * (targets != NOBODY)[:, None]


def _carried_permutations(parameters: QueueParameters) -> list[Floats]:
    """Two at random, each of which crosses the fabric in one slot."""
    # Not the seed of the random queue manager, whose first settings these would then be.
    contest = new_contest(parameters.switch, parameters.seed + (1 << 32))
    manager = new_manager(contest, parameters.switch)
    *settings, unused = np.zeros((3, parameters.ports), np.int64)
    for targets in settings:
        set_at_random(manager, targets, unused)
    return [_matrix(targets) for targets in settings]
