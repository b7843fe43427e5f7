"""What an engine hands back. Times are in cycles, and packets are data unless a name says not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..kernels import Integers
from ..study.progress import Progress
from .scenario import Scenario

Path = tuple[int, ...]
"""The nodes from a source to its destination."""


class Totals(NamedTuple):
    """Since the start of the run."""

    offered: int
    delivered: int
    dropped: int
    delay: int
    """Summed over the delivered packets, from being offered."""
    reordered: int
    """Packets that came after a later one of their stream."""


@dataclass(frozen=True)
class Measurements:
    samples: list[Totals]
    """One for each of the scenario's `sample_slots`."""
    in_flight: int
    """Found in the queues and on the wires at the end, and not worked out from the totals."""
    drops: dict[str, int]
    """By cause, over the whole run."""
    control: dict[str, int]
    """Counts of the routing's control packets, over the whole run."""
    packet_hops: int
    """Links crossed by packets of every kind."""
    aftermaths: dict[int, Integers]
    """For each slot with events, as things stand at the next one or at the end: a row for each
    demand that has since lost data other than to a full queue or a lossy link. It gives the
    demand, the time of the last such loss, and the time of the last delivery."""
    routes: dict[Path, float]
    """The watched demand's paths at the end, commonest first, with their shares of its packets."""

    # The rest leave out the warm-up.
    delay_counts: Integers
    """By `delay_bin`."""
    demand_totals: Integers
    """A row of `Totals` for each demand."""
    data_cycles: Integers
    control_cycles: Integers
    """By arc of the network, the time for which it carried data, and other packets."""


Engine = Callable[[Scenario, Progress], Measurements]
