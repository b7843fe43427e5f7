"""Source forwarding, with the smart, dumb and acknowledgment packets of Kocak et al. (2003)."""

from .forwarder import SourceForwarder

__all__ = ["SourceForwarder"]
