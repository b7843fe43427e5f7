"""Policies that take each input's cells in order of arrival: FIFO, windows and output queueing."""

from typing import NamedTuple

import numpy as np

from ..kernels import Integers, kernel
from ..wta.contest import NOBODY
from .claims import Contest, begin, is_free, mark
from .queues import HELD, Queues, queue_number


class InOrder(NamedTuple):
    contest: Contest
    window: int
    blocks: int
    """0 if the cells have crossed the fabric already, and wait at their outputs."""
    queues: Queues
    cursor: Integers
    """By queue: its first cell that has not competed in this slot."""
    untried: Integers
    """By queue: the cells from the cursor on."""
    hopes: Integers
    """By input: its queues that have not been found blocked in this slot."""


def new_in_order(contest: Contest, queues: Queues, window: int, *, blocks: bool = True) -> InOrder:
    cursor, untried = np.zeros((2, len(queues.tally)), np.int64)
    hopes = np.zeros(len(queues.backlog), np.int64)
    return InOrder(contest, window, int(blocks), queues, cursor, untried, hopes)


@kernel
def in_order(
    state: InOrder, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    """The first cells compete; then the second cells of the inputs that lost, and so on."""
    contest, queues = state.contest, state.queues
    begin(contest, port, low)
    for source in range(len(port)):
        _rewind(state, level, source)
    for _ in range(state.window):
        competing = False
        for source in contest.order:
            if state.hopes[source] == 0:
                continue
            competing = True
            high, target = _oldest_untried(state, level, source)
            queue = queue_number(queues.bits, high, source, target)
            if not state.blocks or is_free(contest, source, target):
                mark(contest, source, target, 1)
                port[source], low[source], state.hopes[source] = target, 1 - high, 0
            else:
                state.hopes[source] -= state.untried[queue] == queues.tally[queue, HELD]
                state.untried[queue] -= 1
                state.cursor[queue] = queues.link[state.cursor[queue]]
        if not competing:
            break


@kernel
def _rewind(state: InOrder, level: Integers, source: int) -> None:
    queues = state.queues
    state.hopes[source] = 0
    for target in range(len(level)):
        for high in range(2 if level[source, target] else 0):
            queue = queue_number(queues.bits, high, source, target)
            state.cursor[queue], state.untried[queue] = (
                queues.link[queue],
                queues.tally[queue, HELD],
            )
            state.hopes[source] += state.untried[queue] > 0


@kernel
def _oldest_untried(state: InOrder, level: Integers, source: int) -> tuple[int, int]:
    """Its class and output.

    At an input, cells of one slot go by their place in the store, so that a blocked head stays the
    head. At an output, they go in this slot's random order of the ports.
    """
    earliest, oldest = (1 << 62, 0), (0, NOBODY)
    for target in state.contest.order:
        for high in range(2 if level[source, target] else 0):
            queue = queue_number(state.queues.bits, high, source, target)
            if state.untried[queue]:
                cell = state.cursor[queue]
                turn = (state.queues.arrived[cell], cell * state.blocks)
                if turn < earliest:
                    earliest, oldest = turn, (high, target)
    return oldest
