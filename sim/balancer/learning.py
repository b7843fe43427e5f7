"""One round of learning: what a report of each port's cost does to a destination's buckets."""

from ...hdl.balancer.rules import (
    BUCKETS,
    CAUTION,
    HALF,
    MARGIN_SHIFT,
    MOVE_SHIFT,
    NO_ROUTE,
    REWARD_SHIFT,
    TIE,
)
from ...hdl.spp.formats import REWARD_BITS
from ..bits import bit_length
from ..kernels import Integers, kernel
from ..spp.rule import Rule
from ..spp.table import Table, apply_reward, look_up

_TOP_REWARD = 2**REWARD_BITS - 1


@kernel
def learn_round(
    rule: Rule,
    table: Table,
    key: Integers,
    buckets: Integers,
    costs: Integers,
    restart: bool,
    draw: int,
) -> tuple[int, int, bool]:
    """Teach the processor these costs, and move buckets toward the port that it ranks best.

    `restart` spreads all the buckets afresh, and must be set in a destination's first round. `draw`
    is a random word. Returns the mean cost of the buckets, a mask of the ports that they use, and
    whether any bucket was worth moving. With no usable port, the round changes nothing.
    """
    usable, least = 0, NO_ROUTE
    for port in range(rule.ports):
        usable |= int(costs[port] != NO_ROUTE) << port
        least = min(least, int(costs[port]))
    if not usable:
        return NO_ROUTE, 0, False
    # The lookup comes before the rewards, so that the hardware need not wait for them.
    best, _ = look_up(rule, table, key, rule.ports, 0, usable)
    for port in range(rule.ports):
        if usable >> port & 1:
            apply_reward(rule, table, key, port, reward_for(int(costs[port]) - least))
    return move_buckets(buckets, costs[: rule.ports], least, best, restart, draw)


@kernel
def reward_for(excess: int) -> int:
    """Return the reward of a port that costs `excess` more than the least costly one."""
    return max(0, _TOP_REWARD - (excess << REWARD_SHIFT))


@kernel
def move_buckets(
    buckets: Integers, costs: Integers, least: int, best: int, restart: bool, draw: int
) -> tuple[int, int, bool]:
    """Make one pass over the buckets, and return what `learn_round` returns.

    Each bucket adds what it would gain on the `best` port to a sum that starts at random, and the
    bucket at which the sum overflows moves. So its chance of moving is in proportion to its gain.
    The second half starts a new sum from the inverted draw, so the halves seldom move together.
    """
    overflow = 1 << bit_length(least + CAUTION) + MOVE_SHIFT
    margin = TIE + (least >> MARGIN_SHIFT)
    gains, spread_to = draw & overflow - 1, -1
    total, used, unsettled = 0, 0, False
    for bucket in range(BUCKETS):
        port = int(buckets[bucket])
        if bucket == HALF:
            gains = ~draw & overflow - 1
        if restart or costs[port] == NO_ROUTE:
            port = spread_to = _next_tied(costs, least, spread_to)
        elif costs[port] > least + margin:
            unsettled = True
            if gains < overflow:
                gains += max(0, int(costs[port]) - int(costs[best]) - margin)
                port = best if gains >= overflow else port
        buckets[bucket] = port
        total += int(costs[port])
        used |= 1 << port
    return total // BUCKETS, used, unsettled


@kernel
def _next_tied(costs: Integers, least: int, port: int) -> int:
    """Return the next port after this one, in round robin, whose cost ties with the least."""
    while True:
        port = port + 1 if port + 1 < len(costs) else 0
        if costs[port] != NO_ROUTE and costs[port] - least < TIE:
            return port
