"""Generated networks: `ring:N`, `mesh:RxC`, `torus:RxC` and `fattree:K`. All links are alike."""

import re
from collections.abc import Callable
from itertools import product
from math import cos, sin, tau

from .draft import Draft, Edge, Node
from .network import NetworkError, check_size

FORMS = "ring:N, mesh:RxC, torus:RxC or fattree:K"


def is_shape(name: str) -> bool:
    return name.partition(":")[0].lower() in _SHAPES


def shape(name: str) -> Draft:
    kind, _, size = name.lower().partition(":")
    make, dimensions, wanted = _SHAPES[kind]
    numbers = re.split("[x×]", size)
    is_size = len(numbers) == dimensions and all(re.fullmatch(r"[1-9]\d{0,17}", n) for n in numbers)
    if is_size and (draft := make(f"{kind}:{'x'.join(numbers)}", *map(int, numbers))):
        return draft
    raise NetworkError(f"{name!r:.60} is not a network that can be generated; give {wanted}.")


def _ring(name: str, size: int) -> Draft | None:
    check_size(name, size)
    if size < 3:
        return None
    nodes = [Node(str(n), "", sin(tau * n / size), cos(tau * n / size)) for n in range(size)]
    return _draft(name, nodes, {(n, (n + 1) % size) for n in range(size)})


def _grid(name: str, rows: int, columns: int) -> Draft:
    check_size(name, rows * columns)
    wraps = name.startswith("torus")
    nodes, pairs = [], set()
    for row, column in product(range(rows), range(columns)):
        here = row * columns + column
        nodes.append(Node(str(here), f"r{row}c{column}", column, -row))
        # Wrapping a side of one or two nodes would give a self-loop or a parallel edge.
        if column + 1 < columns or (wraps and columns > 2):
            pairs.add((here, row * columns + (column + 1) % columns))
        if row + 1 < rows or (wraps and rows > 2):
            pairs.add((here, (row + 1) % rows * columns + column))
    return _draft(name, nodes, pairs)


def _fat_tree(name: str, pods: int) -> Draft | None:
    """The switches only: an edge switch's local port stands for its hosts."""
    half = pods // 2
    tier = pods * half
    check_size(name, 2 * tier + half**2)
    if pods % 2:
        return None
    nodes: list[Node] = []
    for height, (role, count) in enumerate((("edge", tier), ("agg", tier), ("core", half**2))):
        first = len(nodes)
        nodes += [
            Node(str(first + n), f"{role}{n}", (n + 0.5) / count, height / 4) for n in range(count)
        ]
    pairs = set()
    for pod, upper, other in product(range(pods), range(half), range(half)):
        aggregation = tier + pod * half + upper
        pairs |= {(pod * half + other, aggregation), (aggregation, 2 * tier + upper * half + other)}
    return _draft(name, nodes, pairs, terminals=range(tier))


def _draft(
    name: str, nodes: list[Node], pairs: set[tuple[int, int]], terminals: range | None = None
) -> Draft:
    edges = [Edge(str(a), str(b), length=1, capacity=1) for a, b in sorted(pairs)]
    return Draft(name, nodes, edges, terminals=terminals)


_SHAPES: dict[str, tuple[Callable[..., Draft | None], int, str]] = {
    "ring": (_ring, 1, "ring:N with 3 or more nodes, as in ring:8"),
    "mesh": (_grid, 2, "mesh:RxC, as in mesh:3x4"),
    "torus": (_grid, 2, "torus:RxC, as in torus:4x4"),
    "fattree": (_fat_tree, 1, "fattree:K with an even K, as in fattree:4"),
}
