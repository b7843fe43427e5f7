"""Deterministic switches (Brown 1991, §4.4): a wiring, and its routes and constraints."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter

from amaranth.utils import exact_log2

from ..parameters import ParameterError

Wiring = tuple[tuple[str, str], ...]
"""Links, as (from, to). `in0`, `out0` and so on are ports; any other name is a switching node."""

BANYAN_FAMILY = ("banyan", "omega", "baseline", "flip")
FABRICS = (*BANYAN_FAMILY, "crossbar")
MOST_PORTS = 64
MOST_LINKS = 4096

_PORT = re.compile(r"(in|out)(0|[1-9]\d{0,8})")


class Fabric:
    """Non-blocking nodes, wired so that each input has exactly one route to each output."""

    def __init__(self, wiring: Iterable[tuple[str, str]]) -> None:
        self.links: Wiring = tuple(wiring)
        if len(self.links) > MOST_LINKS:
            raise ParameterError(
                f"The wiring has {len(self.links)} links; give at most {MOST_LINKS}."
            )
        self._leaving: dict[str, list[int]] = defaultdict(list)
        self._entering: dict[str, list[int]] = defaultdict(list)
        for link, (start, end) in enumerate(self.links):
            self._leaving[start].append(link)
            self._entering[end].append(link)
        self.ports = self._count_ports()
        self._order = self._upstream_first()
        self.routes = tuple(self._routes_from(port) for port in range(self.ports))
        """`routes[i][d]` is the links from input i to output d, as indices into `links`."""

    @cached_property
    def constraint_sets(self) -> tuple[tuple[tuple[int, int], ...], ...]:
        """For each link, the (input, output) pairs that use it. At most one may at a time."""
        users: list[list[tuple[int, int]]] = [[] for _ in self.links]
        for source, routes in enumerate(self.routes):
            for target, route in enumerate(routes):
                for link in route:
                    users[link].append((source, target))
        return tuple(map(tuple, users))

    @cached_property
    def layers(self) -> tuple[tuple[int, ...], ...]:
        """The links that two inputs can contend for, in groups of which no route uses two."""
        height: dict[str, int] = {}
        layers = defaultdict(list)
        for node in reversed(self._order):
            onward = (height[self.links[link][1]] for link in self._leaving[node])
            height[node] = 1 + max(onward, default=-1)
        for link, pairs in enumerate(self.constraint_sets):
            if len({source for source, _ in pairs}) > 1:
                layers[height[self.links[link][1]]].append(link)
        return tuple(tuple(layers[each]) for each in sorted(layers, reverse=True))

    @cached_property
    def rota(self) -> tuple[tuple[int | None, ...], ...]:
        """Sets of routes that can go together, each as an output by input, that cover all pairs."""
        turns: list[tuple[set[int], list[int | None]]] = []
        for shift in range(self.ports):
            for source in range(self.ports):
                target = (source + shift) % self.ports
                route = self.routes[source][target]
                turn = next((turn for turn in turns if turn[0].isdisjoint(route)), None)
                if turn is None:
                    turns.append((set(), [None] * self.ports))
                    turn = turns[-1]
                turn[0].update(route)
                turn[1][source] = target
        return tuple(tuple(targets) for _, targets in turns)

    def butterfly_labels(self) -> tuple[list[int], list[int]]:
        """Labels of inputs and of outputs that make a Banyan-family fabric a plain butterfly.

        In that, stage k sets bit k of a cell's line to bit k of its output's label. So bit k of a
        label is which side of its stage k element the port's routes take.
        """

        def label(links: Iterable[int], end: int, sides: dict[str, list[int]]) -> int:
            return sum(
                sides[self.links[link][end]].index(link) << k for k, link in enumerate(links)
            )

        return (
            [label(routes[0][:-1], 1, self._entering) for routes in self.routes],
            [label(route[1:], 0, self._leaving) for route in self.routes[0]],
        )

    def _count_ports(self) -> int:
        names = self._leaving.keys() | self._entering.keys()
        ports = 1 + max((int(m[2]) for name in names if (m := _PORT.fullmatch(name))), default=-1)
        if not 2 <= ports <= MOST_PORTS:
            raise ParameterError(
                f"The wiring has {ports} ports; give 2 to {MOST_PORTS}, "
                "named in0, in1, … and out0, out1, …."
            )
        for port in range(ports):
            for name, wanted in ((f"in{port}", (1, 0)), (f"out{port}", (0, 1))):
                leaving, entering = len(self._leaving[name]), len(self._entering[name])
                if (leaving, entering) != wanted:
                    raise ParameterError(
                        f"The wiring has {leaving} links from {name} and {entering} to it; "
                        f"give it just one, {'from' if wanted[0] else 'to'} it."
                    )
        return ports

    def _upstream_first(self) -> list[str]:
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for start, end in self.links:
            sorter.add(end, start)
        try:
            order = list(sorter.static_order())
        except CycleError as error:
            loop = " → ".join(map(repr, error.args[1]))
            raise ParameterError(f"The wiring has a loop, {loop}; remove a link of it.") from None
        for node in order:
            if not (_PORT.fullmatch(node) or (self._entering[node] and self._leaving[node])):
                raise ParameterError(
                    f"The wiring has no link {'from' if self._entering[node] else 'to'} node "
                    f"{node!r}; add one, or correct the name."
                )
        return order

    def _routes_from(self, source: int) -> tuple[tuple[int, ...], ...]:
        routes: dict[str, tuple[int, ...]] = {f"in{source}": ()}
        ways = Counter(routes.keys())
        for node in self._order:
            for link in self._leaving[node] if ways[node] else ():
                end = self.links[link][1]
                routes[end] = (*routes[node], link)
                ways[end] += ways[node]
        for target in range(self.ports):
            if (count := ways[f"out{target}"]) != 1:
                raise ParameterError(
                    f"The wiring has {count} routes from in{source} to out{target}; "
                    f"{'remove' if count else 'add'} links so that there is exactly one."
                )
        return tuple(routes[f"out{target}"] for target in range(self.ports))


@cache
def standard_fabric(name: str, ports: int) -> Fabric:
    """A crossbar, or a member of the Banyan family, whose port count is a power of two."""
    if name == "crossbar":
        inward = [(f"in{port}", "crossbar") for port in range(ports)]
        return Fabric(inward + [("crossbar", f"out{port}") for port in range(ports)])
    if ports & ports - 1:
        raise ParameterError(
            f"--ports is {ports}, but the {name} fabric needs a power of two; "
            f"give --ports {1 << ports.bit_length()} or --fabric crossbar."
        )
    stages = exact_log2(ports)
    wiring = []
    for gap in range(stages + 1):
        for start in range(ports):
            end = _SHUFFLES[name](start, gap, stages)
            wiring.append(
                (
                    f"s{gap}.{start // 2}" if gap else f"in{start}",
                    f"s{gap + 1}.{end // 2}" if gap < stages else f"out{end}",
                )
            )
    return Fabric(wiring)


def _rotate_right(line: int, bits: int) -> int:
    """Of the lowest `bits` bits."""
    low = line & (1 << bits) - 1
    return line - low | low >> 1 | (low & 1) << bits - 1


def _exchange(line: int, bit: int) -> int:
    """Swap bit 0 with `bit`."""
    return line ^ ((line ^ line >> bit) & 1) * (1 | 1 << bit)


# Where a line goes in the gap after stage k of n. Gap 0 follows the inputs.
_SHUFFLES: dict[str, Callable[[int, int, int], int]] = {
    "banyan": lambda line, k, n: _exchange(line, n - k) if 0 < k < n else line,
    "omega": lambda line, k, n: (line << 1 | line >> n - 1) % (1 << n) if k < n else line,
    "baseline": lambda line, k, n: _rotate_right(line, n - k + 1) if 0 < k < n else line,
    "flip": lambda line, k, n: _rotate_right(line, n) if k > 0 else line,
}
