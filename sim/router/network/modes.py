"""All that a network's simulation must know about each kind of forwarding."""

from collections.abc import Callable
from typing import NamedTuple

from ....hdl.router import RouterParameters
from ....hdl.router.hop.rules import STARTING_PERIODS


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
    replay: str
    """The `module:function` that checks them. It is only named, so that a station's RTL does not
    seem to depend on the golden models."""


MODES = {
    "hop": Mode(
        data_drops=("queue_drops", "link_drops", "route_drops", "lookup_drops", "expired"),
        # Destinations go on being found, and so prolong the wait, for a period or so after reset.
        patience=lambda router: 2 * (STARTING_PERIODS + 1) * router.hello_cycles,
        core="balancer",
        streams=("lookup", "route", "report", "summary"),
        counters=(),
        replay=f"{__package__}.balancer_replay:replay_balancer",
    ),
    "source": Mode(
        data_drops=("queue_drops", "link_drops", "route_drops"),
        patience=lambda router: router.timeout_cycles,
        core="spp",
        streams=("lookup", "route", "reward"),
        counters=("updates", "evictions"),
        replay=f"{__package__}.processor_replay:replay_processor",
    ),
}
