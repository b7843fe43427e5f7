"""The load balancer's golden model, its bench, and a study of it on bursty traffic."""

from .model import BalancerModel, Route, Summary
from .replay import Lookup, Replay, Report
from .splits import Split

__all__ = ["BalancerModel", "Lookup", "Replay", "Report", "Route", "Split", "Summary"]
