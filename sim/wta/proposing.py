"""Propose and resolve, for any fabric: inputs ask for free routes, and the strongest get them.

Nothing is kept or evicted. Where routes have several links, one challenger displaces several
holders.
"""

from ..kernels import Integers, kernel
from .contest import IN, NOBODY, OUT, Contest, grant, guard, least_wanted, strength


@kernel
def propose(
    state: Contest, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    for source in range(len(port)):
        state.role[source] = OUT
    guard(state, level)
    for round_ in range(state.rounds):
        _mark_held_links(state)
        askers = 0
        for source in range(len(port)):
            if state.role[source] == OUT and _ask(state, level, backlog, source, round_):
                state.asking[askers] = source
                askers += 1
        for source in state.asking[:askers]:
            state.role[source] = IN
            for link in state.routes[source, state.target[source]]:
                if state.best[link] != source:
                    state.role[source] = OUT
    grant(state, port, low)


@kernel
def _mark_held_links(state: Contest) -> None:
    for link in range(len(state.holder)):
        state.holder[link] = state.best[link] = NOBODY
    for source in range(len(state.role)):
        if state.role[source] != OUT:
            for link in state.routes[source, state.target[source]]:
                state.holder[link] = source


@kernel
def _ask(state: Contest, level: Integers, backlog: Integers, source: int, round_: int) -> bool:
    """Ask for the next wanted queue whose route is free, if there is one."""
    ports, least = len(level), least_wanted(state, level, source, round_)
    for step in range(1, ports + 1):
        target = (state.target[source] + step) % ports
        if level[source, target] >= least and _is_free(state, state.routes[source, target]):
            state.target[source] = target
            ours = strength(state, level, backlog, source)
            for link in state.routes[source, target]:
                rival = state.best[link]
                if rival == NOBODY or ours > strength(state, level, backlog, rival):
                    state.best[link] = source
            return True
    return False


@kernel
def _is_free(state: Contest, route: Integers) -> bool:
    held = 0
    for link in route:
        held += state.holder[link] != NOBODY
    return held == 0
