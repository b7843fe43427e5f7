"""The smart packet processor's golden model, its floating-point reference and its bench."""

from .model import Entry, Lookups, Rewards, Route, SppModel

__all__ = ["Entry", "Lookups", "Rewards", "Route", "SppModel"]
