"""Which port a lookup gets: by its stream's hash, or by its flowlet."""

from typing import NamedTuple

import numpy as np

from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.formats import BUCKET_BITS, STAMP_BITS, STREAM_BITS
from ...hdl.balancer.placement_rules import (
    FLOWLET_WEIGHT,
    PACKET_WEIGHT,
    PHASE_BITS,
    PHASE_STEP,
    SPILL_MARGIN,
)
from ...hdl.balancer.rules import BUCKETS
from ...hdl.balancer.schedule import FLOWLET_WINDOW
from ..kernels import Integers, kernel
from .splits import SplitTables

STAYED, DIVERTED, NEW_FLOWLET, UNROUTABLE = range(4)
"""What can become of a lookup."""
NO_PORT = -1
_CYCLE, _TAKEN, _DUE, _WEIGHT = range(4)
"""The columns of `Flowlets.charges`."""
_LOOKUPS, _CHARGED, _COUNTED = range(3)
"""The places in `Flowlets.counts`."""


@kernel
def choose_by_hash(
    tables: SplitTables, destination: int, stream: int, up: Integers, draw_bits: int
) -> tuple[int, int]:
    """Return the port and the outcome of a lookup without flowlets.

    If the stream's bucket names a port that is not allowed, the top `draw_bits` of its hash pick
    one that is.
    """
    usable = tables.usable[destination]
    port = int(tables.buckets[destination, stream % BUCKETS])
    if usable[port] and up[port]:
        return port, STAYED
    allowed = 0
    for port in range(len(up)):
        allowed += int(usable[port] & up[port])
    to_skip = (stream >> STREAM_BITS - draw_bits) * allowed >> draw_bits
    for port in range(len(up)):
        to_skip -= int(usable[port] & up[port])
        if to_skip < 0:
            return port, DIVERTED
    return 0, UNROUTABLE


class Flowlets(NamedTuple):
    """The flowlet table, the record of recent placements, and the sizes that they follow."""

    port: Integers
    """By destination and the low bits of the stream; NO_PORT if the entry is not in use."""
    last_cycle: Integers
    surplus: Integers
    """By port, with `leak_shift` fraction bits."""
    charges: Integers
    """A ring of the latest lookups, which the surpluses count only after `placement_lag` cycles."""
    counts: Integers
    tick_shift: int
    leak_shift: int
    placement_lag: int


def empty_flowlets(parameters: BalancerParameters) -> Flowlets:
    """Return the flowlets as they are after a reset."""
    formats, lag = parameters.formats, parameters.schedule.placement_lag
    shape = parameters.destinations, 1 << formats.flowlet_bits
    return Flowlets(
        port=np.full(shape, NO_PORT, np.int64),
        last_cycle=np.zeros(shape, np.int64),
        surplus=np.zeros(parameters.ports, np.int64),
        charges=np.zeros((lag, 4), np.int64),
        counts=np.zeros(3, np.int64),
        tick_shift=formats.tick_shift,
        leak_shift=formats.leak_shift,
        placement_lag=lag,
    )


@kernel
def choose_by_flowlet(
    tables: SplitTables,
    flowlets: Flowlets,
    destination: int,
    stream: int,
    up: Integers,
    depths: Integers,
    cycle: int,
    gap_cycles: int,
) -> tuple[int, int]:
    """Return the port and the outcome of a lookup in `cycle`, which must be later than the last."""
    _count_charges(flowlets, cycle)
    phase = int(flowlets.counts[_LOOKUPS]) * PHASE_STEP % (1 << PHASE_BITS)
    flowlets.counts[_LOOKUPS] += 1
    due = int(tables.buckets[destination, phase >> PHASE_BITS - BUCKET_BITS])

    entry = stream % flowlets.port.shape[1]
    port, outcome = int(flowlets.port[destination, entry]), STAYED
    last_cycle = int(flowlets.last_cycle[destination, entry])
    if port == NO_PORT or has_been_idle(last_cycle, cycle, gap_cycles, flowlets.tick_shift):
        outcome = NEW_FLOWLET
    elif not (tables.usable[destination, port] and up[port]):
        outcome = DIVERTED
    if outcome != STAYED:
        port = _place(tables, flowlets, destination, due, up, depths)
    flowlets.port[destination, entry], flowlets.last_cycle[destination, entry] = port, cycle
    if port == NO_PORT:
        return 0, UNROUTABLE

    charge = flowlets.charges[flowlets.counts[_CHARGED] % len(flowlets.charges)]
    charge[_CYCLE], charge[_TAKEN], charge[_DUE] = cycle, port, due
    charge[_WEIGHT] = PACKET_WEIGHT + FLOWLET_WEIGHT * (outcome == NEW_FLOWLET)
    flowlets.counts[_CHARGED] += 1
    return port, outcome


@kernel
def has_been_idle(last_cycle: int, cycle: int, gap_cycles: int, tick_shift: int) -> bool:
    """Return whether the hardware's timestamps show that the gap has surely passed.

    They count whole ticks and wrap, so this is sometimes false of an idle entry, and never true of
    an active one.
    """
    elapsed = ((cycle >> tick_shift) - (last_cycle >> tick_shift)) % (1 << STAMP_BITS)
    return cycle - last_cycle > FLOWLET_WINDOW and (elapsed - 1) * (1 << tick_shift) >= gap_cycles


@kernel
def _place(
    tables: SplitTables,
    flowlets: Flowlets,
    destination: int,
    due: int,
    up: Integers,
    depths: Integers,
) -> int:
    """Return the port for a new flowlet whose bucket names `due`, or NO_PORT if none is allowed."""
    best, least = NO_PORT, 0
    for port in range(len(up)):
        if tables.usable[destination, port] and up[port]:
            if port == due and depths[port] == 0:
                return port
            score = int(depths[port] + (flowlets.surplus[port] >> flowlets.leak_shift))
            score += 0 if tables.used[destination, port] else SPILL_MARGIN
            if best == NO_PORT or score < least:
                best, least = port, score
    return best


@kernel
def _count_charges(flowlets: Flowlets, cycle: int) -> None:
    """Bring the surpluses up to date with the lookups that are old enough to show in `cycle`."""
    counts, surplus, shift = flowlets.counts, flowlets.surplus, flowlets.leak_shift
    while counts[_COUNTED] < counts[_CHARGED]:
        charge = flowlets.charges[counts[_COUNTED] % len(flowlets.charges)]
        if charge[_CYCLE] + flowlets.placement_lag > cycle:
            break
        for port in range(len(surplus)):
            # Charging every other port is the same as crediting the one that was due.
            packets = charge[_WEIGHT] * (port == charge[_TAKEN])
            packets += PACKET_WEIGHT * (port != charge[_DUE])
            surplus[port] += (packets << shift) - (surplus[port] >> shift)
        counts[_COUNTED] += 1
