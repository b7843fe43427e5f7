"""Which of two rivals goes first: the higher priority, or else the one that won longer ago."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from amaranth.hdl import Cat, Const, Module, Value

from ..pipeline import named, register
from .constraints import ConstraintSet
from .precedence import Precedence


class Order:
    """The order of each pair that shares a set, by `priorities` as they were a cycle ago.

    Ties follow `won` up to the cycle before this one. With `early` they lag by a cycle more,
    and the order comes straight from registers.
    """

    def __init__(
        self,
        m: Module,
        sets: Iterable[ConstraintSet],
        priorities: Sequence[Value],
        won: Value,
        *,
        early: bool,
    ) -> None:
        pairs = sorted({pair for members, _ in sets for pair in combinations(members, 2)})
        lower_rivals = defaultdict(list)
        for j, i in pairs:
            lower_rivals[i].append(j)

        self._bits: dict[tuple[int, int], Value] = {}
        for i, rivals in lower_rivals.items():
            # One register for all pairs would take the tools a time that grows with its square.
            precedence = Precedence(m, [(j, i) for j in rivals], won)
            leads = Cat(precedence.ahead(i, j) for j in rivals)
            if priorities:
                higher, equal = _compare(m, priorities[i], [priorities[j] for j in rivals], i)
                if not early:
                    higher = register(m, higher, f"higher_{i}")
                    equal = register(m, equal, f"equal_{i}")
                leads = higher | equal & leads
            leads = (register if early else named)(m, leads, f"leads_{i}")
            trails = named(m, ~leads, f"trails_{i}")
            for place, j in enumerate(rivals):
                self._bits[i, j], self._bits[j, i] = leads[place], trails[place]

    def leads(self, i: int, others: Iterable[int]) -> Value:
        """A bit for each of `others`: whether i goes before it. None goes before itself."""
        return Cat(Const(0, 1) if j == i else self._bits[i, j] for j in others)


def _compare(m: Module, ours: Value, theirs: Sequence[Value], i: int) -> tuple[Value, Value]:
    """Masks of those of `theirs` that `ours` is above, and equal to.

    It goes bit by bit over all rivals at once, since `>` would cost a carry chain for each pair.
    """
    higher: Value = Const(0, len(theirs))
    equal: Value = ~higher
    for bit in range(len(ours)):
        mine = ours[bit].replicate(len(theirs))
        same = named(m, ~mine ^ Cat(value[bit] for value in theirs), f"same_{i}_{bit}")
        higher, equal = mine & ~same | higher & same, equal & same
    return higher, equal
