"""The cores' registers from outside: drivers, the buses that they run on, and a golden model."""

from .bus import Bus, BusError
from .driver import Driver, RegisterError
from .drivers import (
    BalancerDriver,
    HopRouterDriver,
    RouterDriver,
    SppDriver,
    SwitchDriver,
    driver_for,
)

__all__ = [
    "BalancerDriver",
    "Bus",
    "BusError",
    "Driver",
    "HopRouterDriver",
    "RegisterError",
    "RouterDriver",
    "SppDriver",
    "SwitchDriver",
    "driver_for",
]
