"""The cognitive packet router of Kocak, Seeber and Terzioglu (2003), with all its parts."""

from .parameters import RouterParameters
from .router import Router

__all__ = ["Router", "RouterParameters"]
