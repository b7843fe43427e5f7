"""Bursty streams over parallel links: the balancer's model against the usual ways to choose.

Time is in slots, and the fastest link sends one packet a slot. Each stream is silent for a while,
and then sends a burst in which it has a packet in every second slot on average.
"""

from .baselines import by_random_links, by_static_hash
from .learned import CYCLES_PER_SLOT, REPORT_SLOTS, by_balancer
from .links import Outcome
from .traffic import Bursts

__all__ = [
    "CYCLES_PER_SLOT",
    "REPORT_SLOTS",
    "Bursts",
    "Outcome",
    "by_balancer",
    "by_random_links",
    "by_static_hash",
]
