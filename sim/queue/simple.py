"""Policies that make one pass and never undo a choice: greedy, wavefront and the random manager."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...hdl.wta.fabric import Fabric
from ..kernels import Integers, kernel
from ..wta.contest import NOBODY
from .claims import Contest, begin, is_free, mark, random_below


@kernel
def greedy(
    contest: Contest, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    """Each input, in a random order, takes a random one of its queues whose route is still free."""
    begin(contest, port, low)
    for source in contest.order:
        choices = 0
        for target in range(len(port)):
            if level[source, target] and is_free(contest, source, target):
                choices += 1
                if random_below(contest, choices) == 0:
                    port[source] = target
        if choices:
            mark(contest, source, port[source], 1)


class Wavefront(NamedTuple):
    contest: Contest
    decisions: Integers


def new_wavefront(contest: Contest) -> Wavefront:
    return Wavefront(contest, np.zeros(1, np.int64))


@kernel
def wavefront(
    state: Wavefront, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    """Sweep the wrapped diagonals of the request matrix, starting one further on in each slot."""
    ports, contest = len(port), state.contest
    begin(contest, port, low)
    for wave in range(ports):
        diagonal = (state.decisions[0] + wave) % ports
        # Except on a crossbar, the cells of one diagonal may collide, so their order counts.
        for source in contest.order:
            target = diagonal - source + (ports if source > diagonal else 0)
            if (
                port[source] == NOBODY
                and level[source, target]
                and is_free(contest, source, target)
            ):
                mark(contest, source, target, 1)
                port[source] = target
    state.decisions[0] += 1


class Manager(NamedTuple):
    contest: Contest
    onward: Integers
    """By link: the links that leave the node at its end, padded with NOBODY."""
    output: Integers
    """By link: the output at its end, or NOBODY."""


def new_manager(contest: Contest, fabric: Fabric) -> Manager:
    leaving = defaultdict(list)
    for link, (start, _) in enumerate(fabric.links):
        leaving[start].append(link)
    onward = np.full((len(fabric.links), max(map(len, leaving.values()))), NOBODY)
    for link, (_, end) in enumerate(fabric.links):
        onward[link, : len(leaving[end])] = leaving[end]
    output = np.full(len(fabric.links), NOBODY)
    output[contest.routes[0, :, -1]] = np.arange(fabric.ports)
    return Manager(contest, onward, output)


@kernel
def random_manager(
    state: Manager, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    """Set the fabric at random, blind to the queues, and send whatever that happens to connect."""
    set_at_random(state, port, low)
    for source in range(len(port)):
        if port[source] != NOBODY and level[source, port[source]] == 0:
            port[source] = NOBODY


@kernel
def set_at_random(state: Manager, port: Integers, low: Integers) -> None:
    """Each input takes a random free link at each node, so all settings of a node are as likely."""
    contest = state.contest
    begin(contest, port, low)
    for source in contest.order:
        link = contest.routes[source, 0, 0]
        while link != NOBODY and state.output[link] == NOBODY:
            arrived_on, link, choices = link, NOBODY, 0
            for way in range(state.onward.shape[1]):
                onward = state.onward[arrived_on, way]
                if onward != NOBODY and not contest.taken[onward]:
                    choices += 1
                    if random_below(contest, choices) == 0:
                        link = onward
            if link != NOBODY:
                contest.taken[link] = 1
        if link != NOBODY:
            port[source] = state.output[link]
