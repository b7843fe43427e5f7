"""Constraint sets (Brown 1991, §2.3 to §2.5): groups of inputs of which only so many may win."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple, Self

from ..parameters import ParameterError
from .fabric import MOST_PORTS, Fabric

MOST_INPUTS = MOST_PORTS**2


class ConstraintSet(NamedTuple):
    members: tuple[int, ...]
    winners: int = 1
    """The most members that may win together."""


class Constraints:
    """Sets over the inputs 0 to `size` − 1, which may overlap. By default the last input is in one.

    Each set is given as its members, of which one may win, or as a pair (members, winners).
    """

    def __init__(self, sets: Iterable[Any], size: int | None = None) -> None:
        if isinstance(sets, str) or not isinstance(sets, Iterable):
            raise ParameterError(
                f"The sets are {sets!r:.60}; give a list, such as [[0, 1], [1, 2]]."
            )
        self.sets = tuple(checked_set(each, f"Set {place}") for place, each in enumerate(sets))
        if not self.sets:
            raise ParameterError("There are no sets; give at least one.")
        needed = 1 + max(members[-1] for members, _ in self.sets)
        if size is not None and size < needed:
            raise ParameterError(
                f"The sets name input {needed - 1}, but there are {size} inputs, counted from 0; "
                f"give {needed} or more, or leave the number out."
            )
        self.size = needed if size is None else size

    @classmethod
    def of_fabric(cls, fabric: Fabric) -> Self:
        """One set for each link. The cell from port i to port d is input i · ports + d."""
        return cls([i * fabric.ports + d for i, d in pairs] for pairs in fabric.constraint_sets)

    def __iter__(self) -> Iterator[ConstraintSet]:
        return iter(self.sets)

    @cached_property
    def sets_of(self) -> tuple[tuple[int, ...], ...]:
        """For each input, the places in `sets` of those that hold it."""
        places: list[list[int]] = [[] for _ in range(self.size)]
        for place, (members, _) in enumerate(self.sets):
            for member in members:
                places[member].append(place)
        return tuple(map(tuple, places))

    def allows(self, winners: Iterable[int]) -> bool:
        """Whether these inputs may all win together."""
        counts = Counter(place for winner in set(winners) for place in self.sets_of[winner])
        return all(count <= self.sets[place].winners for place, count in counts.items())


def checked_set(given: Any, name: str) -> ConstraintSet:
    """One set, with its members in order. Messages call it `name`."""
    members, winners = _listed(given, name), 1
    if len(members) == 2 and isinstance(members[0], Iterable) and not isinstance(members[0], str):
        members, winners = _listed(members[0], name), members[1]
    if not members:
        raise ParameterError(f"{name} is empty; give it an input, or remove it.")
    for member, count in Counter(_whole(each, 0, name, "input") for each in members).items():
        if count > 1:
            raise ParameterError(f"{name} holds input {member} more than once; give it once.")
    return ConstraintSet(tuple(sorted(map(int, members))), _whole(winners, 1, name, "winners"))


def _listed(given: Any, name: str) -> list[Any]:
    if not isinstance(given, Iterable):
        raise ParameterError(
            f"{name} is {given!r:.60}; give a list of inputs, or a pair (inputs, winners)."
        )
    # One more than there can be, so that some member is out of range or repeated.
    return list(islice(given, MOST_INPUTS + 1))


def _whole(value: Any, least: int, name: str, role: str) -> int:
    most = MOST_INPUTS - 1 + least
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
        raise ParameterError(
            f"{name} has {role} {value!r:.60}; give a whole number from {least} to {most}."
        )
    return int(value)
