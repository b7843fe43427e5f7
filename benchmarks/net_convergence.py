"""How quickly source routing finds the best route, beside the paper's rule."""

from collections.abc import Callable, Sequence

import numpy as np
import topohub

from neuroswitch.api.networks import read_network
from neuroswitch.sim.net.convergence import Convergence, converge

from .net_cases import BACKBONES
from .page import table

TUNED, UNTUNED = list(BACKBONES)[:6], list(BACKBONES)[6:]
_PAIRS = 200


def _by_network(heading: Sequence[str], measure: Callable[[str], list[float]]) -> str:
    rows = []
    for names, title in ((TUNED, "mean, tuned on"), (UNTUNED, "mean, not tuned on")):
        values = [measure(name) for name in names]
        rows += [
            [name, *(f"{x:.3f}" for x in row)] for name, row in zip(names, values, strict=True)
        ]
        rows.append([f"**{title}**", *(f"**{x:.3f}**" for x in np.mean(values, axis=0))])
    return table(["network", *heading], rows)


def _converge(name: str, pairs: int, routing: str = "source") -> Convergence:
    """A link costs its length in kilometres, plus 10."""
    network, graph = read_network(name), topohub.get(name)
    lengths = {frozenset((str(e["source"]), str(e["target"]))): e["dist"] for e in graph["edges"]}
    costs = [lengths[frozenset(network.ids[node] for node in link)] + 10 for link in network.links]
    return converge(network, np.array(costs), pairs, routing)


def convergence() -> str:
    def ratios(found: Convergence) -> list[float]:
        return [*found.learning.values(), *found.relearning.values()]

    def with_paper(name: str) -> list[float]:
        ours, paper = (_converge(f"sndlib/{name}", _PAIRS, each) for each in ("source", "paper"))
        assert not ours.unrouted
        return [*ratios(ours), paper.learning[300], paper.relearning[100]]

    sizes = []
    for nodes in (25, 50, 100, 200, 300, 500):
        found = _converge(f"gabriel/{nodes}/0", _PAIRS)
        sizes.append([nodes, *(f"{x:.3f}" for x in ratios(found)), found.unrouted])
    heading = ["after 50", "after 300", "50 after spoiling", "100 after spoiling"]
    return f"""## Source routes, learned without queues

`sim.net.convergence.converge`: {_PAIRS} random pairs, each alone in a new network, with a hop limit
of 64. A link costs its length in km plus 10. The figure is the mean cost of the routes that the
source's data takes, over the best, by smart packets sent. Guided ones count, so only half of those
after the spoiling explore. Spoiling makes the best path's middle link ten times dearer.

{_by_network([*heading, "paper: after 300", "paper: 100 after spoiling"], with_paper)}
Against size, on `gabriel/NODES/0`. A sample with no route yet is left out of its mean.

{table(["nodes", *heading, f"no route, of {4 * _PAIRS}"], sizes)}"""
