"""What the user chooses about a winner-take-all core, and the layouts and cycles that follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from amaranth.lib.data import ArrayLayout, StructLayout

from ..parameters import ParameterError, Parameters, document, number
from .constraints import Constraints, ConstraintSet

MOST_PORTS = 1024
LARGEST_SET = 144
MOST_PAIRS = LARGEST_SET * (LARGEST_SET - 1) // 2
"""Of members of one set, over all sets. Each pair is some logic and a flip-flop or three."""
_DEFAULT_PORTS = 8

ROUND_CYCLES = 2
"""Where sets overlap, a round takes one cycle to find winners and one to find losers."""


@dataclass(frozen=True)
class WtaParameters(Parameters):
    """Parameters of the winner-take-all core."""

    ports: int = number(
        None, 1, MOST_PORTS, f"Inputs. By default {_DEFAULT_PORTS}, or as many as the sets name."
    )
    winners: int | None = number(
        None,
        1,
        MOST_PORTS,
        "Without --sets, all inputs are one set with so many winners. Default 1.",
    )
    sets: Iterable[Any] | None = document(
        "neuroswitch.api.sets_file:read_sets", "Constraint sets: a CSV file of inputs and winners."
    )
    priority_bits: int = number(2, 0, 16, "Width of an input's priority. With 0, all are equal.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sets is None:
            self._settle("ports", self.ports or _DEFAULT_PORTS)
            self._settle("winners", self.winners or 1)
            if self.constraints.sets[0].winners > self.ports:
                raise ParameterError(
                    f"--winners is {self.winners}, but --ports is {self.ports}; give no more."
                )
        elif self.winners is not None:
            raise ParameterError("--sets gives each set's winners; leave out --winners.")
        else:
            self._settle("sets", tuple(map(tuple, self.constraints)))
            self._settle("ports", self.constraints.size)
        self._check_size()

    def _check_size(self) -> None:
        if self.ports > MOST_PORTS:
            raise ParameterError(f"The sets have {self.ports} inputs; give at most {MOST_PORTS}.")
        pairs = sum(len(members) * (len(members) - 1) // 2 for members, _ in self.binding_sets)
        if pairs > MOST_PAIRS:
            fix = "give fewer or smaller sets" if self.sets else f"lower --ports to {LARGEST_SET}"
            raise ParameterError(
                f"There are {pairs:,} pairs of rivals, and the limit is {MOST_PAIRS:,}; {fix}."
            )

    @cached_property
    def constraints(self) -> Constraints:
        if self.sets is None:
            return Constraints([(range(self.ports), self.winners)])
        size = self.sets.size if isinstance(self.sets, Constraints) else None
        return Constraints(self.sets, self.ports or size)

    @cached_property
    def binding_sets(self) -> tuple[ConstraintSet, ...]:
        """Each set once, less those in which everyone may win."""
        return tuple(dict.fromkeys(s for s in self.constraints if len(s.members) > s.winners))

    @cached_property
    def overlapping(self) -> bool:
        members = [member for members, _ in self.binding_sets for member in members]
        return len(set(members)) < len(members)

    @property
    def request_layout(self) -> StructLayout:
        priorities = {"priority": ArrayLayout(self.priority_bits, self.ports)}
        return StructLayout({"mask": self.ports, **(priorities if self.priority_bits else {})})

    @property
    def winners_layout(self) -> StructLayout:
        return StructLayout({"mask": self.ports})

    def latency(self, rounds: int) -> int:
        """From the acceptance of a request that takes `rounds` to its answer."""
        return self.interval(rounds) + 1 if self.overlapping else 3

    def interval(self, rounds: int) -> int:
        """From the acceptance of such a request to that of the next."""
        return 2 + ROUND_CYCLES * rounds if self.overlapping else 1

    @property
    def room(self) -> int:
        """Requests that may be accepted while their answers are not yet taken."""
        return 2 if self.overlapping else self.latency(1) + 1

    @cached_property
    def most_rounds(self) -> int:
        """Each round adds a winner, and sets that cover all contested inputs limit the winners."""
        covered: set[int] = set()
        most = 0
        for members, winners in sorted(self.binding_sets, key=lambda s: s.winners / len(s.members)):
            most += min(winners, len(set(members) - covered))
            covered.update(members)
        return most if self.overlapping else 1

    @cached_property
    def most_losses(self) -> int:
        """Requests in a row that an input can lose while no rival has a higher priority.

        In each, a set fills with winners that were ahead of it, and they then go behind it.
        """
        rivals: list[set[int]] = [set() for _ in range(self.ports)]
        fillings = [0] * self.ports
        for members, winners in self.binding_sets:
            for member in members:
                rivals[member].update(members)
                fillings[member] += (len(members) - 1) // winners
        return max(0, *(min(len(r) - 1, f) for r, f in zip(rivals, fillings, strict=True)))

    @property
    def timing(self) -> dict[str, int]:
        return {
            "decision": self.latency(1),
            "longest_decision": self.latency(self.most_rounds),
            "interval": self.interval(1),
            "most_losses": self.most_losses,
        }
