"""Why packets are dropped."""

from amaranth.lib.data import StructLayout

DROP_NOTES = {
    "malformed": "Packets that are cut short or otherwise impossible, and payloads for nobody.",
    "oversize": "Packets with too long a payload.",
    "expired": "Packets beyond the hop limit.",
    "mismatched": "Packets whose map does not match this router and the link that they came by.",
    "rate_limited": "Smart packets beyond a link's allowance.",
    "control_drops": "Smart packets and acknowledgments with no room, or no link onward.",
    "queue_drops": "Data packets that found their queue full.",
    "link_drops": "Data packets whose next hop is no neighbour that is up.",
    "route_drops": "Payloads from the local port for which no route was found in time.",
}

DROPS = StructLayout(dict.fromkeys(DROP_NOTES, 1))
"""A pulse for each cause."""
