"""Brings into the cache what a packet will need when its turn comes. It changes no result.

A large network's tables and maps are many times the size of the cache, and a hop that waits for
each of its reads in turn takes twice as long. Each step fetches what the one before points to.
"""

from ...kernels import kernel
from ...router.records import MAP_ENTRY
from ...spp.table import set_of
from ..instructions import prefetch
from ..packets import ACK, DUMB
from ..state import LINE_BYTES, State
from ..tables import key_of, table_of

_ENTRY_BYTES = MAP_ENTRY.itemsize
_SET_BYTES = 5 * LINE_BYTES
"""The four entries of a set, at a router of four ports."""


@kernel
def fetch_packet(state: State, index: int) -> int:
    """Returns the next in its list, as the other steps do."""
    prefetch(state.packets, index * LINE_BYTES)
    return state.following[index]


@kernel
def fetch_its_node(state: State, index: int) -> int:
    packet = state.packets[index]
    prefetch(state.nodes[packet.node :], 0)
    prefetch(state.links[max(0, packet.link) :], 0)
    if packet.kind == DUMB or packet.guided:
        prefetch(state.paths[index], packet.position)
    if packet.kind != DUMB:
        onward = packet.position + (-1 if packet.kind == ACK else 2)
        prefetch(state.maps[index], packet.position * _ENTRY_BYTES)
        prefetch(state.maps[index], onward * _ENTRY_BYTES)
        prefetch(state.visited[index], packet.node >> 3)
        prefetch(state.tables.rules[packet.node :], 0)
    return state.following[index]


@kernel
def fetch_its_way(state: State, index: int) -> int:
    packet = state.packets[index]
    if packet.kind == DUMB:
        if packet.position < packet.last:
            link = state.nodes[packet.node].first_link + state.paths[index, packet.position]
            prefetch(state.links[link:], 0)
            prefetch(state.links[link:], LINE_BYTES)
            prefetch(state.queues[link], 0)
    elif packet.kind == ACK or not packet.guided:
        table, key = table_of(state, packet.node), key_of(state, packet, state.tables.key)
        keys = table.keys[set_of(table, key) * state.tables.rules[packet.node].ways]
        for offset in range(0, _SET_BYTES, LINE_BYTES):
            prefetch(keys, offset)
    return state.following[index]
