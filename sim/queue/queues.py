"""The switch's queues, and the one slot loop that every policy runs in."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from amaranth.utils import ceil_log2

from ...hdl.wta.arbiter_parameters import Level
from ..kernels import Integers, kernel

MOST_CELLS = 1 << 20
"""In all queues together."""
MOST_COUNTED_WAIT = 1 << 16
"""Longer waits share the last bin of the histogram. Means and maxima are still exact."""

HELD, TAIL, SENT, LOST, WAITED, LONGEST = range(6)
"""Columns of `Queues.tally`."""
SLOT, FREE, DIGEST, EMPTY_GRANTS = range(4)
"""Entries of `Queues.registers`."""

_SEVERAL, _URGENT = int(Level.SEVERAL), int(Level.URGENT)
_DIGEST_PRIME, _DIGEST_FACTOR = (1 << 40) - 87, 4_194_301

Decide = Callable[[Any, Integers, Integers, Integers, Integers], None]


class Queues(NamedTuple):
    """A linked list of cells for each class, input and output; see `queue_number`."""

    bits: int
    buffer: int
    link: Integers
    """The first cell of each queue, and after those, by cell, the next in its list."""
    arrived: Integers
    """By cell: its slot."""
    tally: Integers
    registers: Integers
    level: Integers
    backlog: Integers
    port: Integers
    low: Integers
    senders: Integers
    digest_weights: Integers
    backlog_sums: Integers
    """By input, over the slots, after arrivals."""
    backlog_counts: Integers
    """How often an input has held so many cells, after arrivals."""
    wait_counts: Integers
    """By class and wait."""


class Arrivals(NamedTuple):
    """The cells of some consecutive slots."""

    ends: Integers
    """By slot: the number of cells up to its end."""
    cells: Integers
    """The number of each one's queue."""


@kernel
def queue_number(bits: int, high: Any, source: Any, target: Any) -> Any:
    return (high << bits | source) << bits | target


def new_queues(ports: int, buffer: int | None, *, inputs: int | None = None) -> Queues:
    """More `inputs` than ports hold the queues of several fabrics, for cells of low priority."""
    bits, inputs = ceil_log2(ports), inputs or ports
    count = 2 << ceil_log2(inputs) + bits
    tally = np.zeros((count, 8), np.int64)  # A row fills one cache line.
    tally[:, TAIL] = np.arange(count)
    return Queues(
        bits,
        buffer or MOST_CELLS,
        link=np.arange(1, count + MOST_CELLS + 1),
        arrived=np.zeros(count + MOST_CELLS, np.int64),
        tally=tally,
        registers=np.array([0, count, 0, 0], np.int64),
        level=np.zeros((inputs, ports), np.int64),
        backlog=np.zeros(inputs, np.int64),
        port=np.zeros(inputs, np.int64),
        low=np.zeros(inputs, np.int64),
        senders=np.zeros(inputs, np.int64),
        digest_weights=np.array([pow(_DIGEST_FACTOR, n + 2, _DIGEST_PRIME) for n in range(inputs)]),
        backlog_sums=np.zeros(inputs, np.int64),
        backlog_counts=np.zeros(MOST_CELLS + 1, np.int64),
        wait_counts=np.zeros((2, MOST_COUNTED_WAIT + 1), np.int64),
    )


@cache
def slot_loop(decide: Decide) -> Callable[[Queues, Any, Arrivals], None]:
    """The kernel that runs the slots of some arrivals under a policy."""

    def run_slots(queues: Queues, state: Any, arrivals: Arrivals) -> None:
        start = 0
        for end in arrivals.ends:
            admit(queues, arrivals.cells, start, end)
            _observe(queues)
            decide(state, queues.level, queues.backlog, queues.port, queues.low)
            send(queues, list_senders(queues))
            queues.registers[SLOT] += 1
            start = end

    # Numba names its symbols and cache files after the function, so each policy needs its own name.
    run_slots.__qualname__ = f"run_slots_{decide.__name__}"
    return run_slots


@kernel
def admit(queues: Queues, cells: Integers, start: int, end: int) -> None:
    bits, tally, link, level = queues.bits, queues.tally, queues.link, queues.level
    slot, free, mask = queues.registers[SLOT], queues.registers[FREE], (1 << bits) - 1
    in_a_class = len(tally) >> 1
    for index in range(start, end):
        queue = _unsigned(cells[index])
        source, target = _unsigned((queue & in_a_class - 1) >> bits), _unsigned(queue & mask)
        if queues.backlog[source] >= queues.buffer:
            tally[queue, LOST] += 1
            continue
        cell = _unsigned(free)
        free = link[cell]
        queues.arrived[cell] = slot
        link[_unsigned(tally[queue, TAIL])] = cell
        held = tally[queue, HELD] + 1
        tally[queue, TAIL], tally[queue, HELD] = cell, held
        queues.backlog[source] += 1
        raised = _URGENT if queue >= in_a_class else min(held, _SEVERAL)
        level[source, target] = max(level[source, target], raised)
    queues.registers[FREE] = free


@kernel
def _observe(queues: Queues) -> None:
    for source in range(len(queues.backlog)):
        backlog = _unsigned(queues.backlog[source])
        queues.backlog_sums[source] += backlog
        queues.backlog_counts[backlog] += 1


@kernel
def list_senders(queues: Queues) -> int:
    """Without a branch that the processor would mispredict. This also digests the grants."""
    count, mixed = 0, 0
    for source in range(len(queues.port)):
        target = queues.port[source]
        queues.senders[_unsigned(count)] = source
        count += target >= 0
        mixed += (2 * target + 2 + queues.low[source]) * queues.digest_weights[source]
    queues.registers[DIGEST] = (queues.registers[DIGEST] * _DIGEST_FACTOR + mixed) % _DIGEST_PRIME
    return count


@kernel
def send(queues: Queues, count: int) -> None:
    bits, tally, link, level = queues.bits, queues.tally, queues.link, queues.level
    slot, free = queues.registers[SLOT], queues.registers[FREE]
    for index in range(count):
        source = _unsigned(queues.senders[index])
        target = _unsigned(queues.port[source])
        if target >= len(level) or level[source, target] == 0:
            queues.registers[EMPTY_GRANTS] += 1
            continue
        ordinary = queue = _unsigned(queue_number(bits, 0, source, target))
        urgent, high = 0, 0
        if level[source, target] == _URGENT:
            high = int(queues.low[source] == 0 or tally[ordinary, HELD] == 0)
            queue = _unsigned(queue_number(bits, high, source, target))
            urgent = int(not high or tally[queue, HELD] > 1)
        cell = _unsigned(link[queue])
        link[queue], link[cell] = link[cell], free
        free = cell
        tally[queue, HELD] -= 1
        tally[queue, TAIL] += (queue - cell) * (tally[queue, HELD] == 0)
        queues.backlog[source] -= 1
        level[source, target] = max(_URGENT * urgent, min(tally[ordinary, HELD], _SEVERAL))

        wait = _unsigned(slot - queues.arrived[cell])
        tally[queue, SENT] += 1
        tally[queue, WAITED] += wait
        tally[queue, LONGEST] = max(tally[queue, LONGEST], wait)
        queues.wait_counts[high, min(wait, MOST_COUNTED_WAIT)] += 1
    queues.registers[FREE] = free


@kernel
def _unsigned(index: int) -> int:
    """The same number. The mask spares the compiled code from allowing for a negative index."""
    return index & (1 << 62) - 1
