"""What a routing study finds. Times are in slots."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...hdl.errors import NeuroswitchError
from ...hdl.parameters import option_name
from ...hdl.router.parameters import RouterParameters
from ..study.statistics import Interval, percentiles, ratio_interval
from ..topology.network import Reals
from .delays import least_delay
from .measurements import Measurements, Totals
from .scenario import Event, Scenario

_BATCHES = 10
_STEADY_SHARE, _STEADY_PACKETS = 0.05, 100
_SIZES = ("hop_limit", "destinations", "entries", "key", "timeout_cycles", "reward_shift")


@dataclass(frozen=True)
class Outcome:
    """A link event, and what followed up to the next one."""

    slot: int
    event: str
    link: tuple[str, str]
    amount: float | None
    cut_off: int
    """Demands whose ends it leaves with no path between them. The rest leaves these out."""
    affected: int
    """Demands that lost data other than to a full queue or a lossy link."""
    unrecovered: int
    """Of those, how many have delivered nothing since their last such loss."""
    recovery: float | None
    """Until the last such loss, if every demand has recovered."""
    median_recovery: float | None


@dataclass(frozen=True)
class Route:
    nodes: tuple[str, ...]
    share: float


@dataclass(frozen=True)
class NetResult:
    network: str
    routing: str
    load: float
    slots: int
    total_loss: float | None
    """The share of data packets that were dropped in the whole run, start-up included."""
    offered: int
    """Data packets in the whole run, as are the next four."""
    delivered: int
    dropped: int
    in_flight: int
    drops: dict[str, int]
    control: dict[str, int]
    packet_hops: int
    loss: float | None
    """From here on, of the second half of the run."""
    worst_demand_loss: float | None
    worst_demand: tuple[str, str] | None
    """The demand that lost the largest share of its packets, if any lost some."""
    throughput: float
    """Packets delivered in a slot."""
    mean_delay: float | None
    mean_delay_interval: Interval | None
    delay_percentiles: dict[str, float | None]
    reordered: float | None
    """The share of deliveries that came after a later packet of their stream."""
    overhead: float | None
    """Link time taken by control packets, over that taken by data."""
    peak_control: float
    """The largest share of any link's time that control packets took."""
    peak_utilisation: float
    settled: bool
    """Whether the packets in flight changed by little, beside the number offered."""
    events: tuple[Outcome, ...]
    flow: tuple[str, str]
    routes: tuple[Route, ...]
    """Of that flow, at the end."""
    routers: dict[str, int | str]
    """The sizes that the routers were given."""
    gen_command: str | None
    """The command that generates the largest router assumed, if the RTL can form the network."""
    assumptions: tuple[str, ...]
    scenario: Scenario = field(repr=False, compare=False)
    measured: Measurements = field(repr=False, compare=False)
    capacity_share: float | None = None
    """The most that is carried at under 1% loss, over `bound`. The rest describes that run."""
    bound: float | None = None
    """The greatest load that any routing could carry."""


def summarize(scenario: Scenario, load: float, measured: Measurements) -> NetResult:
    network, cycles, whole = scenario.network, scenario.slot_cycles, measured.samples[-1]
    if whole.offered != whole.delivered + whole.dropped + measured.in_flight:
        raise NeuroswitchError(
            f"{whole.offered:,} packets were offered, but {whole.delivered:,} were delivered, "
            f"{whole.dropped:,} dropped and {measured.in_flight:,} are in flight. "
            "That is a fault in the engine; please report it with this command."
        )
    late = Totals(*measured.demand_totals.sum(axis=0).tolist())
    samples = np.array(measured.samples[scenario.sample_slots.index(scenario.warm_up) :])
    batches = Totals(
        *np.diff(samples[np.linspace(0, len(samples) - 1, _BATCHES + 1, dtype=int)], axis=0).T
    )
    growth = late.offered - late.delivered - late.dropped
    data, control = link_shares(scenario, measured)
    losses = _demand_losses(measured)
    sizes = ((name, getattr(scenario.routers, name)) for name in _SIZES)
    return NetResult(
        network=network.name,
        routing=scenario.routing,
        load=load,
        slots=scenario.slots,
        total_loss=_ratio(whole.dropped, whole.delivered + whole.dropped),
        offered=whole.offered,
        delivered=whole.delivered,
        dropped=whole.dropped,
        in_flight=measured.in_flight,
        drops=measured.drops,
        control=measured.control,
        packet_hops=measured.packet_hops,
        loss=_ratio(late.dropped, late.delivered + late.dropped),
        worst_demand_loss=float(losses.max()) if late.delivered + late.dropped else None,
        worst_demand=_ends(scenario, int(losses.argmax())) if late.dropped else None,
        throughput=late.delivered / (scenario.slots - scenario.warm_up),
        mean_delay=_ratio(late.delay / cycles, late.delivered),
        mean_delay_interval=ratio_interval(batches.delay / cycles, batches.delivered),
        delay_percentiles={
            rank: None if place is None else least_delay(place) / cycles
            for rank, place in percentiles(measured.delay_counts).items()
        },
        reordered=_ratio(late.reordered, late.delivered),
        overhead=_ratio(control.sum(), data.sum()),
        peak_control=float(control.max()),
        peak_utilisation=float((data + control).max()),
        settled=abs(growth) <= max(_STEADY_PACKETS, _STEADY_SHARE * late.offered),
        events=tuple(_outcome(scenario, measured, event) for event in scenario.events),
        flow=_ends(scenario, scenario.watched),
        routes=tuple(
            Route(tuple(map(network.short_name, nodes)), share)
            for nodes, share in measured.routes.items()
        ),
        routers={name: size for name, size in sizes if size is not None and scenario.kind.learns},
        gen_command=_gen_command(scenario),
        assumptions=network.assumptions,
        scenario=scenario,
        measured=measured,
    )


def link_shares(scenario: Scenario, measured: Measurements) -> tuple[Reals, Reals]:
    """By arc, the shares of its time that went to data and to control packets."""
    cycles = (scenario.slots - scenario.warm_up) * scenario.slot_cycles
    return measured.data_cycles / cycles, measured.control_cycles / cycles


def _demand_losses(measured: Measurements) -> Reals:
    totals = Totals(*measured.demand_totals.T)
    return np.divide(totals.dropped, np.maximum(1, totals.delivered + totals.dropped))


def _ends(scenario: Scenario, demand: int) -> tuple[str, str]:
    network = scenario.network
    source, target = network.demands.source[demand], network.demands.target[demand]
    return network.short_name(source), network.short_name(target)


def _gen_command(scenario: Scenario) -> str | None:
    """Return the command for the router with the most ports, leaving out what is the default."""
    if not (scenario.kind.has_rtl and scenario.timing.contended):
        return None
    router = scenario.router(int((scenario.network.degrees + scenario.local_ports).argmax()))
    usual = RouterParameters(forwarding=router.forwarding)
    options = {} if usual == RouterParameters() else {"forwarding": router.forwarding}
    for name, value in router.summary().items():
        # The buffer follows from the other sizes, and any seed will do.
        if value != getattr(usual, name) and name not in ("buffer_beats", "prng_seed"):
            options[name] = value
    if router.entries not in (None, replace(router, entries=None).entries):  # type: ignore[arg-type]
        options["entries"] = str(router.entries)
    spelled = (f"{option_name(name)} {value}" for name, value in options.items())
    return " ".join(["neuroswitch gen router", *spelled])


def _ratio(amount: float, whole: float) -> float | None:
    return float(amount / whole) if whole else None


def _outcome(scenario: Scenario, measured: Measurements, event: Event) -> Outcome:
    network, parts = scenario.network, scenario.network_at(event.slot).components
    connected = parts[network.demands.source] == parts[network.demands.target]
    rows = measured.aftermaths[event.slot]
    _, lost_at, delivered_at = rows[connected[rows[:, 0]]].T
    unrecovered = delivered_at < lost_at
    times = np.where(unrecovered, np.inf, lost_at / scenario.slot_cycles - event.slot)
    last, median = (times.max(), np.median(times)) if len(times) else (0, 0)
    one, other = network.links[event.link]
    return Outcome(
        slot=event.slot,
        event=event.kind,
        link=(network.short_name(one), network.short_name(other)),
        amount=event.amount if event.kind in ("slow", "lose") else None,
        cut_off=int(np.count_nonzero(~connected)),
        affected=len(times),
        unrecovered=int(unrecovered.sum()),
        recovery=float(last) if np.isfinite(last) else None,
        median_recovery=float(median) if np.isfinite(median) else None,
    )
