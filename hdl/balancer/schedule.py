"""How many cycles each part of the balancer takes."""

from typing import TYPE_CHECKING

from .formats import BUCKETS

if TYPE_CHECKING:
    from .parameters import BalancerParameters

TABLE_LATENCY = 3
"""From accepting a lookup to holding its bucket and its group in registers."""


class Schedule:
    """Latencies, in cycles. The RTL lines its pipelines up by them, and the model keeps time."""

    def __init__(self, parameters: "BalancerParameters") -> None:
        ports, processor = parameters.ports, parameters.processor.schedule
        self.allowed = TABLE_LATENCY + 1
        self.choose = self.allowed + processor.pick
        self.lookup_latency = self.choose + 2
        self.lookup_room = self.lookup_latency + 1

        self.ask = 2
        self.rewards = ports + 3
        self.sweep = max(self.ask + processor.lookup_latency + 1, self.rewards + ports + 3)
        self.summary_latency = self.sweep + BUCKETS + 6
        learned = self.rewards + 4 + ports * processor.same_key_interval + processor.reward_visible
        self.report_interval = max(
            self.summary_latency, ports * processor.same_key_interval, -(-learned // 2)
        )
        self.same_destination_interval = max(self.report_interval, learned)
        self.clearing = parameters.destinations
