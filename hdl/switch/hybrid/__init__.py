"""The large switch of Brown (1991), §4.10: shared-memory switches that feed Banyans."""

from .hybrid import Hybrid
from .parameters import HybridParameters

__all__ = ["Hybrid", "HybridParameters"]
