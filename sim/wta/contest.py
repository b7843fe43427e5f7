"""What the policies share in which each input asks for one route, and the strongest gets it."""

from typing import NamedTuple

import numpy as np

from ...hdl.wta.arbiter_parameters import GUARD_PERIOD, RANK_BITS, ArbiterParameters, Level
from ..kernels import Integers, kernel

NOBODY = -1
OUT, IN, FORCED = range(3)
_SEVERAL, _URGENT = int(Level.SEVERAL), int(Level.URGENT)


class Contest(NamedTuple):
    rounds: int
    classes: int
    rank_shift: int
    routes: Integers
    """By input and output, the links; a short route repeats its first."""
    rota: Integers
    decisions: Integers
    target: Integers
    """By input: the output that it holds, or last asked for."""
    role: Integers
    served_at: Integers
    """By input: larger for a later grant. Inputs served together keep their order."""
    queue: Integers
    """The inputs, the one served longest ago first."""
    asking: Integers
    """The inputs that ask in this round."""
    holder: Integers
    """By link for `proposing`, and by output for `evicting`."""
    best: Integers
    """Likewise, the strongest to ask in this round."""


def new_contest(parameters: ArbiterParameters) -> Contest:
    ports, fabric = parameters.ports, parameters.switch
    longest = max(len(route) for routes in fabric.routes for route in routes)
    places = ports if parameters.policy == "evicting" else len(fabric.links)
    return Contest(
        parameters.rounds,
        parameters.classes,
        parameters.rank_shift,
        routes=np.array([[r + r[:1] * (longest - len(r)) for r in row] for row in fabric.routes]),
        rota=np.array([[NOBODY if t is None else t for t in turn] for turn in fabric.rota]),
        decisions=np.zeros(1, np.int64),
        target=np.arange(ports),
        role=np.zeros(ports, np.int64),
        served_at=np.arange(ports),
        queue=np.arange(ports),
        asking=np.zeros(ports, np.int64),
        holder=np.zeros(places, np.int64),
        best=np.full(places, NOBODY),
    )


@kernel
def guard(state: Contest, level: Integers) -> None:
    """Now and then, force the next set of routes on the rota, wherever they have cells."""
    turn, phase = divmod(state.decisions[0], GUARD_PERIOD)
    if phase == 0:
        for source, target in enumerate(state.rota[turn % len(state.rota)]):
            if target != NOBODY and level[source, target] > 0:
                state.role[source], state.target[source] = FORCED, target


@kernel
def least_wanted(state: Contest, level: Integers, source: int, round_: int) -> int:
    """In the first half of the rounds, an input with urgent cells asks for nothing else."""
    both_bits = 0
    if state.classes > 1 and 2 * round_ < state.rounds:
        for target in range(len(level)):
            both_bits |= level[source, target] & level[source, target] >> 1
    return _URGENT if both_bits else 1


@kernel
def weight(state: Contest, level: Integers, backlog: Integers, source: int) -> int:
    """The guard beats priority, which beats a fuller input, which beats a longer queue."""
    held = level[source, state.target[source]]
    rank = min(backlog[source] >> state.rank_shift, (1 << RANK_BITS) - 1)
    precedence = 2 * (state.role[source] == FORCED) + (held == _URGENT)
    return (precedence << RANK_BITS | rank) << 1 | (held >= _SEVERAL)


@kernel
def strength(state: Contest, level: Integers, backlog: Integers, source: int) -> int:
    """Of equal weights, the input served longer ago is stronger."""
    return (weight(state, level, backlog, source) + 1 << 54) - state.served_at[source]


@kernel
def grant(state: Contest, port: Integers, low: Integers) -> None:
    """Every other lap of the rota is for cells of low priority."""
    ports = len(port)
    low_lap = state.decisions[0] // GUARD_PERIOD // len(state.rota) % state.classes
    state.decisions[0] += 1
    waiting = served = 0
    for place in range(ports):
        source = state.queue[place]
        sends = int(state.role[source] != OUT)
        port[source] = (state.target[source] + 1) * sends - 1
        low[source] = low_lap * (state.role[source] == FORCED)
        state.role[source] = IN * sends
        state.queue[waiting] = state.asking[served] = source
        waiting, served = waiting + 1 - sends, served + sends
    for place in range(served):
        source = state.queue[waiting + place] = state.asking[place]
        state.served_at[source] = state.decisions[0] * ports + place
