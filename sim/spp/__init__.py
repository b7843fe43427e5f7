"""The smart packet processor's golden model, its floating-point reference and its bench."""

from .controls import Learned, Reading
from .model import Entry, Route, SppModel
from .transactions import Lookups, Rewards

__all__ = ["Entry", "Learned", "Lookups", "Reading", "Rewards", "Route", "SppModel"]
