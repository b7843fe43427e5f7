"""How many cycles each part of the balancer takes."""

from typing import TYPE_CHECKING

from amaranth.utils import ceil_log2

from ..spp.schedule import REWARD_ROOM
from .formats import FLOWLET_BANKS
from .rules import BUCKETS

if TYPE_CHECKING:
    from .parameters import BalancerParameters

TABLE_LATENCY = 4
"""Cycles from accepting a lookup to holding its bucket's port and its allowed ports."""
WRITE_LEAD = 1
"""A lookup sees the table writes of up to this many cycles after it is accepted."""
FLOWLET_READ = 5
"""Cycles from the index of a flowlet's entry to the choice between its port and a new one."""
FLOWLET_WINDOW = FLOWLET_READ + 1
"""A lookup up to this many cycles after another reads its entry before that one is written."""
SWEEP_LATENCY = 9
"""Cycles from reading a bucket in a sweep to writing it back."""


class Schedule:
    """Latencies, in cycles. The RTL lines its pipelines up by them, and the model keeps time."""

    def __init__(self, parameters: "BalancerParameters") -> None:
        self._plan_lookup(parameters)
        self._plan_round(parameters)
        self.clearing = parameters.destinations
        """Cycles after reset until a report can be accepted."""
        self.clearing_flowlets = parameters.flowlets // FLOWLET_BANKS
        """Cycles after reset until a lookup can be accepted."""
        self.startup = max(self.clearing, self.clearing_flowlets)

    def _plan_lookup(self, parameters: "BalancerParameters") -> None:
        self.place = 2 + ceil_log2(parameters.ports)
        """Cycles from a lookup's split to the port that a new flowlet would take."""
        self.placement_lag = self.place + 2
        """A placement counts the lookups that were accepted at least this many cycles earlier."""
        self.choose = 1 + (
            self.place if parameters.flowlets else parameters.processor.schedule.pick
        )
        """Cycles from a lookup's split to its choice of port."""
        self.flowlet_lead = TABLE_LATENCY + self.place - FLOWLET_READ
        """Cycles from accepting a lookup to reading its flowlet's entry, which is done late."""
        self.gap_read = self.flowlet_lead + FLOWLET_READ - 2
        """Cycles from accepting a lookup to reading the gap that applies to it."""
        self.lookup_latency = TABLE_LATENCY + self.choose + 1
        self.lookup_room = self.lookup_latency + 1
        """Lookups that may be accepted and not yet answered: the least that never stalls."""

    def _plan_round(self, parameters: "BalancerParameters") -> None:
        """Plan a round. Its steps count from its start, a cycle after the report is accepted."""
        ports, processor = parameters.ports, parameters.processor.schedule
        self.ask = 1
        self.reward_pace = 1 if ports <= REWARD_ROOM else processor.same_key_interval
        """Cycles between rewards, such that the processor's queue always has room for them."""
        first_reward = ports + 4
        last_reward = first_reward + (ports - 1) * self.reward_pace
        # The sweep needs the processor's answer from its third cycle, and the ties from its fourth.
        self.sweep = max(self.ask + processor.lookup_latency - 1, last_reward - 3)
        self.first_write = self.sweep + SWEEP_LATENCY
        self.finish = self.first_write + BUCKETS
        """The cycle in which the sweep's totals are complete, and the group is written."""
        self.summary_latency = self.finish + 2

        learning = ports * processor.same_key_interval
        visible = first_reward + learning - processor.same_key_interval + processor.reward_visible
        # Any two rounds outlast the rewards of the first, so only the latest round can hold one up.
        self.report_interval = max(self.summary_latency + 1, learning, -(-visible // 2))
        self.same_destination_interval = max(self.report_interval, visible - self.ask)
