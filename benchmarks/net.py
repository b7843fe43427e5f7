"""Learned routing on real networks, beside other routings, and the model's speed."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import topohub

from neuroswitch.api import net
from neuroswitch.api.networks import read_network
from neuroswitch.sim.net.convergence import Convergence, converge
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.result import NetResult, Outcome
from neuroswitch.sim.net.study import study
from neuroswitch.sim.topology.bounds import shortest_path_loads
from neuroswitch.sim.topology.network import Network

from .page import table
from .timing import PEAK_KILOBYTES, machine

TUNED = ("abilene", "geant", "nobel-eu", "germany50", "cost266", "janos-us")
UNTUNED = ("atlanta", "france", "india35", "nobel-us", "norway", "polska")
ROUTINGS = ("learned", "shortest", "ecmp", "q-routing", "paper")
_PAIRS = 200
_LARGE = "torus:25x30"
_SPEED_CASES = (
    ("sndlib/abilene", 2_000_000),
    ("sndlib/germany50", 600_000),
    ("gabriel/50/1", 60_000),
    ("gabriel/500/1", 60_000),
    (_LARGE, 60_000),
)


def _run(name: str, **parameters: Any) -> NetResult:
    return net(f"sndlib/{name}", NetParameters(**parameters))


def with_equal_demands(network: Network) -> Network:
    demands = network.demands
    return replace(network, demands=demands._replace(rate=np.ones(len(demands.rate))))


def _by_network(heading: Sequence[str], measure: Callable[[str], list[float]]) -> str:
    rows = []
    for names, title in ((TUNED, "mean, tuned on"), (UNTUNED, "mean, not tuned on")):
        values = [measure(name) for name in names]
        rows += [
            [name, *(f"{x:.3f}" for x in row)] for name, row in zip(names, values, strict=True)
        ]
        rows.append([f"**{title}**", *(f"**{x:.3f}**" for x in np.mean(values, axis=0))])
    return table(["network", *heading], rows)


def capacity() -> str:
    def shares(name: str) -> list[float]:
        return [_run(name, routing=each, capacity=True).capacity_share or 0 for each in ROUTINGS]

    return f"""## The load that a network carries

`neuroswitch net sndlib/NAME --routing R --capacity`: the load carried at under 1% loss, as a share
of the LP bound. The target for `learned` is a mean of 0.88 on the first six, and no network below
`shortest`. The router's rules were tuned on those six only. Q-routing pays nothing for its
feedback, and starts from the shortest paths.

{_by_network(ROUTINGS, shares)}"""


def light_load() -> str:
    cases = [("learned", 0.1), *((each, 0.3) for each in ROUTINGS if each != "shortest")]

    def ratios(name: str) -> list[float]:
        def delay(routing: str, load: float) -> float:
            return _run(name, routing=routing, load=load).mean_delay or np.nan

        return [delay(routing, load) / delay("shortest", load) for routing, load in cases]

    return f"""## Delay at light load

`neuroswitch net sndlib/NAME --routing R --load L`: mean delay over that of `shortest`, on the same
packets. The target for `learned` is 1.05.

{_by_network([f"{routing}, {load}" for routing, load in cases], ratios)}"""


def _converge(name: str, pairs: int, routing: str = "learned") -> Convergence:
    """A link costs its length in kilometres, plus 10."""
    network, graph = read_network(name), topohub.get(name)
    lengths = {frozenset((str(e["source"]), str(e["target"]))): e["dist"] for e in graph["edges"]}
    costs = [lengths[frozenset(network.ids[node] for node in link)] + 10 for link in network.links]
    return converge(network, np.array(costs), pairs, routing)


def convergence() -> str:
    def ratios(found: Convergence) -> list[float]:
        return [*found.learning.values(), *found.relearning.values()]

    def with_paper(name: str) -> list[float]:
        ours, paper = (_converge(f"sndlib/{name}", _PAIRS, each) for each in ("learned", "paper"))
        assert not ours.unrouted
        return [*ratios(ours), paper.learning[300], paper.relearning[100]]

    sizes = []
    for nodes in (25, 50, 100, 200, 300, 500):
        found = _converge(f"gabriel/{nodes}/0", _PAIRS)
        sizes.append([nodes, *(f"{x:.3f}" for x in ratios(found)), found.unrouted])
    heading = ["after 50", "after 300", "50 after spoiling", "100 after spoiling"]
    return f"""## Learning without queues

`sim.net.convergence.converge`: {_PAIRS} random pairs, each alone in a new network, with a hop limit
of 64. A link costs its length in km plus 10. The figure is the mean cost of the routes that the
source's data takes, over the best, by smart packets sent. Guided ones count, so only half of those
after the spoiling explore. Spoiling makes the best path's middle link ten times dearer. The
targets, for the mean of the first six, are 1.03 after 300 and 1.05 at 50 after spoiling.

{_by_network([*heading, "paper: after 300", "paper: 100 after spoiling"], with_paper)}
Against size, on `gabriel/NODES/0`. A sample with no route yet is left out of its mean.

{table(["nodes", *heading, f"no route, of {4 * _PAIRS}"], sizes)}"""


def _cut_busiest(network: Network, routing: str) -> Outcome:
    ends = network.links[shortest_path_loads(network).max(axis=1).argmax()]
    cut = "{},{}@30000".format(*(network.ids[node] for node in ends))
    parameters = NetParameters(routing=routing, load=0.3, slots=120_000, fail=[cut])
    return study(network, parameters).events[0]


def recovery() -> str:
    def cells(outcome: Outcome) -> list[object]:
        times = (outcome.median_recovery, outcome.recovery)
        spelled = ("-" if slots is None else f"{slots:,.0f}" for slots in times)
        return [outcome.affected, outcome.unrecovered, *spelled]

    rows = []
    for name in TUNED:
        own = read_network(f"sndlib/{name}")
        rows.append([name, "equal", *cells(_cut_busiest(with_equal_demands(own), "learned"))])
        rows.append([name, "its own", *cells(_cut_busiest(own, "learned"))])
    heading = ["network", "demands", "lost data", "not delivering again", "median, slots", "last"]
    return f"""## Recovery from a cut

`neuroswitch net sndlib/NAME --load 0.3 --slots 120000 --fail A,B@30000`, on the busiest link. The
target is that every pair that is still connected delivers again. Only a flow's own packets can
show it that a route is dead, and some of SNDlib's demands send just a few in the whole run.

{table(heading, rows)}"""


def speed() -> str:
    real = NetParameters(router_timing="real")
    for options in (NetParameters(), real):  # Compiling is left out of the times.
        net("sndlib/abilene", replace(options, slots=100))

    def rate(network: Network, options: NetParameters, slots: int) -> tuple[int, str]:
        start = time.process_time()
        hops = study(network, replace(options, slots=slots)).packet_hops
        return hops, f"{hops / (time.process_time() - start) / 1e6:.1f}"

    rows = []
    for name, slots in _SPEED_CASES:
        network = read_network(name)
        hops, learned = rate(network, NetParameters(), slots)
        _, shortest = rate(network, NetParameters(routing="shortest"), slots)
        contended = rate(network, real, slots // 4)[1] if name.startswith("sndlib") else "-"
        sizes = [len(network.ids), f"{slots:,}", f"{hops / 1e6:.1f}"]
        rows.append([name, *sizes, learned, shortest, contended])
    script = f"from neuroswitch.api import net; net({_LARGE!r}); print({PEAK_KILOBYTES})"
    peak = int(
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout
    )
    heading = ["network", "nodes", "slots", "million hops", "learned", "shortest", "real timing"]
    return f"""## The network model's speed

`neuroswitch net NETWORK --routing R --slots S`: million packet-hops a second of processor time, on
{machine()}. The target is 10. The hops are those of `learned`. The last column is `learned` with
`--router-timing real`, over a quarter of the slots. A large network has more smart packets and
acknowledgments, which cost more than data, and tables far larger than the processor's cache.

{table(heading, rows)}
`neuroswitch net {_LARGE}` peaks at {peak / 2**20:.2f} GB; the target for 750 nodes is 2 GB.
"""
