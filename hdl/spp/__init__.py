"""The smart packet processor of Kocak, Seeber and Terzioglu (2003)."""

from .parameters import SppParameters
from .processor import SmartPacketProcessor

__all__ = ["SmartPacketProcessor", "SppParameters"]
