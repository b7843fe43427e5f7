"""What a router does with a smart packet or an acknowledgment that passes. Times are in cycles."""

from ....hdl.router.packet import HEADER, HOP
from ....hdl.router.rules import HOP_CYCLES, SMART_BURST
from ...kernels import kernel
from ..records import NONE, Record

_LARGEST_REWARD = 0xFFFF
_MOST_HOP_DELAY, _MOST_HOP_LOSS = (2 ** HOP[name].width - 1 for name in ("delay", "loss"))
_MOST_DELAY, _MOST_LOSS = (2 ** HEADER[name].width - 1 for name in ("delay", "loss"))


@kernel
def admit(link: Record, now: int, interval: int) -> bool:
    """A token bucket for the smart packets that a link brings, kept as the time it is full."""
    full_at = max(link.bucket_full_at, now) + interval
    if full_at - now > SMART_BURST * interval:
        return False
    link.bucket_full_at = full_at
    return True


@kernel
def recent_drops(link: Record, now: int, hello_cycles: int) -> int:
    """An output's count of drops, which halves at every hello."""
    period = now // hello_cycles
    if period > link.drops_period:
        link.drops >>= min(period - link.drops_period, 8)
        link.drops_period = period
    return link.drops


@kernel
def count_drop(link: Record, now: int, hello_cycles: int) -> None:
    link.drops = min(recent_drops(link, now, hello_cycles) + 1, _MOST_HOP_LOSS)


@kernel
def next_port(chosen: int, hit: bool, straight: int, adaptive: bool) -> int:
    """`chosen` is the processor's port, and `straight` the destination's if it is a neighbour."""
    return straight if straight != NONE and not (adaptive and hit) else chosen


@kernel
def measure(entry: Record, waiting: int, link_delay: int, drops: int, tick_shift: int) -> None:
    """Write into the next hop's entry what data would meet on the way there."""
    entry.delay = min(waiting + link_delay + HOP_CYCLES >> tick_shift, _MOST_HOP_DELAY)
    entry.loss = drops


@kernel
def add_hop(ack: Record, entry: Record) -> None:
    """An acknowledgment has come back over the link that `entry` measured."""
    ack.delay = min(ack.delay + entry.delay, _MOST_DELAY)
    ack.loss = min(ack.loss + entry.loss, _MOST_LOSS)


@kernel
def goal(ack: Record, delay_weight: int, loss_weight: int) -> int:
    return min(delay_weight * ack.delay + loss_weight * ack.loss, _MOST_DELAY)


@kernel
def reward_for(cost: int, reward_shift: int) -> int:
    return min(_LARGEST_REWARD, (1 << reward_shift) // max(1, cost))
