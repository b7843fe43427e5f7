"""Real routers, compiled and wired together."""

from .network import Link, RouterNetwork
from .payloads import Payload
from .wire import Crossing

__all__ = ["Crossing", "Link", "Payload", "RouterNetwork"]
