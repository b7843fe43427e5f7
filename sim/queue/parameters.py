"""What the user chooses about a queueing study."""

from dataclasses import dataclass, field, fields
from functools import cached_property

from ...hdl.parameters import ParameterError, Parameters, choice, number
from ...hdl.switch.hybrid.parameters import USUAL_PORTS, HybridParameters, banyan_arbiter
from ...hdl.wta.arbiter_parameters import POLICIES as ARBITERS
from ...hdl.wta.arbiter_parameters import ArbiterParameters
from ...hdl.wta.fabric import FABRICS, MOST_PORTS, Fabric, Wiring
from ..study.fields import borrowed, real, settle_reals
from ..switch.frame_parameters import CELLS_ONLY, studied_switch
from .traffic_parameters import MOST_HYBRID_PORTS, TrafficParameters

BASELINES = ("analog", "fifo", "window", "greedy", "random", "wavefront", "matching", "output")
FEWEST_SLOTS, MOST_SLOTS = 100, 10**9
MOST_SEARCHED_PORTS = 8
LONGEST_WINDOW = 4096

_ARBITER_ONLY = ("rounds", "classes", "stages_per_clock", "prng_seed")


@dataclass(frozen=True)
class _Switch(Parameters):
    """A base of its own, so that these options come first in the help."""

    fabric: str = choice(
        None, (*FABRICS, "custom", "hybrid"), "The switch. By default as for `gen arbiter`."
    )
    ports: int = number(
        None,
        2,
        MOST_HYBRID_PORTS,
        f"Inputs, and outputs. By default as for `gen`. Only a hybrid has over {MOST_PORTS}.",
    )
    banyan_ports: int = borrowed(HybridParameters, "banyan_ports")
    wiring: Wiring | None = borrowed(ArbiterParameters, "wiring")
    policy: str = choice(
        None, (*ARBITERS, *BASELINES), "By default the arbiter that `gen arbiter` exports."
    )


@dataclass(frozen=True)
class QueueParameters(TrafficParameters, _Switch):
    """A switch, its policy and its traffic. A parameter that would have no effect is refused."""

    buffer: int | None = number(
        None, 1, 8192, "Cells an input, or a hybrid's memory, holds. By default no limit."
    )
    slots: int | None = number(
        None,
        FEWEST_SLOTS,
        MOST_SLOTS,
        "By default 100,000, or more if the queues are slow to settle.",
    )
    seed: int = number(1, 0, 2**32 - 1, "Seed of the traffic, and of a baseline's choices.")
    engine: str = choice("model", ("model", "rtl"), "The arbiter's model, or its compiled RTL.")
    window: int = number(None, 1, LONGEST_WINDOW, "Cells that compete at an input. By default 8.")
    prompt: float = real(0, 0.49, "The analog network's smoothing prompt. By default 0.3.")
    rounds: int = borrowed(ArbiterParameters, "rounds")
    classes: int = borrowed(ArbiterParameters, "classes")
    stages_per_clock: int = borrowed(ArbiterParameters, "stages_per_clock")
    prng_seed: int = borrowed(ArbiterParameters, "prng_seed")
    frame_beats: int | str | None = field(
        default=None,
        metadata={"help": "Measure the real `switch` on frames of so many beats, or on a `mix`."},
    )
    when_full: str = choice(None, ("stall", "drop"), "With --frame-beats. By default `stall`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        settle_reals(self)
        self._settle_traffic()
        if self.trace and self.slots is None:
            self._settle("slots", max(FEWEST_SLOTS, self._trace_slots))
        self._applies("when_full", self.frame_beats is not None, "stall", "with --frame-beats")
        if self.frame_beats is not None:
            return self._settle_frames()
        self._applies("banyan_ports", self.fabric == "hybrid", None, "to --fabric hybrid")
        if self.fabric == "hybrid":
            self._settle_hybrid()
        elif (self.ports or 0) > MOST_PORTS:
            raise ParameterError(
                f"--ports is {self.ports}; give at most {MOST_PORTS}, or --fabric hybrid."
            )
        else:
            for spec in fields(self._design):
                if self.policy not in BASELINES or spec.name in ("fabric", "ports", "wiring"):
                    self._settle(spec.name, getattr(self._design, spec.name))
        self._settle_policy()
        self._check_sizes()

    def _settle_frames(self) -> None:
        """The switch has its own arbiter, and only its RTL can be measured."""
        for name in CELLS_ONLY:
            self._applies(name, False, None, "to cells, not with --frame-beats")
        if self.arrivals != "bernoulli":
            raise ParameterError(f"Frames come singly, not as {self.arrivals}; leave that out.")
        switch = studied_switch(self)
        if isinstance(self.frame_beats, str):
            self._settle("frame_beats", self.frame_beats.lower())
        for name, value in (("ports", switch.ports), ("fabric", switch.fabric), ("engine", "rtl")):
            self._settle(name, value)
        self._check_sizes()

    def _settle_hybrid(self) -> None:
        """Its arbiters are fixed, and its cells have one class."""
        self._settle("ports", self.ports or len(self.rates or ()) or USUAL_PORTS)
        for name in ("policy", "wiring", "trace", "high_share", *_ARBITER_ONLY):
            if getattr(self, name) not in (None, getattr(self._design, name, 0)):
                self._applies(name, False, None, "to fabrics other than the hybrid")
        if self.traffic in ("permutation", "diagonal", "hot-permutation"):
            raise ParameterError(
                f"--traffic {self.traffic} is not defined for the hybrid; give shift or hot-output."
            )
        self._settle("policy", self._design.policy)
        self._settle("banyan_ports", self._design.ports)

    def _settle_policy(self) -> None:
        self._applies("window", self.policy == "window", 8, "to --policy window")
        self._applies("prompt", self.policy == "analog", 0.3, "to --policy analog")
        arbiters = f"--policy {', '.join(ARBITERS)}"
        for name in _ARBITER_ONLY:
            self._applies(name, self.arbiter is not None, None, f"to {arbiters}")
        if self.engine == "rtl" and self.arbiter is None:
            raise ParameterError(
                f"--policy {self.policy} has no RTL; give --engine model, or one of {arbiters}."
            )
        if self.classes == 1 and (self.high_share or self.trace_rows[:, 3].any()):
            raise ParameterError("Some cells have high priority; leave out --classes 1.")

    def _check_sizes(self) -> None:
        ports = self.ports
        if self.policy == "matching" and self.fabric != "crossbar" and ports > MOST_SEARCHED_PORTS:
            raise ParameterError(
                f"--policy matching searches a {self.fabric} fabric exhaustively; "
                f"give at most {MOST_SEARCHED_PORTS} ports, or --fabric crossbar."
            )
        self._check_traffic(ports)

    @cached_property
    def _design(self) -> ArbiterParameters:
        """A baseline takes only the fabric from this. A hybrid has it in each Banyan."""
        if self.fabric == "hybrid":
            return banyan_arbiter(self.ports, self.banyan_ports)
        given = {spec.name: getattr(self, spec.name) for spec in fields(ArbiterParameters)}
        if self.policy in BASELINES:
            given |= dict.fromkeys(("policy", *_ARBITER_ONLY))
        if self.ports is None and self.wiring is None and self.rates:
            given["ports"] = len(self.rates)
        if self.ports is None and self.wiring is None and self.trace:
            given["ports"] = max(2, 1 << (self._trace_ports - 1).bit_length())
        return ArbiterParameters(**{name: v for name, v in given.items() if v is not None})

    @property
    def arbiter(self) -> ArbiterParameters | None:
        return None if self.policy in BASELINES else self._design

    @property
    def switch(self) -> Fabric:
        return self._design.switch

    @property
    def plays_whole_trace(self) -> bool:
        return self.trace is not None and self._trace_slots <= (self.slots or 0)
