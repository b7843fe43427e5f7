"""The routers of the learned routing, as they are just after reset."""

import numpy as np

from ....hdl.balancer.rules import BUCKETS
from ....hdl.router.hop.packet import UNREACHABLE
from ....hdl.router.hop.rules import STARTING_PERIODS
from ...router.hop.meter import METER
from ...router.hop.routes import ENTRY, ROUTE, start_route
from ...router.records import NONE, Records, record_type
from ..state import LINE_BYTES, HopRouters, new_records
from ..timing import report_cycles
from .marks import WORD
from .periods import NEVER

ROUTER = record_type(
    "first_link ports up awake_until starting ageing destinations "
    "report_cycles balancer_free_at round_ends_at found_in"
)
"""`up` has the links that it routes over. `starting` counts hello periods down, and `ageing` says
that it has unreachable destinations. `found_in` is the last slot in which a report was due."""
PORT = record_type(
    "advertisement resending rests_until paced_until reply_at silent_periods busy_counted"
)
"""`advertisement` is the packet being filled. The next may not go before `paced_until`, and routine
entries wait until `rests_until`."""

ROUTE_BYTES = 2 * LINE_BYTES
"""A destination's buckets fill one line of the cache, and its route the next."""
assert ROUTE.itemsize + BUCKETS <= ROUTE_BYTES


def hop_routers(nodes: Records, links: int) -> HopRouters:
    size, words = len(nodes), -(-len(nodes) // WORD)
    memory = new_records(np.dtype(np.uint8), max(2, size) ** 2 * ROUTE_BYTES)
    shape, strides = (max(2, size),) * 2, (max(2, size) * ROUTE_BYTES, ROUTE_BYTES)
    routes: Records = np.ndarray(shape, ROUTE, memory, BUCKETS, strides)
    for node in range(size):
        own = routes[node, node]
        start_route(own)
        own.distance = own.least_distance = 0
    return HopRouters(
        routers=new_records(
            ROUTER,
            size,
            first_link=nodes["first_link"],
            ports=nodes["ports"],
            starting=STARTING_PERIODS + 1,
            report_cycles=[report_cycles(ports) for ports in nodes["ports"].tolist()],
        ),
        ports=new_records(PORT, links, advertisement=NONE, reply_at=NEVER),
        meters=new_records(METER, links, missing=1),
        routes=routes,
        buckets=np.ndarray((*shape, BUCKETS), np.uint8, memory, 0, (*strides, 1)),
        heard=new_records(ENTRY, size * links, distance=UNREACHABLE),
        marks=np.zeros((size, 3, words), np.int64),
        pending=np.zeros((links, 2, words), np.int64),
        costs=np.zeros(int(nodes["ports"].max(initial=1)), np.int64),
    )
