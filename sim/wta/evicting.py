"""Keep and evict, for a crossbar: connections last, and the inputs left out challenge them.

An evicted input asks for its next queue, so a run of evictions follows an augmenting path.
"""

from ..kernels import Integers, kernel
from .contest import FORCED, IN, NOBODY, OUT, Contest, grant, guard, least_wanted, strength, weight


@kernel
def evict(
    state: Contest, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    _keep(state, level)
    for round_ in range(state.rounds):
        askers = 0
        for source in range(len(port)):
            state.asking[askers] = source
            askers += state.role[source] == OUT
        for source in state.asking[:askers]:
            target = _next_target(state, level, source, least_wanted(state, level, source, round_))
            if target != NOBODY:
                state.target[source], rival = target, state.best[target]
                ours = strength(state, level, backlog, source)
                if rival == NOBODY or ours > strength(state, level, backlog, rival):
                    state.best[target] = source
        # Two rivals that evicted each other an even number of times would never take turns.
        even_last = round_ == state.rounds - 1 and state.rounds % 2 == 0
        for source in state.asking[:askers]:
            if state.best[state.target[source]] == source:
                _challenge(state, level, backlog, source, not even_last)
    grant(state, port, low)


@kernel
def _keep(state: Contest, level: Integers) -> None:
    """Keep each connection that still has cells, unless urgent ones or the guard need its ports."""
    for source in range(len(level)):
        state.holder[source] = NOBODY
        wanted = level[source, state.target[source]] >= least_wanted(state, level, source, 0)
        state.role[source] *= wanted
    guard(state, level)
    for source in range(len(level)):
        target, role = state.target[source], state.role[source]
        holder = state.holder[target]
        if holder == NOBODY:
            state.holder[target] = NOBODY if role == OUT else source
        elif role == FORCED:
            state.holder[target], state.role[holder] = source, OUT
        else:
            state.role[source] = OUT


@kernel
def _next_target(state: Contest, level: Integers, source: int, least: int) -> int:
    """The next queue of at least this level whose output is free, or else is not."""
    ports, after, best = len(level), state.target[source], 0
    for target in range(ports):
        merit = 256 * (state.holder[target] == NOBODY) + 128 * (target > after) + 127 - target
        best = max(best, merit * (level[source, target] >= least))
    return 127 - best % 128 if best else NOBODY


@kernel
def _challenge(state: Contest, level: Integers, backlog: Integers, source: int, ties: bool) -> None:
    target = state.target[source]
    holder, state.best[target] = state.holder[target], NOBODY
    if holder != NOBODY:
        if ties:
            wins = weight(state, level, backlog, source) >= weight(state, level, backlog, holder)
        else:
            wins = strength(state, level, backlog, source) > strength(state, level, backlog, holder)
        if not wins:
            return
        state.role[holder] = OUT
    state.holder[target], state.role[source] = source, IN
