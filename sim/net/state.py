"""Everything that the model of a network holds, as arrays for kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels import Integers
from ..router.records import Records, record_type

LEARNED, FIXED, SPRAYED, Q_ROUTING = range(4)
"""How data finds its way: by its source's route, or hop by hop from `State.estimates`."""

CAUSES = ("queue_full", "link_down", "link_loss", "no_route", "source_full", "expired")
QUEUE_FULL, LINK_DOWN, LINK_LOSS, NO_ROUTE, SOURCE_FULL, EXPIRED = range(len(CAUSES))

SETTINGS = record_type(
    "method slot_cycles queue_packets local_cycles hop_limit "
    "hello_cycles timeout_cycles smart_interval tick_shift reward_shift delay_weight loss_weight "
    "crossing agent probe entry payload shortest_wire adaptive pair_key address_bits"
)
RUN = record_type(
    "slot free_packet free_packets random busy_links busy_nodes hops "
    "smart_sent smart_lost acks_received acks_lost"
)
"""`free_packet` heads a list of `free_packets`. `random` is for what no router decides."""

PACKET = record_type("next kind guided slot demand link at born sequence last position delay loss")
"""`next` links it into one list. It came by `link`, at cycle `at`. Its map ends at `last`."""

LIST = record_type("first last length")
WAITING = record_type("demand born sequence")
"""Data in a local queue, which takes no packet from the pool until it leaves."""

LINK = record_type(
    "tail head reverse up delay width data_time control_time lossy free_at busy "
    "drops drops_period bucket_full_at data_sent control_sent"
)
"""One direction. A link of capacity n has the queues and the smart packets of `width` = n links.
It loses a packet if 32 random bits are below `lossy`."""
FINE_BITS = 10
"""A link's two times and `free_at` are in 2^-10 cycles, which keeps a fast link's rate exact."""

NODE = record_type(
    "first_link ports link_up first_flow flows next_flow first_row "
    "first_waiting waiting held_since asked_at gave_up_at sends_at delivers_at"
)
"""Its links are numbered from `first_link`, by port."""

DEMAND = record_type(
    "source destination flow offered delivered dropped delay newest reordered lost_at delivered_at"
)
"""`flow` is its place in `State.flows` while it has one. `newest` is the last sequence seen."""


class Tables(NamedTuple):
    """The fields of every router's `Table`, stacked. `rules` has a record for each router."""

    rules: Records
    keys: Integers
    rewarded_at: Integers
    rows: Integers
    """Overlapping rows, so that each router's entries are only as wide as its ports need."""
    byte_hashes: Integers
    updates: Integers
    random: Integers
    key: Integers
    """Room to build a key in."""


class State(NamedTuple):
    settings: Records
    run: Records
    nodes: Records
    links: Records
    demands: Records
    packets: Records
    maps: Records
    """By packet and place."""
    visited: Integers
    """By smart packet, a bit for each node in its map, which saves searching the map."""
    wheel: Records
    """Lists of the packets on the wires, by their slot of arrival, modulo the wheel's length."""
    queues: Records
    """By link: data, and then control packets."""
    local_queues: Records
    """A ring for each node."""
    busy_links: Integers
    busy_nodes: Integers
    flows: Records
    flow_demands: Integers
    costs: Integers
    routes: NDArray[np.uint8]
    """By flow and slot, the ports to take. A route ends where it reaches the destination."""
    tables: Tables
    estimates: NDArray[np.float32]
    """By destination and link, the cost of going that way, for the routings that do not learn."""
    drops: Integers
    """Of data, by cause."""
    delay_counts: Integers
