"""The constants of the balancer's learning round, which its RTL and its golden model share.

They are tuned for costs in which 8 is about the time that one packet takes on a port.
"""

COST_BITS = 16
NO_ROUTE = 2**COST_BITS - 1
"""The cost of a port that does not lead to the destination."""
BUCKETS = 64
"""A destination's streams are hashed into this many buckets, and each bucket names a port."""
HALF = BUCKETS // 2
"""In a round, at most one bucket moves of the first so many, and one of the rest."""
TIE = 4
"""Two costs count as equal when they differ by less than this."""
REWARD_SHIFT = 8
"""A port's reward falls from the maximum by 2^this for each unit of cost above the least."""
MARGIN_SHIFT = 2
"""A bucket's gain is what it would save beyond TIE plus 2^-2 of the least cost. The costs of busy
ports are noisy, and a move that chases the noise only reorders packets."""
CAUTION = 16
MOVE_SHIFT = 8
"""A bucket's chance of moving is its gain over 2^MOVE_SHIFT × P, where P is the next power of two
above the least cost plus CAUTION. Faster moves make a split of a few large flows oscillate."""
DRAW_BITS = COST_BITS + 1 + MOVE_SHIFT
"""The random bits that a round takes, which are enough for the largest 2^MOVE_SHIFT × P."""
