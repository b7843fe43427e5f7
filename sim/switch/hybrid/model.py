"""The slot-level model of the hybrid switch.

Its queues are those of the queueing study, with a row for each link from a memory to a Banyan: row
b·r + g joins memory g to Banyan b, where a Banyan has r ports.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from amaranth.utils import exact_log2

from ...kernels import Integers, kernel
from ...queue import queues as q


class Stages(NamedTuple):
    banyan_bits: int
    """Of the number of Banyans, which is also the number of inputs to a memory."""
    fill: Integers
    """By memory: the cells that it holds."""
    arbiters: Any


def new_hybrid(
    ports: int, banyan_ports: int, buffer: int | None, arbiters: Any
) -> tuple[q.Queues, Stages]:
    """`buffer` is of each memory, as are the queues' `backlog_sums` and `backlog_counts`."""
    queues = q.new_queues(banyan_ports, buffer, inputs=ports)
    fill, sums = np.zeros((2, banyan_ports), np.int64)
    stages = Stages(exact_log2(ports // banyan_ports), fill, arbiters)
    return queues._replace(backlog_sums=sums), stages


@cache
def hybrid_loop(decide: Callable[..., None]) -> Callable[[q.Queues, Stages, q.Arrivals], None]:
    """The kernel that runs some slots. Cells are numbered by the whole switch's ports."""

    def run_slots(queues: q.Queues, stages: Stages, arrivals: q.Arrivals) -> None:
        start, size = 0, len(stages.fill)
        level, backlog, port, low = queues.level, queues.backlog, queues.port, queues.low
        for end in arrivals.ends:
            _store(queues, stages, arrivals.cells, start, end)
            for memory in range(size):
                queues.backlog_sums[memory] += stages.fill[memory]
                queues.backlog_counts[stages.fill[memory]] += 1
            for banyan in range(1 << stages.banyan_bits):
                rows = slice(banyan * size, (banyan + 1) * size)
                decide(stages.arbiters, banyan, level[rows], backlog[rows], port[rows], low[rows])
            q.send(queues, q.list_senders(queues))
            for row in range(len(port)):
                stages.fill[row & size - 1] -= port[row] >= 0
            queues.registers[q.SLOT] += 1
            start = end

    run_slots.__qualname__ = f"run_hybrid_{decide.__name__}"  # As in `slot_loop`.
    return run_slots


@kernel
def _store(queues: q.Queues, stages: Stages, cells: Integers, start: int, end: int) -> None:
    """Admit each cell whose queue is shorter than its memory's free space.

    The cells are renumbered by their queues, in place.
    """
    bits, banyan_bits = queues.bits, stages.banyan_bits
    port_bits = bits + banyan_bits
    for index in range(start, end):
        memory, target = (
            cells[index] >> port_bits + banyan_bits,
            cells[index] & (1 << port_bits) - 1,
        )
        row = (target & (1 << banyan_bits) - 1) << bits | memory
        queue = cells[index] = q.queue_number(bits, 0, row, target >> banyan_bits)
        if queues.tally[queue, q.HELD] < queues.buffer - stages.fill[memory]:
            stages.fill[memory] += 1
            q.admit(queues, cells, index, index + 1)
        else:
            queues.tally[queue, q.LOST] += 1
