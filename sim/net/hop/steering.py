"""The link that a router of the learned routing gives to a data packet."""

from ....hdl.balancer.rules import BUCKETS
from ....hdl.router.hop.rules import STRAY_ROOM_SHIFT
from ...kernels import kernel
from ...router.hop.forwarding import next_port, stream_hash
from ...router.records import NONE, Record
from ..instructions import prefetch
from ..links import waiting_beats
from ..state import State


@kernel
def balanced_link(state: State, packet: Record) -> int:
    """Return the packet's next link, or NONE if it has no route, and count any detour."""
    route = state.hop.routes[packet.node, packet.destination]
    port = balanced_port(
        state, packet.node, packet.destination, packet.source, packet.stream, packet.detours
    )
    if port == NONE:
        return NONE
    packet.detours += not route.feasible >> port & 1
    link = state.hop.routers[packet.node].first_link + port
    # A large network's routes do not fit in the cache, so the next one is fetched on the way.
    ahead = state.hop.buckets[state.heads[link], packet.destination]
    prefetch(ahead, 0)
    prefetch(ahead, BUCKETS)
    return link


@kernel
def balanced_port(
    state: State, node: int, destination: int, source: int, stream: int, detours: int
) -> int:
    """Return the port for a packet of this stream, or NONE. A node's address is its number + 1."""
    router, route = state.hop.routers[node], state.hop.routes[node, destination]
    bucket = stream_hash(source + 1, stream, node + 1) % BUCKETS
    crowded = 0
    if not route.feasible & router.up:
        limit = state.settings[0].queue_beats >> STRAY_ROOM_SHIFT
        for port in range(router.ports):
            crowded |= int(waiting_beats(state, router.first_link + port) >= limit) << port
    proposed = int(state.hop.buckets[node, destination, bucket])
    return next_port(route, proposed, detours, router.up, crowded)
