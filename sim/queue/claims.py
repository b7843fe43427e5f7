"""Claims on a fabric's links within a slot, as the baseline policies make them."""

from typing import NamedTuple

import numpy as np

from ...hdl.prng import LARGEST_SEED
from ...hdl.wta.fabric import Fabric
from ..kernels import Integers, kernel
from ..prng import next_random
from ..wta.contest import NOBODY


class Contest(NamedTuple):
    """What a policy needs to hand out routes one at a time, to inputs in a random order."""

    routes: Integers
    """By input, output and step. A short route is padded with its last link."""
    taken: Integers
    """By link."""
    order: Integers
    random: Integers
    """The generator's one word."""


def new_contest(fabric: Fabric, seed: int) -> Contest:
    steps = max(len(route) for routes in fabric.routes for route in routes)
    padded = [[r + r[-1:] * (steps - len(r)) for r in routes] for routes in fabric.routes]
    word = np.random.default_rng(seed).integers(1, LARGEST_SEED, 1, np.int64)
    taken = np.zeros(len(fabric.links), np.int64)
    return Contest(np.array(padded), taken, np.arange(fabric.ports), word)


@kernel
def begin(contest: Contest, port: Integers, low: Integers) -> None:
    """Free every link, and shuffle the inputs."""
    for link in range(len(contest.taken)):
        contest.taken[link] = 0
    order = contest.order
    for place in range(len(order)):
        port[place], low[place] = NOBODY, 0
        other = random_below(contest, place + 1)
        order[place], order[other] = order[other], order[place]


@kernel
def random_below(contest: Contest, limit: int) -> int:
    contest.random[0] = next_random(contest.random[0])
    return contest.random[0] * limit >> 32


@kernel
def is_free(contest: Contest, source: int, target: int) -> bool:
    taken = 0
    for step in range(contest.routes.shape[2]):
        taken |= contest.taken[contest.routes[source, target, step]]
    return taken == 0


@kernel
def mark(contest: Contest, source: int, target: int, taken: int) -> None:
    for step in range(contest.routes.shape[2]):
        contest.taken[contest.routes[source, target, step]] = taken
