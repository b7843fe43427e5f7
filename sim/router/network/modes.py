"""All that a network's simulation must know about each kind of forwarding."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ....hdl.router import RouterParameters
from ....hdl.router.hop.rules import STARTING_PERIODS
from .balancer_replay import replay_balancer
from .processor_replay import replay_processor
from .tap import Replay, Tap


class Mode(NamedTuple):
    """One kind of forwarding."""

    data_drops: tuple[str, ...]
    """The counters that count data packets, and only those."""
    patience: Callable[[RouterParameters], int]
    """Returns the most cycles for which a router may hold a payload that has no route."""
    core: str
    """The forwarder's attribute for the core that takes its decisions."""
    streams: tuple[str, ...]
    counters: tuple[str, ...]
    """That core's streams and counters, which are checked against its golden model."""
    replay: Callable[[RouterParameters, Tap, Mapping[str, int], int, bool], Replay]


MODES = {
    "hop": Mode(
        data_drops=("queue_drops", "link_drops", "route_drops", "lookup_drops", "expired"),
        # Destinations go on being found, and so prolong the wait, for a period or so after reset.
        patience=lambda router: 2 * (STARTING_PERIODS + 1) * router.hello_cycles,
        core="balancer",
        streams=("lookup", "route", "report", "summary"),
        counters=(),
        replay=replay_balancer,
    ),
    "source": Mode(
        data_drops=("queue_drops", "link_drops", "route_drops"),
        patience=lambda router: router.timeout_cycles,
        core="spp",
        streams=("lookup", "route", "reward"),
        counters=("updates", "evictions"),
        replay=replay_processor,
    ),
}
