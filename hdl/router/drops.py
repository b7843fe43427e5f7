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
"""The counters of source forwarding, each with its meaning."""

HOP_DROP_NOTES = {
    "malformed": DROP_NOTES["malformed"],
    "oversize": DROP_NOTES["oversize"],
    "expired": DROP_NOTES["expired"],
    "lookup_drops": "Data packets so short and close together that the shared lookup fell behind.",
    "route_drops": "Data packets whose destination is unknown or has no route.",
    "queue_drops": DROP_NOTES["queue_drops"],
    "link_drops": "Data packets whose link went down while they waited for it.",
    "control_drops": "Entries of advertisements that came too fast, and must be sent again.",
    "table_drops": "Entries of advertisements whose new destination did not fit in the tables.",
}
"""The counters of hop forwarding, each with its meaning."""

DROPS = StructLayout(dict.fromkeys(DROP_NOTES, 1))
"""A pulse for each cause in source forwarding."""
