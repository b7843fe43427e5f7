"""What the outputs of a balancer with registers must be, those of its bus included."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import partial

import numpy as np

from ...fpga.trace import Trace, to_integers
from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.registers import Command
from ...hdl.balancer.rules import BUCKETS
from ...hdl.registers import Kind, Register
from ..registers.scoreboard import Access, BusRun, Expectation
from .run import Run
from .splits import Split


class ControlledRun(Run):
    """A run in which accesses change the settings, and commands take their turn among reports."""

    def __init__(self, parameters: BalancerParameters, span: Trace) -> None:
        self._bus = BusRun(parameters.register_map, span)
        self._history = {
            register.name: ([-1], [register.reset])
            for register in parameters.register_map
            if register.kind is Kind.SETTING
        }
        """For each setting, the cycles in which it changed, and its values from then on."""
        super().__init__(parameters, span)

        # Reads of the counters need the lookups, so the accesses are gone through a second time.
        self._bus = BusRun(parameters.register_map, span)
        for access in self._bus.accesses:
            if access.data is None:
                if access.answered < len(self._cycles):
                    self._bus.read(access, partial(self._status, access.sampled))
            elif self._bus.write(access) == "command" and access in self._commands:
                answered, found = self._commands[access]
                self._bus.delay_answer(answered)
                self._fill(found)

    def _setting(self, name: str, cycle: int) -> int:
        changes, values = self._history[name]
        return values[bisect_right(changes, cycle) - 1]

    def _learn(self) -> None:
        self._commands: dict[Access, tuple[int, Split | None]] = {}
        model = self._bus.model
        for access in self._bus.accesses:
            name = None if access.data is None else self._bus.write(access)
            if name in self._history:
                self._history[name][0].append(access.answered)
                self._history[name][1].append(model[name])
            elif name == "clear_counters" and model[name]:
                self._cleared.append(access.answered + 1)
            elif name == "command" and model[name]:
                while self._unlearned and self._unlearned[0].cycle <= access.answered:
                    self._learn_next_report()
                self._commands[access] = self._command(access.answered + 1)
        super()._learn()

    def _command(self, pending: int) -> tuple[int, Split | None]:
        """Run the command that waits from cycle `pending`. Return when it answers, and its find."""
        model, taken = self._bus.model, max(pending, self.busy[-1].stop)
        destination = model["split_destination"]
        self.busy.append(range(pending, taken + 1))
        start, found = self._start_round(taken, destination), None
        if model["command"] == Command.READ:
            found = self._learner.split(destination)
            self._fill(found)
        else:
            buckets = tuple(model["split_bucket", bucket] for bucket in range(BUCKETS))
            self._learner.load(destination, Split(buckets, model["split_usable"]))
            self._publish(start, destination)
        return start + self._schedule.finish + 1, found

    def _fill(self, found: Split | None) -> None:
        if found is not None:
            self._bus.model["split_usable"] = found.usable
            for bucket, port in enumerate(found.buckets):
                self._bus.model["split_bucket", bucket] = port

    def _status(self, cycle: int, register: Register, index: tuple[int, ...]) -> int:
        """Return what a read that samples in `cycle` finds in a status or a counter."""
        if register.name == "links_alive":
            (up,) = to_integers(self._span["link_up"][cycle - 1 : cycle])
            forced_up, forced_down = (
                self._setting(f"force_{s}", cycle - 1) for s in ("up", "down")
            )
            return (up | forced_up) & ~forced_down
        # An element of an array is chosen a cycle before it is sampled.
        early = int(register.shape > (1,))
        name = "_".join([register.name, *map(str, index)])
        return int(self._count(name, np.array([cycle - early]))[0])

    def expectations(self) -> Iterator[Expectation]:
        yield from super().expectations()
        yield from self._bus.expectations()
