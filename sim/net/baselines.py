"""The routings that ours is compared with. Each sends data hop by hop, by a table of estimates."""

import numpy as np

from ..kernels import kernel
from ..router.records import NONE, Record
from .links import draw
from .state import SPRAYED, State

Q_LEARNING_RATE = 0.5
"""As in Boyan and Littman's Q-routing."""


@kernel
def cheapest_link(state: State, node: int, destination: int) -> int:
    """NONE if the destination is out of reach. ECMP picks among equals anew for each packet."""
    router, sprayed = state.nodes[node], state.settings[0].method == SPRAYED
    best, least, equals = NONE, np.float32(np.inf), 0
    for link in range(router.first_link, router.first_link + router.ports):
        estimate = state.estimates[destination, link]
        if estimate < least:
            best, least, equals = link, estimate, 1
        elif sprayed and estimate == least and best != NONE:
            equals += 1
            if draw(state) % equals == 0:
                best = link
    return best


@kernel
def learn_estimate(state: State, packet: Record, destination: int, onward: int) -> None:
    """Q-routing: the last node hears, at once and for free, what this one expects of the rest.

    A data packet has no use for `delay`, so that holds the time at which it reached the last node.
    """
    if packet.link != NONE and state.estimates[destination, packet.link] < np.inf:
        rest = 0.0 if onward == NONE else state.estimates[destination, onward]
        error = packet.at - packet.delay + rest - state.estimates[destination, packet.link]
        state.estimates[destination, packet.link] += Q_LEARNING_RATE * error
    packet.delay = packet.at
