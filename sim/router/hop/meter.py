"""How a router measures each link: its distance, its load and queue, and its loss."""

import numpy as np

from ....hdl.router.hop.packet import LOSS_BITS, NUMBER_BITS, SURCHARGE_BITS
from ....hdl.router.hop.rules import (
    CHANGE_SHIFT,
    CHANGE_TICKS,
    CROSSING_CYCLES,
    DELAY_HYSTERESIS_SHIFT,
    DROP_TICKS,
    FREE_TICKS,
    LOAD_AVERAGE_SHIFT,
    LOSS_AVERAGE_SHIFT,
    LOSS_PRICE_SHIFT,
    MAX_DELAY,
    MAX_LOAD,
    PRICES,
    QUEUE_AVERAGE_SHIFT,
    QUEUE_PRICE_SHIFT,
)
from ...kernels import kernel
from ..records import Record, record_type

METER = record_type("distance price load queue loss_out loss_in expected missing", np.int32)
"""One link. `load` and `queue` are moving averages, with their fraction bits. `loss_in` is
measured here, and `loss_out` by the neighbour. `expected` is the number of the next packet in."""

_PRICES = np.array(PRICES)
_MAX_PRICE = 2**SURCHARGE_BITS - 1
_MAX_LOSS = 2**LOSS_BITS - 1


@kernel
def has_changed(old: int, new: int) -> bool:
    """Return whether a price or a surcharge has moved enough to be worth passing on."""
    return abs(new - old) > CHANGE_TICKS + (old >> CHANGE_SHIFT)


@kernel
def measure_distance(meter: Record, delay: int, tick_shift: int) -> None:
    """Take a hello's measure of the link's delay, in cycles. The distance is 0 until the first."""
    old, new = int(meter.distance), min(1 + (delay + CROSSING_CYCLES >> tick_shift), MAX_DELAY)
    if not old or abs(new - old) > 1 + (old >> DELAY_HYSTERESIS_SHIFT):
        meter.distance = new


@kernel
def take_sample(meter: Record, busy: int, drops: int, waiting: int, tick_shift: int) -> bool:
    """End a sample, and return whether the link's price has changed.

    `busy` is the number of cycles in which the output had a beat to offer, `drops` the packets that
    found its queue full, and `waiting` the beats in that queue now.
    """
    offered = min((busy >> tick_shift) + DROP_TICKS * drops, MAX_LOAD)
    meter.load += offered - (meter.load >> LOAD_AVERAGE_SHIFT)
    meter.queue += (waiting >> tick_shift) - (meter.queue >> QUEUE_AVERAGE_SHIFT)
    price = _PRICES[meter.load >> LOAD_AVERAGE_SHIFT] + (meter.queue >> QUEUE_PRICE_SHIFT)
    price = min(max(0, price + (meter.loss_out >> LOSS_PRICE_SHIFT) - FREE_TICKS), _MAX_PRICE)
    changed = has_changed(int(meter.price), price)
    if changed:
        meter.price = price
    return changed


@kernel
def count_arrival(meter: Record, number: int) -> None:
    """Note a packet's number. A gap may have swallowed an advertisement, and shows a lossy link.

    Any gap counts as one loss, so that a burst of losses is soon forgiven.
    """
    gap = int(number % (1 << NUMBER_BITS) != meter.expected)
    meter.expected = (number + 1) % (1 << NUMBER_BITS)
    meter.missing |= gap
    meter.loss_in += gap * _MAX_LOSS - meter.loss_in >> LOSS_AVERAGE_SHIFT
