"""The tables and pictures of a routing study."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..study.files import Rows
from ..study.plots import Line, Plot
from ..topology.picture import draw_network
from .delays import least_delay
from .measurements import Totals
from .result import NetResult, Outcome, link_shares

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED_EVENTS = 12


def tables(result: NetResult) -> dict[str, Rows]:
    """Named apart from the likely inputs, which they would otherwise overwrite."""
    scenario, measured = result.scenario, result.measured
    network, ids = scenario.network, np.array(scenario.network.ids)
    data, control = link_shares(scenario, measured)
    bins = np.flatnonzero(measured.delay_counts).tolist()
    columns = {
        "net-time": {"until_slot": scenario.sample_slots[1:], **_counts(result, _steps(result))},
        "net-links": {
            "from": ids[network.arcs[:, 0]].tolist(),
            "to": ids[network.arcs[:, 1]].tolist(),
            "data_share": data.tolist(),
            "control_share": control.tolist(),
        },
        "net-flows": {
            "source": ids[network.demands.source].tolist(),
            "target": ids[network.demands.target].tolist(),
            **_counts(result, measured.demand_totals),
        },
        "net-delays": {
            "delay": [least_delay(place) / scenario.slot_cycles for place in bins],
            "packets": measured.delay_counts[bins].tolist(),
        },
    }
    return {name: [list(each), *zip(*each.values(), strict=True)] for name, each in columns.items()}


def plots(result: NetResult) -> dict[str, "Plot | Figure"]:
    scenario, counts = result.scenario, _counts(result, _steps(result))
    slots, title = scenario.sample_slots[1:], title_of(result)
    named = len(result.events) <= _MOST_NAMED_EVENTS
    labels: dict[float, list[str]] = {}
    for outcome in result.events:
        labels.setdefault(outcome.slot, []).append(event_text(outcome))
    marks = [(slot, "; ".join(texts) if named else "") for slot, texts in labels.items()]
    delays = [np.nan if delay is None else delay for delay in counts["mean_delay"]]
    ended = np.maximum(1, np.add(counts["delivered"], counts["dropped"]))
    losses = (100 * np.array(counts["dropped"]) / ended).tolist()
    route = next(iter(result.measured.routes), None)
    return {
        "delay": Plot(
            title, "slot", "delay, slots", [Line("mean", slots, delays)], log_y=True, marks=marks
        ),
        "loss": Plot(title, "slot", "loss, %", [Line("all causes", slots, losses)], marks=marks),
        "network": draw_network(
            scenario.network, sum(link_shares(scenario, result.measured)), route
        ),
    }


def title_of(result: NetResult) -> str:
    return f"{result.network}, {result.routing} routing, load {result.load:.3g}"


def event_text(outcome: Outcome) -> str:
    amount = outcome.amount or 0
    how = {"slow": f" ×{amount:g} on", "lose": f" {100 * amount:g}% on"}.get(outcome.event, "")
    return f"{outcome.event}{how} {outcome.link[0]}–{outcome.link[1]}"


def _steps(result: NetResult) -> Any:
    return np.diff(result.measured.samples, axis=0)


def _counts(result: NetResult, totals: Any) -> dict[str, list[Any]]:
    """Rows of `Totals` as columns, with the mean delay in place of the sum."""
    columns = dict(zip(Totals._fields, totals.T.tolist(), strict=True))
    pairs = zip(columns.pop("delay"), columns["delivered"], strict=True)
    cycles = result.scenario.slot_cycles
    return columns | {"mean_delay": [delay / cycles / n if n else None for delay, n in pairs]}
