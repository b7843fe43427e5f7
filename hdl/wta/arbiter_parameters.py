"""What the user chooses about an arbiter, and the layouts and cycle counts that follow."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.utils import ceil_log2

from ..parameters import ParameterError, Parameters, choice, document, number, option_name
from ..prng import LARGEST_SEED
from .fabric import BANYAN_FAMILY, FABRICS, MOST_PORTS, Fabric, Wiring, standard_fabric

_SUITED = {
    "flipping": BANYAN_FAMILY,
    "evicting": ("crossbar",),
    "proposing": (*FABRICS, "custom"),
    "islip": ("crossbar",),
}
"""The fabrics that each policy serves. A fabric's default is the first that does."""
POLICIES = tuple(_SUITED)
_DEFAULT_PORTS = 8

GUARD_PERIOD = 32
"""Decisions from one turn of a policy's guard against starvation to the next.

A turn breaks up a good permutation: at 8, flipping loses 1% on diagonal traffic.
"""
PATIENCE = 7
"""Decisions for which an input may hold cells and send none, before flipping comes to its aid."""
RANK_BITS = 3
"""Bits of an input's backlog that count in a contest."""


class Level(IntEnum):
    """What an input holds for an output. The last two are the thesis's prompts (§4.7)."""

    EMPTY = 0
    ONE = 1
    SEVERAL = 2
    URGENT = 3
    """At least one cell of high priority."""


@dataclass(frozen=True)
class ArbiterParameters(Parameters):
    """Parameters of the arbiter of an input-queued switch."""

    ports: int = number(
        None, 2, MOST_PORTS, f"Inputs, and outputs. By default {_DEFAULT_PORTS}, or the wiring's."
    )
    fabric: str = choice(
        None,
        (*FABRICS, "custom"),
        "The switch. By default a Banyan, or a crossbar where the policy or the ports need one.",
    )
    wiring: Wiring | None = document(
        "neuroswitch.api.wiring_file:read_wiring", "A fabric of your own: a CSV file of links."
    )
    policy: str = choice(
        None,
        POLICIES,
        "By default `flipping` for the Banyan family, `evicting` for a crossbar, or `proposing`.",
    )
    rounds: int = number(
        None,
        1,
        8,
        "Passes for each decision. By default 3; 4 proposing; log2(ports) for iSLIP.",
    )
    classes: int = number(2, 1, 2, "Priority classes. With 1, the bound on waiting is halved.")
    stages_per_clock: int = number(
        1, 1, 7, "Stages that flipping covers in a cycle. More means a slower clock, fewer cycles."
    )
    prng_seed: int = number(1, 1, LARGEST_SEED, "Seed of flipping's random tie-breaks.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wiring is not None:
            self._adopt_wiring()
        elif self.fabric == "custom":
            raise ParameterError("--fabric is custom, but there is no --wiring; give its file.")
        if self.ports is None:
            self._settle("ports", _DEFAULT_PORTS)
        if self.fabric is None:
            banyan = self.ports.bit_count() == 1 and "banyan" in _SUITED[self.policy or "flipping"]
            self._settle("fabric", "banyan" if banyan else "crossbar")
        if self.policy is None:
            suited = (policy for policy, fabrics in _SUITED.items() if self.fabric in fabrics)
            self._settle("policy", next(suited))
        if self.rounds is None:
            usual = {"flipping": 3, "evicting": 3, "proposing": 4, "islip": self.port_bits}
            self._settle("rounds", usual[self.policy])
        self._check_policy()
        # Laying the fabric out refuses a number of ports that it cannot have.
        self._settle("ports", self.switch.ports)

    def _adopt_wiring(self) -> None:
        try:
            self._settle("wiring", tuple((str(a), str(b)) for a, b in self.wiring or ()))
        except (TypeError, ValueError):
            raise ParameterError("The wiring must be a list of (from, to) names.") from None
        if self.fabric not in (None, "custom"):
            raise ParameterError(
                f"--wiring describes the fabric; leave out --fabric {self.fabric}."
            )
        if self.ports not in (None, self.switch.ports):
            raise ParameterError(
                f"--ports is {self.ports}, but the wiring has {self.switch.ports}; leave it out."
            )
        self._settle("fabric", "custom")
        self._settle("ports", self.switch.ports)

    def _check_policy(self) -> None:
        suited = _SUITED[self.policy]
        if self.fabric not in suited:
            raise ParameterError(
                f"--policy {self.policy} does not suit the {self.fabric} fabric; "
                f"give --policy proposing, or --fabric {' or '.join(suited)}."
            )
        if self.policy == "flipping" and self.rounds < 2:
            raise ParameterError(
                "--rounds is 1, but flipping's guard acts in the second; give 2 or more."
            )
        for name in ("stages_per_clock", "prng_seed"):
            if self.policy != "flipping" and getattr(self, name) != 1:
                raise ParameterError(
                    f"{option_name(name)} applies only to --policy flipping; leave it out."
                )

    @cached_property
    def switch(self) -> Fabric:
        if self.wiring is not None:
            return Fabric(self.wiring)
        return standard_fabric(self.fabric, self.ports)

    @property
    def port_bits(self) -> int:
        return ceil_log2(self.ports)

    @property
    def backlog_bits(self) -> int:
        """Wide enough for an input's usual total at load 0.9, which is about half the ports."""
        return max(5, self.port_bits)

    @property
    def rank_shift(self) -> int:
        """An input's rank is its backlog without these low bits. Evicting keeps it shorter."""
        return self.backlog_bits - RANK_BITS - (self.policy == "evicting")

    @property
    def request_layout(self) -> StructLayout:
        return StructLayout(
            {
                "level": ArrayLayout(ArrayLayout(2, self.ports), self.ports),
                "backlog": ArrayLayout(self.backlog_bits, self.ports),
            }
        )

    @property
    def grant_layout(self) -> StructLayout:
        return StructLayout(
            {"send": self.ports, "port": ArrayLayout(self.port_bits, self.ports), "low": self.ports}
        )

    @property
    def stage_cycles(self) -> list[int]:
        """When in a round each stage flips. First the round looks up what each line leads to."""
        return [(1 + stage) // self.stages_per_clock for stage in range(self.port_bits)]

    @property
    def round_cycles(self) -> int:
        if self.policy == "flipping":
            return self.stage_cycles[-1] + 1
        return {"evicting": 3, "proposing": 5, "islip": 2}[self.policy]

    @property
    def decision_cycles(self) -> int:
        """From the first cycle of a request to its grant."""
        # A contest has one more round, for kept and forced routes. Rounds overlap by a cycle when
        # evicting, and the last need not mark its links when proposing.
        extra = {"flipping": 1, "evicting": 3 + 1, "proposing": 5 - 1, "islip": 0}[self.policy]
        return self.rounds * self.round_cycles + extra

    @property
    def wait_bound(self) -> int:
        """The cell at the head of a queue, in either class, goes within so many decisions.

        iSLIP ignores priority, so there it bounds only the wait of the queue as a whole.
        """
        n = self.ports
        if self.policy == "islip":
            return n * n + (n - 1) ** 2
        if self.policy == "flipping":
            return GUARD_PERIOD * n * (self.classes * n + 1)
        return GUARD_PERIOD * len(self.switch.rota) * self.classes

    @property
    def timing(self) -> dict[str, int]:
        return {"decision": self.decision_cycles, "wait_bound": self.wait_bound}
