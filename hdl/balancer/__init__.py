"""The load balancer: a replacement for an ECMP or link-aggregation hash that learns its split."""

from .balancer import Balancer
from .parameters import BalancerParameters

__all__ = ["Balancer", "BalancerParameters"]
