"""Keep and evict: connections last from slot to slot, and the inputs left out challenge them."""

from typing import NamedTuple

import numpy as np

from ...hdl.wta.arbiter_parameters import (
    EVICTING_GUARD_PERIOD,
    RANK_BITS,
    ArbiterParameters,
    Level,
)
from ..kernels import Integers, kernel

NOBODY = -1
_SEVERAL, _URGENT = int(Level.SEVERAL), int(Level.URGENT)
_OUT, _HOLDING, _PROPOSING, _FORCED = range(4)


class Evicting(NamedTuple):
    rounds: int
    classes: int
    backlog_bits: int
    links: Integers
    """By input, output and layer. A route that skips a layer has a link of its own there."""
    rota: Integers
    target: Integers
    """By input: the output that it holds, or last asked for."""
    role: Integers
    served_at: Integers
    """By input: larger for a later grant, and then for a higher port."""
    decisions: Integers
    claim: Integers
    """By link: the strongest claim on it in this round; 0 for none."""
    strength: Integers


def new_evicting(parameters: ArbiterParameters) -> Evicting:
    ports, fabric = parameters.ports, parameters.switch
    layer_of = {link: number for number, layer in enumerate(fabric.layers) for link in layer}
    links = np.zeros((ports, ports, len(fabric.layers)), np.int64)
    for source, routes in enumerate(fabric.routes):
        for target, route in enumerate(routes):
            links[source, target] = route[0]
            for link in layer_of.keys() & route:
                links[source, target, layer_of[link]] = link
    return Evicting(
        parameters.rounds,
        parameters.classes,
        parameters.backlog_bits,
        links,
        rota=np.array([[NOBODY if t is None else t for t in turn] for turn in fabric.rota]),
        target=np.arange(ports),
        role=np.zeros(ports, np.int64),
        served_at=np.arange(ports),
        decisions=np.zeros(1, np.int64),
        claim=np.zeros(len(fabric.links), np.int64),
        strength=np.zeros(ports, np.int64),
    )


@kernel
def evict(
    state: Evicting, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    ports, role, target = len(port), state.role, state.target
    turn, phase = divmod(state.decisions[0], EVICTING_GUARD_PERIOD)
    lap, turn = divmod(turn, len(state.rota))
    for source in range(ports):
        forced = state.rota[turn, source] if phase == 0 else NOBODY
        if forced != NOBODY and level[source, forced] > 0:
            role[source], target[source] = _FORCED, forced
        else:
            held, top = level[source, target[source]], 0
            for other in range(ports):
                top = max(top, level[source, other])
            keeps = role[source] != _OUT and held > 0 and (held == _URGENT or top < _URGENT)
            role[source] = _HOLDING if keeps else _OUT

    _stake_claims(state, level, backlog, False)
    for round_ in range(state.rounds):
        for source in range(ports):
            if role[source] == _OUT:
                _propose(state, level, source)
        _stake_claims(state, level, backlog, round_ < state.rounds - 1)
        for source in range(ports):
            if role[source] == _PROPOSING:
                role[source] = _HOLDING
            for link in state.links[source, target[source]]:
                if state.claim[link] != state.strength[source]:
                    role[source] = _OUT

    state.decisions[0] += 1
    for source in range(ports):
        port[source] = NOBODY if role[source] == _OUT else target[source]
        low[source] = role[source] == _FORCED and lap % state.classes == 1
        if role[source] != _OUT:
            state.served_at[source] = state.decisions[0] * ports + source


@kernel
def _propose(state: Evicting, level: Integers, source: int) -> None:
    """Ask for the next of the best queues: those with a free route, then those of higher level."""
    ports, best, choice = len(level), 0, NOBODY
    target = state.target[source]
    for _ in range(ports):
        target = target + 1 if target + 1 < ports else 0
        claims = 0
        for layer in range(state.links.shape[2]):
            claims |= state.claim[state.links[source, target, layer]]
        held = level[source, target]
        merit = (held + 4 * (claims == 0) + 8 * (held == _URGENT)) * (held > 0)
        if merit > best:
            best, choice = merit, target
    if choice != NOBODY:
        state.role[source], state.target[source] = _PROPOSING, choice


@kernel
def _stake_claims(state: Evicting, level: Integers, backlog: Integers, evict_ties: bool) -> None:
    """The guard beats priority, which beats a heavier queue, which beats waiting longer."""
    for link in range(len(state.claim)):
        state.claim[link] = 0
    for source in range(len(level)):
        role, target = state.role[source], state.target[source]
        if role == _OUT:
            state.strength[source] = -1
            continue
        held = level[source, target]
        rank = min(backlog[source] >> state.backlog_bits - RANK_BITS - 1, (1 << RANK_BITS) - 1)
        weight = 32 * (role == _FORCED) + 16 * (held == _URGENT) + 2 * rank + (held >= _SEVERAL)
        challenges = evict_ties and role == _PROPOSING
        strength = (2 * weight + challenges + 1 << 54) - state.served_at[source]
        state.strength[source] = strength
        for link in state.links[source, target]:
            state.claim[link] = max(state.claim[link], strength)
