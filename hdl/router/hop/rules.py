"""The constants of hop forwarding, which the RTL and the network model share.

Costs and distances are in ticks. The figures in these notes are for the default tick of 4 cycles
and for packets of 32 beats, so that a packet takes 8 ticks on a link.
"""

from math import exp

CROSSING_CYCLES = 96
"""Added to each link's measured delay, for the time that a packet takes to cross a router."""
MAX_DELAY = 2**16 - 1
"""A link's delay counts as at most so many ticks."""
DELAY_HYSTERESIS_SHIFT = 3
"""A newly measured delay replaces the old one only if they differ by more than 1 + 2^-3 of the old
one. Every change of a delay is advertised to the whole network, so jitter must not cause any."""

SAMPLE_TICKS = 64
"""An output's utilisation and queue are sampled this often."""
LOAD_AVERAGE_SHIFT = 3
QUEUE_AVERAGE_SHIFT = 2
"""Their moving averages are over 2^3 and 2^2 samples, and have that many fraction bits."""
QUEUE_PRICE_SHIFT = 1
"""The price keeps all but so many of the queue's fraction bits, so a tick of waiting costs 2."""
DROP_TICKS = 8
"""A packet that is dropped for want of room counts as this much offered load."""
MAX_LOAD = 2 * SAMPLE_TICKS - 1
PRICES = tuple(
    round(256 * exp(min(3, 10 * (load / SAMPLE_TICKS - 0.9)))) for load in range(MAX_LOAD + 1)
)
"""The price of an output, by the ticks of load offered to it in a sample. It rises before a queue
forms, which is what keeps the split of traffic steady."""
FREE_TICKS = 96
"""So much of every link's price is waived. The short queues of a lightly loaded link come
and go too quickly to steer by, and passing them on would only keep the advertisements busy."""

LOSS_AVERAGE_SHIFT = 6
"""A link's loss is a moving average over 2^6 packets."""
LOSS_PRICE_SHIFT = 1
"""The price of loss is its share in 65,536ths over 2^1, so a link that loses 1% costs 328 more."""

CHANGE_TICKS = 8
CHANGE_SHIFT = 4
"""A link's price, or a surcharge that is advertised, is replaced only by one that differs by more
than 8 ticks plus 2^-4 of the old value. So a lightly loaded network is silent."""
CALM = 16
"""A destination whose surcharge is below this has no congestion on its way, so its traffic can be
spread afresh when its shortest paths change."""
ROUND_TICKS = 512
"""Each destination gets at most one round of learning in this time."""
BUDGET_SHIFT = 7
"""Advertisements that are not urgent take at most 2^-7 of a link's time."""

MAX_DETOURS = 7
"""A packet may take so many hops that lead no nearer to its destination. It then keeps to the base
routes, which have no loops."""
MAX_STRAY_HOPS = 31
"""A packet that meets routers with no base route is dropped once its detours reach this number."""
STRAY_PERIODS = 3
"""A router that has lost its base route sends packets the last way that it knew, for at most so
many hello periods. That is usually long enough for a new sequence number to bring a route."""
STRAY_ROOM_SHIFT = 2
"""Such packets may use only 2^-2 of a queue, so that they cannot crowd out the other traffic."""
FORGET_PERIODS = 63
"""A destination is forgotten once it has been unreachable for so many hello periods."""
STARTING_PERIODS = 3
"""After reset, the local inputs hold a payload that has no route, until so many hello periods have
ended with no new destination."""
