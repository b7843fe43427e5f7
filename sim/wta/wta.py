"""The golden model of the winner-take-all core."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...hdl.wta.wta_parameters import WtaParameters
from ..kernels import Integers, kernel, runner
from .arguments import whole_numbers
from .set_arrays import SetArrays, empty_sets, has_room, set_arrays, take_room


class Wta(NamedTuple):
    sets: SetArrays
    queue: Integers
    """All inputs, the one that won longest ago first."""
    walk: Integers
    """The inputs that request, in the order in which they are considered."""
    alive: Integers
    safe: Integers


class Decision(NamedTuple):
    winners: list[int]
    rounds: int
    """What the RTL takes to find them."""


def new_wta(parameters: WtaParameters) -> Wta:
    inputs = (np.arange(parameters.ports, dtype=np.int64) for _ in range(4))
    return Wta(set_arrays(parameters.constraints), *inputs)


@kernel
def decide(state: Wta, requests: Integers, priority: Integers, won: Integers) -> int:
    """Set `won[i]` to 1 for each winner, and to 0 for the others. Returns the RTL's rounds."""
    count = 0
    for i in state.queue:
        won[i] = 0
        if requests[i]:
            place = count
            while place > 0 and priority[state.walk[place - 1]] < priority[i]:
                state.walk[place] = state.walk[place - 1]
                place -= 1
            state.walk[place] = i
            count += 1

    empty_sets(state.sets)
    for place in range(count):
        if has_room(state.sets, state.walk[place]):
            take_room(state.sets, state.walk[place])
            won[state.walk[place]] = 1

    rounds = _count_rounds(state, count)
    _send_to_the_back(state, won)
    return rounds


@kernel
def _count_rounds(state: Wta, count: int) -> int:
    sets, alive, safe = state.sets, state.alive, state.safe
    for place in range(count):
        alive[place] = 1
    rounds, undecided = 0, 1
    while undecided:
        rounds, undecided = rounds + 1, 0
        empty_sets(sets)
        for place in range(count):
            safe[place] = alive[place] and has_room(sets, state.walk[place])
            if alive[place]:
                take_room(sets, state.walk[place])
        empty_sets(sets)
        for place in range(count):
            if safe[place]:
                take_room(sets, state.walk[place])
        for place in range(count):
            if alive[place] and not safe[place]:
                alive[place] = has_room(sets, state.walk[place])
                undecided += alive[place]
    return rounds


@kernel
def _send_to_the_back(state: Wta, won: Integers) -> None:
    losers = winners = 0
    for i in state.queue:
        if won[i]:
            state.walk[winners] = i
            winners += 1
        else:
            state.queue[losers] = i
            losers += 1
    for place in range(winners):
        state.queue[losers + place] = state.walk[place]


class WtaModel:
    """A winner-take-all core just out of reset, bit for bit as the RTL."""

    def __init__(self, parameters: WtaParameters, *, compiled: bool = False) -> None:
        self.parameters = parameters
        self._state, self._decide = new_wta(parameters), runner(decide, compiled)

    def decide(self, requests: ArrayLike, priority: ArrayLike = 0) -> Decision:
        """`requests` has a 0 or a 1 for each input. One number stands for all inputs."""
        won = np.zeros(self.parameters.ports, np.int64)
        rounds = self._decide(
            self._state,
            whole_numbers("requests", requests, won.shape, 1),
            whole_numbers("priority", priority, won.shape, 2**self.parameters.priority_bits - 1),
            won,
        )
        return Decision(np.flatnonzero(won).tolist(), rounds)
