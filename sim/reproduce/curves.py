"""Figures 4.5 to 4.9 of Brown (1991): the mean queue against the load.

We have the figures' text but not their points, so what is tested is the order that the text states.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ...hdl.parameters import checked_whole
from ...hdl.wta.fabric import MOST_PORTS
from ..queue.parameters import LONGEST_WINDOW
from ..study.plots import Line, Plot
from .comparison import Cell, Claim, Comparison, Settings
from .queueing import measure, size, sizes

LOADS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9)
_BANYAN_SIZES = (2, 4, 8, 16, 32, 64)
_BANYAN_ANALOG = {"fabric": "banyan", "policy": "analog"}
_CROSSBAR_ANALOG = {"fabric": "crossbar", "policy": "analog"}
_CROSSBAR_MATCHING = {"fabric": "crossbar", "policy": "matching"}


class _Curves:
    """Some named switches, each run at every load."""

    def __init__(
        self, settings: Settings, cases: Mapping[str, Mapping[str, Any]], **shared: Any
    ) -> None:
        self._runs = {
            name: [measure(settings, load=load, **shared, **case) for load in LOADS]
            for name, case in cases.items()
        }

    def at_full(self, name: str) -> float:
        return self._runs[name][-1].mean_queue

    def ordered(self, statement: str, *names: str) -> Claim:
        """That the queues at the highest load grow from each of `names` to the next."""
        holds = all(a < b for a, b in pairwise(map(self.at_full, names)))
        figures = "; ".join(f"{name}: {self.at_full(name):.3g}" for name in names)
        return Claim(statement, holds, f"Mean queue at load {LOADS[-1]}. {figures}.")

    def plot(self, title: str, containing: str = "") -> Plot:
        lines = [
            Line(
                name,
                LOADS,
                [run.mean_queue for run in runs],
                [run.intervals["mean_queue"] or (0, 0) for run in runs],
            )
            for name, runs in self._runs.items()
            if containing in name
        ]
        axes = ("load, cells a slot at an input", "mean queue, cells")
        return Plot(title, *axes, lines, log_y=True, note="Bands are 95% confidence intervals.")

    def comparison(self, title: str, *claims: Claim) -> Comparison:
        rows: tuple[tuple[Cell, ...], ...] = tuple(
            (name, run.load, run.mean_queue, low, high, bool(run.stable))
            for name, runs in self._runs.items()
            for run in runs
            for low, high in [run.intervals["mean_queue"] or (None, None)]
        )
        columns = ("switch", "load", "mean_queue", "low", "high", "settled")
        return Comparison(columns, rows, claims, plots={"": self.plot(title)})


def smoothing(settings: Settings) -> Comparison:
    ports = size(settings, 8, (4, 8))
    cases: dict[str, dict[str, Any]] = {
        "no prompt": {"policy": "analog", "prompt": 0},
        "prompt 0.3": {"policy": "analog"},
        "exhaustive search": {"policy": "matching"},
        "our arbiter": {},
    }
    curves = _Curves(settings, cases, fabric="banyan", ports=ports)
    return curves.comparison(
        f"Figure 4.5: smoothing, on a Banyan of {ports} ports",
        curves.ordered(
            "Prompting brings the network closer to the optimal controller.",
            *("exhaustive search", "prompt 0.3", "no prompt"),
        ),
    )


def by_size(settings: Settings) -> Comparison:
    wanted = sizes(settings, (2, 4, 8, 16, 32))
    cases = {
        f"{fabric}, {ports} ports": {"fabric": fabric, "ports": ports}
        for fabric in ("banyan", "crossbar")
        for ports in wanted
    }
    curves = _Curves(settings, cases, policy="analog")
    claims = [
        curves.ordered(
            f"With {ports} ports, internal blocking gives the Banyan the longer queues.",
            *(f"crossbar, {ports} ports", f"banyan, {ports} ports"),
        )
        for ports in wanted
        if ports > 2  # With two, they are the same switch.
    ]
    plots = {
        part: curves.plot(f"Figure 4.6{part}: the analog network on a {fabric}", fabric)
        for part, fabric in (("a", "banyan"), ("b", "crossbar"))
    }
    return replace(curves.comparison("", *claims), plots=plots)


def batches(settings: Settings) -> Comparison:
    ports = size(settings, 32, _BANYAN_SIZES)
    cases = {
        "banyan, analog": _BANYAN_ANALOG | {"traffic": "batch"},
        "banyan, our arbiter": {"fabric": "banyan", "traffic": "batch"},
        "crossbar, matching": _CROSSBAR_MATCHING | {"traffic": "batch"},
        "banyan, analog, Bernoulli": _BANYAN_ANALOG,
    }
    curves = _Curves(settings, cases, ports=ports)
    return curves.comparison(
        f"Figure 4.7: batches of 10 cells, {ports} ports",
        curves.ordered(
            "Batches make the queues longer.", "banyan, analog, Bernoulli", "banyan, analog"
        ),
        curves.ordered(
            "The crossbar with maximum matching has shorter queues than the Banyan.",
            *("crossbar, matching", "banyan, analog"),
        ),
    )


def performance_range(settings: Settings) -> Comparison:
    ports = (
        32 if settings.ports is None else checked_whole("--ports", settings.ports, 2, MOST_PORTS)
    )
    cases = {name: {"policy": name} for name in ("greedy", "analog", "matching")}
    curves = _Curves(settings, cases | {"our arbiter": {}}, fabric="crossbar", ports=ports)
    return curves.comparison(
        f"Figure 4.8: a crossbar of {ports} ports",
        curves.ordered(
            "The network lies between maximum matching and the greedy choice.",
            *("matching", "analog", "greedy"),
        ),
    )


def architectures(settings: Settings) -> Comparison:
    ports = size(settings, 32, _BANYAN_SIZES)
    competition = {"fabric": "crossbar", "policy": "window", "window": LONGEST_WINDOW}
    cases: dict[str, dict[str, Any]] = {
        "banyan, analog": _BANYAN_ANALOG,
        "banyan, our arbiter": {"fabric": "banyan"},
        "crossbar, competition": competition,
        "crossbar, analog": _CROSSBAR_ANALOG,
        "crossbar, our arbiter": {"fabric": "crossbar"},
        "output queueing": {"fabric": "crossbar", "policy": "output"},
    }
    curves = _Curves(settings, cases, ports=ports)
    return curves.comparison(
        f"Figure 4.9: control architectures, {ports} ports",
        curves.ordered(
            "On a crossbar, output queueing is the best and sequential competition the worst.",
            *("output queueing", "crossbar, analog", "crossbar, competition"),
        ),
        curves.ordered(
            "The crossbar outperforms the Banyan.", "crossbar, analog", "banyan, analog"
        ),
    )
