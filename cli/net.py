"""`neuroswitch net`."""

from collections.abc import Iterator, Mapping

from neuroswitch import api
from neuroswitch.sim.net.charts import event_text, title_of
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.result import NetResult, Outcome
from neuroswitch.sim.study.files import json_text
from neuroswitch.sim.topology.network import counted

from .options import Json
from .parameter_options import with_parameters
from .progress import progress_bar
from .report import print_table
from .study_report import StudyOutput, cell_text, interval_text, ranks_text
from .topo import DemandFile, NetworkName

_ROUTES_SHOWN = 8
_NO_SWITCHES = (
    "The router's RTL cannot form this network, which has unequal links or a node of over 32 ports."
    "\nSo routers take their idle time here, and packets wait only for the links."
)


def _net(
    parameters: NetParameters,
    network: NetworkName,
    /,
    *,
    demands: DemandFile = None,
    output: StudyOutput = None,
    json: Json = False,
) -> None:
    with progress_bar() as progress:
        result = api.net(network, parameters, demands=demands, output=output, progress=progress)
    if json:
        print(json_text(result), end="")
        return
    print(f"{title_of(result)}, {result.slots:,} slots\n")
    print_table([(name, cell_text(value), note) for name, value, note in _rows(result)])
    print()
    for outcome in result.events:
        print(f"Slot {outcome.slot:,}, {event_text(outcome)}: {_aftermath(outcome)}.")
    for route in result.routes[:_ROUTES_SHOWN]:
        print(f"{_share_text(route.share):>5} by {' > '.join(route.nodes)}")
    if len(result.routes) > _ROUTES_SHOWN:
        rest = 1 - sum(route.share for route in result.routes[:_ROUTES_SHOWN])
        print(f"{_share_text(rest):>5} by other paths")
    if not result.routes:
        print("{} has no route to {}.".format(*result.flow))
    if result.gen_command:
        print(f"\nThe largest router: {result.gen_command}")
    elif result.scenario.timing.payload and not result.scenario.timing.contended:
        print(f"\n{_NO_SWITCHES}")
    if not result.settled:
        print("\nThe backlog was still changing in the second half; give more --slots.")


net = with_parameters(NetParameters, _net, title="Parameters of the study")


def _share_text(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{share:.1%}"


def _rows(result: NetResult) -> Iterator[tuple[str, object, str]]:
    if result.capacity_share is not None:
        yield "capacity_share", result.capacity_share, f"of the LP bound, load {result.bound:.4g}"
    yield "total_loss", result.total_loss, "in the whole run, start-up included"
    yield "offered", result.offered, ""
    yield "delivered", result.delivered, ""
    yield "dropped", result.dropped, _counts(result.drops)
    yield "in_flight", result.in_flight, ""
    yield "loss", result.loss, "from here on, in the second half"
    yield "worst_demand_loss", result.worst_demand_loss, " > ".join(result.worst_demand or ())
    yield "throughput", result.throughput, "packets a slot"
    yield (
        "mean_delay",
        result.mean_delay,
        f"slots; {interval_text(result.mean_delay_interval)}".rstrip("; "),
    )
    yield "median_delay", result.delay_percentiles["50"], ranks_text(result.delay_percentiles)
    yield "reordered", result.reordered, "within a stream"
    yield "overhead", result.overhead, "link time of control packets, over that of data"
    yield "peak_control", result.peak_control, "of any link's time"
    yield "peak_utilisation", result.peak_utilisation, ""


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)


def _aftermath(outcome: Outcome) -> str:
    cut_off = f"; {outcome.cut_off:,} with no path" if outcome.cut_off else ""
    if not outcome.affected:
        return f"no connected demand lost its route{cut_off}"
    hit = f"{counted(outcome.affected, 'connected demand')} lost data"
    if outcome.unrecovered:
        return f"{hit}, and {outcome.unrecovered:,} did not deliver again{cut_off}"
    times = f"{cell_text(outcome.median_recovery)} slots, and all in {cell_text(outcome.recovery)}"
    return f"{hit}; half recovered in {times}{cut_off}"
