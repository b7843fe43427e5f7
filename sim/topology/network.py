"""A network as the studies see it: nodes by index, links, and the traffic asked of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from ...hdl.errors import NeuroswitchError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_NODES = 2000
MOST_EDGES = 100_000
_MOST_LISTED = 12

Indices = NDArray[np.int64]
Reals = NDArray[np.float64]


class NetworkError(NeuroswitchError, ValueError):
    """A network or its demands cannot be used as given."""


class Demands(NamedTuple):
    """One entry for each ordered pair of nodes that has traffic. Only the rates' ratios matter."""

    source: Indices
    target: Indices
    rate: Reals


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    ids: tuple[str, ...]
    labels: tuple[str, ...]
    """They may repeat. A node without one has its id here."""
    links: Indices
    """L×2 node indices, the lower first. Undirected, each pair once, with no self-loops."""
    capacity: Reals
    """Of each direction of a link. The median link has 1."""
    delay: Reals
    """In slots, and at least 1."""
    positions: Reals | None
    """N×2 in a plane, for pictures. NaN for a node whose place is not known."""
    demands: Demands
    assumptions: tuple[str, ...] = ()

    def node(self, name: str) -> int:
        """The index of the node with this id, or else with this label. Exact letter case wins."""
        name = name.strip()
        for by_name, key in zip(self._names, (name, name, *[folded(name)] * 2), strict=True):
            found = by_name.get(key, ())
            if len(found) == 1:
                return found[0]
            if found:
                ids = listed([self.ids[node] for node in found])
                raise NetworkError(
                    f"{name!r:.60} names {len(found)} nodes of {self.name}; "
                    f"give one of their ids: {ids}."
                )
        known = listed([self.describe(node) for node in range(len(self.ids))])
        raise NetworkError(f"{self.name} has no node {name!r:.60}; give an id or a label: {known}.")

    def knows(self, name: str) -> bool:
        """Whether any node has this id or label."""
        return any(folded(name.strip()) in by_name for by_name in self._names[2:])

    def describe(self, node: int) -> str:
        """A node as a message names it."""
        id, label = self.ids[node], self.labels[node]
        return id if id == label else f"{id} ({label})"

    def short_name(self, node: int) -> str:
        """A node as a result names it: its label, with its id if the label alone would not do."""
        by_id, by_label = self._names[:2]
        label = self.labels[node]
        return label if (by_id.get(label) or by_label[label]) == [node] else self.describe(node)

    @cached_property
    def degrees(self) -> Indices:
        """How many links each node has."""
        return np.bincount(self.links.ravel(), minlength=len(self.ids))

    @cached_property
    def components(self) -> Indices:
        """For each node, the number of its connected component, counting from 0."""
        from scipy.sparse.csgraph import connected_components

        return connected_components(self.matrix(self.delay))[1].astype(np.int64)

    @cached_property
    def arcs(self) -> Indices:
        """2L×2: row 2l is link l as listed, and row 2l + 1 is its other direction."""
        return np.hstack([self.links, self.links[:, ::-1]]).reshape(-1, 2)

    def matrix(self, weights: Reals) -> "csr_array":
        """The symmetric N×N matrix with one weight for each link, for `scipy.sparse.csgraph`."""
        from scipy.sparse import csr_array

        size = len(self.ids)
        return csr_array((np.repeat(weights, 2), tuple(self.arcs.T)), shape=(size, size))

    def hop_counts(self) -> Reals:
        """N×N: the fewest links between two nodes, and infinity between components."""
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self.matrix(self.delay), unweighted=True)

    @cached_property
    def _names(self) -> list[dict[str, list[int]]]:
        """By id, by label, and both again folded."""
        tables = []
        for spelling in (str, folded):
            for names in (self.ids, self.labels):
                table: dict[str, list[int]] = {}
                for node, name in enumerate(names):
                    table.setdefault(spelling(name), []).append(node)
                tables.append(table)
        return tables


def folded(name: str) -> str:
    """The same for names that differ only in letter case, or in how a letter is encoded."""
    return normalize("NFKC", name).casefold()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def check_size(name: str, nodes: int, edges: int = 0) -> None:
    for count, most, what in ((nodes, MOST_NODES, "nodes"), (edges, MOST_EDGES, "edges")):
        if count > most:
            raise NetworkError(f"{name} has more than {most:,} {what}; give a smaller network.")
