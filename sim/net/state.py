"""Everything that the model of a network holds, as arrays for kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels import Integers
from ..router.records import Records, mixed_record_type, record_type

FROM_SOURCE, BALANCED, FIXED, SPRAYED, HASHED, Q_ROUTING = range(6)
"""How data finds its way: by its source's route, by each router's balancer, or in one of four ways
from `State.estimates`."""

CAUSES = ("queue_full", "link_down", "link_loss", "no_route", "source_full", "expired")
QUEUE_FULL, LINK_DOWN, LINK_LOSS, NO_ROUTE, SOURCE_FULL, EXPIRED = range(len(CAUSES))

SETTINGS = record_type(
    "method ranks_by_cost slot_cycles queue_packets local_cycles hop_limit destinations "
    "hello_cycles timeout_cycles smart_interval tick_shift reward_shift delay_weight loss_weight "
    "contended crossing agent probe entry payload shortest_wire advertising stall_beats "
    "adaptive pair_key address_bits queue_beats ack_room smart_room spare_packets"
)
RUN = record_type(
    "slot free_packet free_packets random busy_links busy_nodes busy_switches busy_controllers "
    "hops smart_sent smart_lost acks_received acks_lost advertisements_sent advertisements_lost "
    "period_ends_at sample_at reply_at"
)
"""`free_packet` heads a list of `free_packets`. `random` is for what no router decides."""

LINE_BYTES = 64
"""Of the processor's cache. Arrays of records start on a line, and a packet fills one."""

PACKET = mixed_record_type(
    LINE_BYTES,
    int64="at born sequence delay",
    int32="demand link beats",
    int16="node source destination last position loss",
    uint16="stream",
    int8="kind guided slot detours",
)
"""It comes to `node` by `link` at `at`. Its map ends at `last`; it is `position` links along."""

LIST = record_type("first last length beats")
"""Only the queues of a switch or a controller count their `beats`."""
WAITING = record_type("demand stream born sequence")
"""Data in a local queue, which takes no packet from the pool until it leaves."""

LINK = record_type(
    "head reverse up delay lossy free_at busy_time sent control_busy_time busy tail width "
    "data_time control_time drops drops_period bucket_full_at overflows",
)
"""One direction. A link of capacity n has the queues and the smart packets of `width` = n links.
It loses a packet if 32 random bits are below `lossy`."""
FINE_BITS = 10
"""A link's times and `free_at` are in 2^-10 cycles, which keeps a fast link's rate exact."""

NODE = mixed_record_type(
    2 * LINE_BYTES,
    int64="first_link ports local_ports link_up first_row waiting sends_at looks_at "
    "first_waiting first_flow flows next_flow held_since asked_at gave_up_at delivers_at",
)
"""Its links are numbered from `first_link`, by port. A held packet is left until `looks_at`."""

SWITCH = record_type("first_link links ports first_port first_queue room long_beats lookup asking")
"""Its `ports` are its `links` and then its local ports. An input admits a packet while what it has
stored, plus the packet's own queue, is within `room`. A queue of `long_beats` keeps its connection.
`lookup` is the cycles that its router adds to the usual crossing, and `asking` has the inputs that
hold packets."""
PORT = record_type(
    "waiting target ends_at input_gap reserved_until granted_at started_at stored sends_at "
    "beats source free_at output_gap promised_until"
)
"""A port of a switch. As an input, it has packets `waiting` for some outputs, `stored` beats,
and a latest connection to `target`. A local input is busy until `sends_at`. As an output, it has
`beats` waiting for it at all the inputs, and was last granted to `source`. The gaps are the cycles
for which each side will idle before it can have another partner."""
CONTROLLER = record_type("first_port waiting last_served free_at lookup_cycles")
"""`waiting` has a bit for each input."""

DEMAND = record_type(
    "source destination flow offered delivered dropped delay reordered lost_at delivered_at"
)
"""`flow` is its place in `State.flows` while it has one."""


SPARE_ROWS = 2
"""Of an entry in `Tables`: one for its key and `rewarded_at`, and one for its threshold."""


def new_records(kind: np.dtype[Any], shape: int | tuple[int, ...], **values: Any) -> Records:
    spacious = np.zeros(np.prod(shape) * kind.itemsize + LINE_BYTES, np.uint8)
    records: Records = np.ndarray(shape, kind, spacious, -spacious.ctypes.data % LINE_BYTES)
    for name, value in values.items():
        records[name] = value
    return records


class Tables(NamedTuple):
    """The fields of every router's `Table`, stacked. `rules` has a record for each router.

    The next three are views of one array, in which a key, its `rewarded_at` and its entry lie side
    by side. Their rows overlap, so that each router's entries are only as wide as its ports need:
    from its `first_row`, an entry takes a row for each port and `SPARE_ROWS` more.
    """

    rules: Records
    keys: Records
    rewarded_at: Integers
    entries: Records
    byte_hashes: Integers
    updates: Integers
    random: Integers
    key: Integers
    """Room to build a key in."""


class Offers(NamedTuple):
    """Data packets in the order in which they are offered."""

    slot: Integers
    demand: Integers
    stream: Integers


class HopRouters(NamedTuple):
    """What the routers of the learned routing know. The arrays are empty for any other routing."""

    routers: Records
    ports: Records
    meters: Records
    """These two are by the link that leaves the port."""
    routes: Records
    buckets: NDArray[np.uint8]
    """These two are by node and destination, and are views of one array."""
    heard: Records
    """By node, destination and port, what the neighbour on that port has advertised."""
    marks: Integers
    """By node, kind of mark and word, a bit for each of the word's destinations."""
    pending: Integers
    """By link, urgency and word, the destinations whose entries are waiting to be advertised."""
    costs: Integers
    """Room to build a report in."""


class State(NamedTuple):
    settings: Records
    run: Records
    nodes: Records
    links: Records
    heads: NDArray[np.int16]
    """Of the links again, so that those of one node lie together."""
    demands: Records
    newest: Integers
    """By demand and stream, the latest sequence number that has been delivered."""
    packets: Records
    following: NDArray[np.int32]
    """Each packet is in one list, and this is the next in it."""
    maps: Records
    """By smart packet or acknowledgment, and place."""
    paths: NDArray[np.uint8]
    """By data packet or guided one, the ports to take."""
    visited: Integers
    """By smart packet, a bit for each node in its map, which saves searching the map."""
    entries: Records
    """By advertisement, its entries."""
    wheel: Records
    """Lists of the packets on the wires, by their slot of arrival, modulo the wheel's length."""
    queues: Records
    """By link: data, and then control packets."""
    local_queues: Records
    """A ring for each node."""
    switches: Records
    """These seven are empty unless the routers are `contended`."""
    controllers: Records
    ports: Records
    """By node and port, from `first_port`, with the local ones last."""
    control_queues: Records
    """By port, as an input."""
    switch_queues: Records
    """By node, input and output, from `first_queue`."""
    busy_switches: Integers
    busy_controllers: Integers
    busy_links: Integers
    busy_nodes: Integers
    flows: Records
    flow_demands: Integers
    costs: Integers
    routes: NDArray[np.uint8]
    """By flow and slot, the ports to take."""
    route_hops: NDArray[np.uint8]
    tables: Tables
    hop: HopRouters
    estimates: NDArray[np.float32]
    """By destination and link, the cost of going that way, for the routings that do not learn."""
    drops: Integers
    """Of data, by cause."""
    delay_counts: Integers
