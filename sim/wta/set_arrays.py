"""Constraint sets as arrays, for kernels."""

from typing import NamedTuple

import numpy as np

from ...hdl.wta.constraints import Constraints
from ..kernels import Integers, kernel


class SetArrays(NamedTuple):
    first: Integers
    """Input i is in the sets `places[first[i] : first[i + 1]]`."""
    places: Integers
    capacity: Integers
    """By set."""
    taken: Integers
    """By set: its winners so far."""


def set_arrays(constraints: Constraints) -> SetArrays:
    return SetArrays(
        np.cumsum([0, *map(len, constraints.sets_of)], dtype=np.int64),
        np.array([place for places in constraints.sets_of for place in places], np.int64),
        np.array([winners for _, winners in constraints], np.int64),
        np.zeros(len(constraints.sets), np.int64),
    )


@kernel
def empty_sets(sets: SetArrays) -> None:
    for place in range(len(sets.taken)):
        sets.taken[place] = 0


@kernel
def has_room(sets: SetArrays, member: int) -> bool:
    """Whether none of the sets of `member` is full."""
    for entry in range(sets.first[member], sets.first[member + 1]):
        if sets.taken[sets.places[entry]] >= sets.capacity[sets.places[entry]]:
            return False
    return True


@kernel
def take_room(sets: SetArrays, member: int) -> None:
    for entry in range(sets.first[member], sets.first[member + 1]):
        sets.taken[sets.places[entry]] += 1
