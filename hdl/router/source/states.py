"""A state machine with a flip-flop for each state."""

from collections.abc import Iterator
from contextlib import contextmanager

from amaranth.hdl import Cat, Module, Signal


class States:
    """As `Module.FSM`, whose numbered states take too long to decode before a wide word.

    Write each state under `during`, and then call `finish`.
    """

    def __init__(self, m: Module, first: str) -> None:
        self._m, self._first = m, first
        self._flags: dict[str, Signal] = {}
        self._exits: dict[str, dict[str, Signal]] = {}
        self._current = first

    def __getitem__(self, state: str) -> Signal:
        """High in that state."""
        if state not in self._flags:
            self._flags[state] = Signal(init=state == self._first, name=state)
        return self._flags[state]

    @contextmanager
    def during(self, state: str) -> Iterator[None]:
        self._current, self._exits[state] = state, {}
        with self._m.If(self[state]):
            yield

    def go(self, state: str) -> None:
        """In the next cycle. Of several calls whose conditions hold, the last counts."""
        exits = self._exits[self._current]
        exits.setdefault(state, Signal(name=f"{self._current}_to_{state}"))
        self._m.d.comb += [taken.eq(other == state) for other, taken in exits.items()]

    def finish(self) -> None:
        for state, exits in self._exits.items():
            assert exits.keys() <= self._exits.keys()
            entered = Cat(each[state] for each in self._exits.values() if state in each).any()
            self._m.d.sync += self[state].eq(entered | self[state] & ~Cat(*exits.values()).any())
