"""A run of a processor with registers, whose accesses change what the golden model does."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...hdl.counters import COUNT_LATENCY
from ...hdl.registers import Register
from ...hdl.spp.registers import Command
from ..kernels import Integers
from ..registers.model import RegisterModel
from ..registers.scoreboard import BusRun, Expectation, numbers
from .controls import Learned
from .run import Run
from .transactions import Lookups, Outcome, Rewards


class ControlledRun(Run):
    """Timing depends on the settings alone, so it is worked out first. Then all runs in order."""

    def _replay(self) -> None:
        self._bus = BusRun(self._parameters.register_map, self._span)
        self._displaced: list[int] = []
        self._looked_up = self._learned = 0
        self._heads = iter(self._plan())
        for access in self._bus.accesses:
            if access.data is None:
                self._bus.read(access, partial(self._status, access.sampled))
            else:
                self._apply(self._bus.write(access), access.answered)
        self._advance(2**62)

    def _plan(self) -> list[int]:
        """When rewards become visible. Returns when each command reaches the head of the queue."""
        schedule, settings = self._parameters.schedule, RegisterModel(self._parameters.register_map)
        changes: dict[str, list[tuple[int, int]]] = {
            name: [] for name in ("frozen", "force_up", "force_down", "clear_counters", "command")
        }
        for address, data, strobes, _, cycle in self._bus.accesses:
            if data is not None and (name := settings.write(address, data, strobes)) in changes:
                changes[name].append((cycle, settings[name]))

        def level(name: str) -> Integers:
            cycles, values = zip((0, 0), *changes[name], strict=True)
            latest = np.searchsorted(cycles, self._cycles, "right") - 1
            return np.array(values, np.uint64).view(np.int64)[latest]

        self._links = (numbers(self._span["link_up"]) | level("force_up")) & ~level("force_down")
        self.lookups = self.lookups._replace(link_up=self._links[self.lookups.cycle])
        frozen = level("frozen")[self._admitted.cycle] == 1
        self._ignored = self._admitted.cycle[frozen]
        self._admitted = Rewards(*(column[~frozen] for column in self._admitted))
        self._outcome = Outcome.blank(self.lookups, self._admitted)
        self._cleared = [cycle + 1 for cycle, value in changes["clear_counters"] if value]

        heads, first, free = [], 0, 0
        for cycle, command in changes["command"]:
            if command:
                queued = max(cycle, schedule.clearing) + 1
                self._closed |= self._cycles == queued
                first, free = self._schedule(first, queued, free)
                heads.append(max(queued + schedule.reward_start, free))
                free = heads[-1] + self._duration(command)
        self._schedule(first, len(self._cycles), free)
        return heads

    def _schedule(self, first: int, end: int, free: int) -> tuple[int, int]:
        """The rewards from number `first`, accepted before `end`, start no sooner than `free`.

        Returns the number of the next, and the cycle from which the head of the queue is free.
        """
        schedule, accepted = self._parameters.schedule, self._admitted.cycle
        rows = slice(first, int(np.searchsorted(accepted, end)))
        visible = self._outcome.visible[rows]
        held = np.maximum(accepted[rows], free - schedule.reward_start)
        self._model.schedule(held, self._admitted.key[rows], visible)
        return rows.stop, int(visible[-1]) - schedule.start_to_visible + 1 if len(visible) else free

    def _duration(self, command: int) -> int:
        schedule = self._parameters.schedule
        return schedule.command + schedule.clearing * (command == Command.FLUSH_ALL)

    def _advance(self, cycle: int) -> None:
        """Run the lookups accepted before `cycle`, and the rewards visible by then."""
        outcome = self._outcome
        asked = slice(self._looked_up, int(np.searchsorted(self.lookups.cycle, cycle)))
        taught = slice(self._learned, int(np.searchsorted(outcome.visible, cycle, "right")))
        self._model.interleave(
            Lookups(*(column[asked] for column in self.lookups)),
            Rewards(*(column[taught] for column in self._admitted)),
            Outcome(*(c[asked] for c in outcome[:2]), *(c[taught] for c in outcome[2:])),
        )
        self._looked_up, self._learned = asked.stop, taught.stop

    def _apply(self, name: str | None, cycle: int) -> None:
        held = self._bus.model
        if name == "exploration":
            self._advance(cycle)
            self._model.exploration = held[name]
        elif name == "command" and held[name]:
            head = next(self._heads)
            visible = head + self._parameters.schedule.command_visible
            self._advance(visible)
            self._execute(Command(held[name]), visible)
            self._bus.delay_answer(head + self._duration(held[name]))

    def _execute(self, command: Command, cycle: int) -> None:
        model, held, ports = self._model, self._bus.model, range(self._parameters.ports)
        key, by_slot = held["entry_key"], command == Command.READ_SLOT
        reading = model.read_slot(held["entry_slot"]) if by_slot else model.read_key(key)
        status = {"found": int(reading is not None and command != Command.FLUSH_ALL)}
        if command == Command.PRELOAD:
            plus, minus = (tuple(held[f"entry_{w}", p] for p in ports) for w in ("plus", "minus"))
            self._displaced += [cycle] * model.would_evict(key)
            model.preload(Learned(key, held["entry_threshold"], plus, minus))
        elif command == Command.FLUSH_KEY:
            model.flush(key)
        elif command == Command.FLUSH_ALL:
            model.flush_all()
        elif reading is not None:
            entry = reading.entry
            status |= {"best": reading.best, "second": reading.second, "age": reading.age}
            held["entry_key"], held["entry_threshold"] = entry.key, entry.threshold
            for port in ports:
                held["entry_plus", port] = entry.plus[port]
                held["entry_minus", port] = entry.minus[port]
        layout = self._parameters.register_map["entry_status"].layout
        held["entry_status"] = layout.const(status).as_bits()

    def _status(self, cycle: int, register: Register, _: tuple[int, ...]) -> int | None:
        if cycle >= len(self._cycles):
            return None
        if register.name == "entry_status":
            return self._bus.model["entry_status"]
        if register.name == "links_alive":
            return int(self._links[cycle - 1]) % 2**64
        self._advance(cycle)
        return int(self._count(self._events()[register.name], np.array([cycle]))[0])

    def _events(self) -> dict[str, Integers]:
        events = super()._events()
        evictions = np.sort(np.append(events["evictions"], np.array(self._displaced, np.int64)))
        return events | {"evictions": evictions, "frozen_rewards": self._ignored + COUNT_LATENCY}

    def expectations(self) -> Iterator[Expectation]:
        yield from super().expectations()
        yield from self._bus.expectations()
