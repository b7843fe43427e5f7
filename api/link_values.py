"""The values that a file may give for a link, and the names that they go by."""

from neuroswitch.sim.topology.draft import LARGEST_VALUE, MOST_DELAY

RATE_UNITS = ("bps", "kbps", "mbps", "gbps", "bit/s", "kbit/s", "mbit/s", "gbit/s", "mb/s", "gb/s")


def with_units(names: tuple[str, ...], units: tuple[str, ...]) -> tuple[str, ...]:
    """Each name alone and with each unit, as in `delay (ms)`."""
    return (*names, *(f"{name} {unit}" for name in names for unit in units))


HEADINGS = {
    "delay": with_units(("delay", "latency"), ("slots", "s", "ms", "us", "µs", "ns")),
    "length": with_units(("length", "distance", "dist"), ("km", "m", "mi", "miles")),
    "capacity": with_units(("capacity", "bandwidth", "bw", "LinkSpeedRaw"), RATE_UNITS),
}
"""In the order of an `Edge`'s fields."""
RANGES = {
    "delay": (0, MOST_DELAY),
    "length": (0, LARGEST_VALUE),
    "capacity": (1 / LARGEST_VALUE, LARGEST_VALUE),
}
