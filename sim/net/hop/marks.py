"""The work that each router of the learned routing has left to do, as a bit for each destination.

The RTL's sweep visits every destination in every pass. A visit changes nothing unless something
has changed since the last one, so the model visits only the destinations that are marked.
"""

from ...kernels import kernel
from ..state import State

WORD_SHIFT = 5
WORD = 1 << WORD_SHIFT
"""The destinations that share a word of marks, which the sweep visits in as many cycles."""
EVERY = 2**WORD - 1

CHANGED, REPRICED, REPORTED = range(3)
"""The kinds of mark: the route must be chosen again, a cost may have moved, and the balancer has
had its report in this round."""
ROUTINE, URGENT = range(2)
"""The kinds of pending entry."""


@kernel
def heard_at(state: State, node: int, destination: int) -> int:
    """Return where in `heard` this router's entries for the destination start."""
    router = state.hop.routers[node]
    return router.first_link * len(state.nodes) + destination * router.ports


@kernel
def wake(state: State, node: int) -> None:
    """Have the router's sweep make at least one more whole pass."""
    state.hop.routers[node].awake_until = state.run[0].slot + state.hop.marks.shape[2]


@kernel
def mark(state: State, node: int, kind: int, destination: int) -> None:
    state.hop.marks[node, kind, destination >> WORD_SHIFT] |= 1 << (int(destination) & WORD - 1)
    wake(state, node)


@kernel
def mark_all(state: State, node: int, kind: int) -> None:
    for word in range(state.hop.marks.shape[2]):
        state.hop.marks[node, kind, word] = EVERY
    wake(state, node)


@kernel
def tell(state: State, node: int, ports: int, urgency: int, destination: int) -> None:
    """Make the destination's entry pending on each of these ports whose link is up."""
    router, bit = state.hop.routers[node], 1 << (int(destination) & WORD - 1)
    for port in range(router.ports):
        if (ports & router.up) >> port & 1:
            state.hop.pending[router.first_link + port, urgency, destination >> WORD_SHIFT] |= bit
    wake(state, node)


@kernel
def tell_all(state: State, link: int, urgency: int) -> None:
    """Make the entry of every destination pending on this link."""
    for word in range(state.hop.pending.shape[2]):
        state.hop.pending[link, urgency, word] = EVERY
    wake(state, state.links[link].tail)
