"""The constants by which a new flowlet is placed, which the RTL and the golden model share.

A port's score is in packets, and the least score wins. docs/balancer.md gives the rule.
"""

PACKET_WEIGHT = 4
"""A packet adds this to its port's surplus, because it foretells more packets of its flowlet."""
FLOWLET_WEIGHT = 8
"""A flowlet's first packet adds this much more, because no queue shows that flowlet yet."""
SPILL_MARGIN = 32
"""This is added to the score of a usable port that none of the destination's buckets names."""
PHASE_BITS = 16
PHASE_STEP = 40503
"""Each lookup draws the bucket in the top bits of a phase that advances by this step. It is the
golden ratio's share of a turn, so even a short run of lookups samples the buckets evenly."""
