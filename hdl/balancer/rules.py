"""The constants of the balancer's learning round, which its RTL and its golden model share.

They are tuned for costs in which 8 is about the time that one packet takes on a port.
"""

COST_BITS = 16
NO_ROUTE = 2**COST_BITS - 1
"""The cost of a port that does not lead to the destination."""
BUCKETS = 64
"""A destination's streams are hashed into this many buckets, and each bucket names a port."""
TIE = 4
"""Two costs count as equal when they differ by less than this."""
REWARD_SHIFT = 8
"""A port's reward falls from the maximum by 2^this for each unit of cost above the least."""
CAUTION = 128
MOVE_SHIFT = 5
"""One bucket moves for each 2^MOVE_SHIFT × P that the buckets could gain in all, where P is the
next power of two above the least cost plus CAUTION. Faster moves make the split oscillate."""
DRAW_BITS = 24
"""The random bits that a round takes, which are enough for the largest 2^MOVE_SHIFT × P."""
