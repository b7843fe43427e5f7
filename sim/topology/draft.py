"""A network as its source gives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from .network import Demands

MOST_DELAY = 100_000
LONGEST_NAME = 100
LARGEST_VALUE = 1e18
"""Of a length, a capacity or a rate."""


class Node(NamedTuple):
    id: str
    label: str = ""
    x: float = nan
    y: float = nan


class Edge(NamedTuple):
    """NaN stands for a value that is not given."""

    source: str
    target: str
    delay: float = nan
    length: float = nan
    capacity: float = nan


@dataclass(frozen=True)
class Draft:
    name: str
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    geographic: bool = False
    """Whether x and y are longitude and latitude."""
    terminals: Sequence[int] | None = None
    """The nodes between which to generate traffic, if not all."""
    demands: Demands | None = None
    notes: Sequence[str] = ()
