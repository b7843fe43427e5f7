"""The routings that ours is compared with. Each sends data hop by hop, by a table of estimates."""

import numpy as np

from ...kernels import kernel
from ...router.hop.forwarding import stream_hash
from ...router.records import NONE, Record
from ..links import draw
from ..state import HASHED, SPRAYED, State

Q_LEARNING_RATE = 0.5
"""As in Boyan and Littman's Q-routing."""


@kernel
def cheapest_link(state: State, node: int, destination: int, source: int, stream: int) -> int:
    """Return the link with the least estimate, or NONE if the destination is out of reach.

    Among equal links, ECMP picks at random for each packet, or else by a hash of the stream.
    """
    first, estimates = state.nodes[node].first_link, state.estimates[destination]
    best, least, equals = NONE, np.float32(np.inf), 0
    for link in range(first, first + state.nodes[node].ports):
        if estimates[link] < least:
            best, least, equals = link, estimates[link], 1
        elif estimates[link] == least:
            equals += 1
    to_skip, method = 0, state.settings[0].method
    if best != NONE and equals > 1 and method == SPRAYED:
        to_skip = draw(state) % equals
    elif best != NONE and equals > 1 and method == HASHED:
        # A switch hashes the destination too, so it is mixed in as part of the router's salt.
        to_skip = (
            stream_hash(source + 1, stream, (int(node) + 1) * 2053 + int(destination)) % equals
        )
    while to_skip:
        best += 1
        to_skip -= int(estimates[best] == least)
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
