"""Packet switches around the arbiter, after Brown (1991), §4.9 and §4.10."""

from .parameters import SwitchParameters
from .switch import Switch

__all__ = ["Switch", "SwitchParameters"]
