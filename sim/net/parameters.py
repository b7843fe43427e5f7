"""What the user chooses about a routing study."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...hdl.parameters import ParameterError, Parameters, choice, number, option_name
from ...hdl.router.hop.packet import STREAM_BITS
from ...hdl.router.parameters import RouterParameters
from ..study.fields import borrowed, real, settle_reals
from .routings import ROUTINGS

ENGINES = {"model": "neuroswitch.sim.net.model:simulate", "rtl": "neuroswitch.sim.net.rtl:simulate"}
"""Each is a `measurements.Engine`."""
EVENTS = ("fail", "restore", "slow", "lose")
MOST_EVENTS = 200
USUAL_LOAD = 0.5
SOURCE_ONLY = ("control_share", "entries", "key", "timeout")
"""The options that only the routings with smart packets take."""
_LEARNING_ONLY = ("hop_limit", "destinations")


def _events(help: str) -> Sequence[str]:
    return field(default=(), metadata={"help": f"{help} It may be repeated."})


@dataclass(frozen=True)
class NetParameters(Parameters):
    """A routing, its traffic and its mishaps. A parameter that would have no effect is refused."""

    routing: str = choice("learned", tuple(ROUTINGS), "How packets find their way.")
    load: float | None = real(
        1e-4, 100, f"What shortest paths would put on the busiest link. By default {USUAL_LOAD}."
    )
    capacity: bool = field(
        default=False, metadata={"help": "Find the load that is carried at under 1% loss."}
    )
    fail: Sequence[str] = _events("A,B@T cuts the link between two nodes in slot T.")
    restore: Sequence[str] = _events("A,B@T makes a link as it was at the start.")
    slow: Sequence[str] = _events("A,B@T:F makes a link's delay F times its own, up to 100.")
    lose: Sequence[str] = _events("A,B@T:P makes a link lose a share P of its packets.")
    flow: str | None = field(
        default=None, metadata={"help": "A,B is the demand to show. By default the largest."}
    )
    slots: int | None = number(
        None, 100, 10**9, "Length of the run. By default 60,000, or more on slow or long links."
    )
    seed: int = number(1, 0, 2**32 - 1, "Seed of the traffic and of the routers.")
    engine: str = choice("model", tuple(ENGINES), "What simulates the network.")
    router_timing: str = choice(
        "real", ("real", "ideal"), "`real` takes the RTL's cycles, and `ideal` routers take none."
    )
    buffer: int = number(64, 1, 256, "Data packets that may wait for a link.")
    source_buffer: int = number(1024, 1, 16384, "Data packets that a node's local queue holds.")
    local_port: str = choice(
        "unlimited",
        ("unlimited", "line-rate"),
        "`line-rate` limits an ideal router to a packet a slot each way.",
    )
    slot_cycles: int = number(32, 16, 64, "A data packet's time on a link, in cycles.")
    control_share: float | None = real(
        0.05, 4, "A smart packet's or an acknowledgment's time on a link, in slots. By default 1."
    )
    recompute: int | None = number(
        None,
        0,
        10**9,
        "Slots until fixed routes are worked out anew after an event. By default 1,000.",
    )
    timeout: int | None = number(
        None, 4, 2**22, "Slots after which a source route is dead. By default sized to the network."
    )
    hop_limit: int | None = number(
        None, 1, 255, "Links that a packet may cross. By default 255, or fewer for source routes."
    )
    destinations: int | None = number(
        None,
        1,
        4096,
        "Destinations that a router holds, or flows that a source does. By default, all.",
    )
    entries: int | None = number(None, 1, 16384, "Keys of source routing. By default, all.")
    key: str | None = borrowed(RouterParameters, "key")
    streams: int = number(
        64, 1, 2**STREAM_BITS, "Streams in each demand. Only the order within a stream matters."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        settle_reals(self)
        for kind in EVENTS:
            given = getattr(self, kind)
            self._settle(kind, (given,) if isinstance(given, str) else tuple(map(str, given)))
        if (events := sum(len(getattr(self, kind)) for kind in EVENTS)) > MOST_EVENTS:
            raise ParameterError(f"There are {events:,} link events; give at most {MOST_EVENTS}.")
        if self.capacity:
            self._refuse(("load", *EVENTS), "--capacity, which tries many loads on whole links")
        self._check_routing()
        self._check_timing()
        if not events:
            self._refuse(("recompute",), "a run that has no link events")

    def _check_routing(self) -> None:
        routing, chosen = ROUTINGS[self.routing], f"--routing {self.routing}"
        if not routing.from_source:
            self._refuse(SOURCE_ONLY, f"{chosen}, as only source and paper have smart packets")
        if not routing.learns:
            self._refuse(_LEARNING_ONLY, f"{chosen}, which is not a routing of our router")
        for name in _LEARNING_ONLY:
            most = RouterParameters.most(name, routing.forwarding)
            if (getattr(self, name) or 0) > most:
                raise ParameterError(
                    f"{option_name(name)} is {getattr(self, name)}, but {chosen} allows at most "
                    f"{most}; lower it, or give --routing learned."
                )
        if not routing.recomputes:
            self._refuse(("recompute",), f"{chosen}, which never recomputes")
        if self.engine == "rtl" and not routing.has_rtl:
            ours = ", ".join(name for name, each in ROUTINGS.items() if each.has_rtl)
            raise ParameterError(
                f"--engine rtl runs the router, which has no {self.routing} routing; "
                f"give --routing one of: {ours}."
            )

    def _check_timing(self) -> None:
        if self.router_timing == "ideal" and self.engine == "rtl":
            self._refuse(("router_timing",), "--engine rtl, whose routers take their real time")
        given = {"control_share": self.control_share, "local_port": self.local_port == "line-rate"}
        for name, is_given in given.items():
            if is_given and self.router_timing == "real":
                raise ParameterError(
                    f"{option_name(name)} describes an ideal router; "
                    "leave it out, or add --router-timing ideal."
                )

    def _refuse(self, names: Sequence[str], reason: str) -> None:
        for name in names:
            if getattr(self, name) not in (None, ()):
                raise ParameterError(
                    f"{option_name(name)} does not go with {reason}; leave it out."
                )
