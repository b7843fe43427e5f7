"""Replays what a hop router's balancer was asked through the golden model."""

from collections.abc import Mapping
from typing import Any

from ....hdl.router import RouterParameters
from ... import balancer
from .tap import Replay, Tap


def replay_balancer(
    router: RouterParameters, tap: Tap, counts: Mapping[str, int], now: int, compiled: bool
) -> Replay:
    """Every route must be the model's, on the documented cycle, and every summary must be too."""
    (asked_at, asked), (answered_at, answered), (reported_at, reported), (_, summed) = (
        tap.transfers(name) for name in ("lookup", "route", "report", "summary")
    )
    questions = (
        asked[name][:, 0].tolist() for name in ("lookup_destination", "lookup_stream", "link_up")
    )
    reports = map(
        balancer.Report,
        reported_at.tolist(),
        reported["report_destination"][:, 0].tolist(),
        reported["report_cost"].tolist(),
        reported["report_restart"][:, 0].tolist(),
    )
    lookups = map(balancer.Lookup, asked_at.tolist(), *questions)
    model = balancer.Replay(router.balancer, lookups, reports, compiled=compiled)

    due = asked_at + router.balancer.timing["lookup_latency"]
    routes = model.routes[: len(answered)]
    # The latest report may still be waiting for its summary.
    summaries = model.summaries[: max(len(summed), len(reported) - 1)]
    comparisons: dict[str, tuple[Any, Any]] = {"route_valid": (answered_at, due[due < now])}
    for stream, seen, expected, names in (
        ("route", answered, routes, ("port", "none")),
        ("summary", summed, summaries, ("cost", "used", "unsettled")),
    ):
        for name in names:
            port = f"{stream}_{name}"
            comparisons[port] = seen[port][:, 0], [getattr(each, name) for each in expected]
    return Replay(len(asked), len(reported), comparisons)
