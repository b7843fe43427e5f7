"""Fair ties: of two rivals, the one served longer ago goes first."""

from collections.abc import Iterable

from amaranth.hdl import Module, Signal, Value


class Precedence:
    """One bit for each of the `pairs` (i, j), i < j, that can ever be rivals.

    In a cycle with bit i of `served` high, i goes behind all who are not served in that cycle.
    Those served together keep their order. After reset, lower numbers go first.
    """

    def __init__(self, m: Module, pairs: Iterable[tuple[int, int]], served: Value) -> None:
        self._place = {pair: place for place, pair in enumerate(pairs)}
        self._reversed = Signal(len(self._place), name="precedence")
        for (i, j), place in self._place.items():
            behind = self._reversed[place]
            m.d.sync += behind.eq(served[i] & ~served[j] | behind & (served[i] | ~served[j]))

    def ahead(self, i: int, j: int) -> Value:
        """Whether i goes before j."""
        if i > j:
            return self._reversed[self._place[j, i]]
        return ~self._reversed[self._place[i, j]]
