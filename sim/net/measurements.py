"""What an engine hands back. Times are in cycles, and packets are data unless a name says not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..kernels import Integers
from ..study.progress import Progress
from .scenario import Scenario


class Totals(NamedTuple):
    """Since the start of the run."""

    offered: int
    delivered: int
    dropped: int
    delay: int
    """Summed over the delivered packets, from being offered."""
    reordered: int
    """Packets that came after a later one of their demand."""


@dataclass(frozen=True)
class Measurements:
    samples: list[Totals]
    """One for each of the scenario's `sample_slots`."""
    in_flight: int
    """Found in the queues and on the wires at the end, and not worked out from the totals."""
    drops: dict[str, int]
    """By cause, over the whole run."""
    control: dict[str, int]
    """smart_sent, smart_lost, acks_received and acks_lost, over the whole run."""
    packet_hops: int
    """Links crossed by packets of every kind."""
    aftermaths: dict[int, Integers]
    """For each slot with events, as things stand at the next one or at the end: a row for each
    demand that has since lost data other than to a full queue or a lossy link. It gives the
    demand, the time of the last such loss, and the time of the last delivery."""
    routes: list[tuple[int, ...]]
    """The nodes of each route that the watched demand has at the end."""

    # The rest leave out the warm-up.
    delay_counts: Integers
    """By `delay_bin`."""
    demand_totals: Integers
    """A row of `Totals` for each demand."""
    data_sent: Integers
    control_sent: Integers
    """By arc of the network."""


Engine = Callable[[Scenario, Progress], Measurements]
