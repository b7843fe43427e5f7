"""Real routers, compiled and wired together."""

from .network import Link, RouterNetwork
from .payloads import Payload

__all__ = ["Link", "Payload", "RouterNetwork"]
