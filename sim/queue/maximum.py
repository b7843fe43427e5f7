"""Policies that send as many cells as the fabric allows, with random ties."""

from typing import NamedTuple

import numpy as np

from ..kernels import Integers, kernel
from ..wta.contest import NOBODY
from .claims import Contest, begin, is_free, mark, random_below


class Matching(NamedTuple):
    contest: Contest
    holder: Integers
    """By output: its input."""
    reached_from: Integers
    """By output, in the present search."""
    frontier: Integers


def new_matching(contest: Contest) -> Matching:
    return Matching(contest, *np.zeros((3, len(contest.order)), np.int64))


@kernel
def matching(
    state: Matching, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    """For a crossbar: match each input in turn, along an augmenting path."""
    begin(state.contest, port, low)
    for target in range(len(port)):
        state.holder[target] = NOBODY
    for root in state.contest.order:
        target = _nearest_free_output(state, level, root)
        while target != NOBODY:
            source = state.reached_from[target]
            state.holder[target] = source
            port[source], target = target, port[source]


@kernel
def _nearest_free_output(state: Matching, level: Integers, root: int) -> int:
    ports = len(level)
    for target in range(ports):
        state.reached_from[target] = NOBODY
    state.frontier[0], visited, listed = root, 0, 1
    while visited < listed:
        source, target = state.frontier[visited], random_below(state.contest, ports)
        visited += 1
        for _ in range(ports):
            target = target + 1 if target + 1 < ports else 0
            if level[source, target] and state.reached_from[target] == NOBODY:
                state.reached_from[target] = source
                if state.holder[target] == NOBODY:
                    return target
                state.frontier[listed] = state.holder[target]
                listed += 1
    return NOBODY


class Search(NamedTuple):
    contest: Contest
    tried: Integers
    """By depth: how many of the input's choices. The last choice is to send nothing."""
    chosen: Integers
    first: Integers
    """By depth: the output that is tried first."""


def new_search(contest: Contest) -> Search:
    return Search(contest, *np.zeros((3, len(contest.order)), np.int64))


@kernel
def exhaustive(
    state: Search, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    """For any fabric: search depth first, and cut off a branch that cannot beat the best so far."""
    ports, contest, tried, chosen = len(port), state.contest, state.tried, state.chosen
    begin(contest, port, low)
    for depth in range(ports):
        tried[depth], chosen[depth], state.first[depth] = 0, NOBODY, random_below(contest, ports)
    depth, size, best = 0, 0, 0
    while depth >= 0:
        source = contest.order[depth]
        if chosen[depth] != NOBODY:
            mark(contest, source, chosen[depth], 0)
            chosen[depth], size = NOBODY, size - 1
        if tried[depth] > ports or size + ports - depth <= best:
            tried[depth], depth = 0, depth - 1
            continue
        tried[depth] += 1
        if tried[depth] <= ports:
            target = (state.first[depth] + tried[depth]) % ports
            if not (level[source, target] and is_free(contest, source, target)):
                continue
            mark(contest, source, target, 1)
            chosen[depth], size = target, size + 1
        if size > best:
            best = size
            for place in range(ports):
                port[contest.order[place]] = chosen[place]
        depth = min(depth + 1, ports - 1)
