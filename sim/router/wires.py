"""Frames into and out of one router's ports. The links come first, and then the local ports."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...fpga.trace import Trace, to_column, to_integers
from ...hdl.router import RouterParameters
from ..harness import Harness
from ..streams import transfers


class Frame(NamedTuple):
    """Each beat is its tdata, with the complement of its tkeep above."""

    beats: list[int]
    first: int
    last: int
    """These two are the cycles of the first beat and of the last."""
    source: int
    qos: int
    """These two are the local port's tid and tuser."""


class Wires:
    """Plays what is queued at each input, and gathers what leaves in `received`."""

    def __init__(self, harness: Harness) -> None:
        self.harness, self.rng = harness, harness.rng
        self.router: RouterParameters = harness.parameters
        self.local = self.router.ports
        self.levels: dict[str, int] = {}
        """The plain inputs."""
        self.stalling = [0.0] * self.router.switch_ports
        """The share of cycles in which each output is not ready."""
        self.cycle = 0
        self.traces: list[Trace] = []
        self._names = [f"{link:02}_axis" for link in range(self.local)]
        self._names += [f"_{name}" for name in self.router.local_names]
        self.forget()

    def forget(self) -> None:
        self.drops: Counter[str] = Counter()
        """What each of the router's counters should show."""
        self.received: list[list[Frame]] = [[] for _ in self._names]
        self._rows: list[list[dict[str, int]]] = [[] for _ in self._names]
        self._open: list[list[tuple[int, int]]] = [[] for _ in self._names]

    def send(self, port: int, beats: Sequence[int], gaps: float = 0, **sideband: int) -> None:
        """`gaps` is the chance of a pause before each beat. A sideband is on the first only."""
        width = self.router.data_bits
        for number, beat in enumerate(beats, 1):
            if self.rng.random() < gaps:
                self.rest(port, int(self.rng.integers(1, 5)))
            nulls, data = divmod(beat, 1 << width)
            row = {"tvalid": 1, "tdata": data, "tkeep": nulls ^ (1 << width // 8) - 1}
            self._rows[port].append(row | {"tlast": number == len(beats)} | sideband)
            sideband = {}

    async def cut_short(
        self, link: int, beats: Sequence[int], length: int, *, silent: bool = True
    ) -> None:
        """Send `length` beats of a packet, take the link's carrier away, and bring it back.

        Unless the link is `silent`, the other beats arrive while it has no carrier.
        """
        self.send(link, beats)
        rest = len(beats) - length
        await self.run(self.queued(link) - rest)
        if silent:
            self._rows[link].clear()
        self.levels["link_up"] ^= 1 << link
        await self.run(self.queued(link) + 1)
        self.levels["link_up"] ^= 1 << link

    def rest(self, port: int, cycles: int) -> None:
        self._rows[port] += [{"tlast": 1}] * cycles

    def queued(self, port: int | None = None) -> int:
        """Cycles of input still to play, at one port or at the busiest."""
        return max(map(len, self._rows if port is None else [self._rows[port]]))

    def output(self, name: str) -> int:
        return to_integers(self.traces[-1][name][-1:])[0]

    def longest_open(self) -> int:
        """Return the most beats that any output has sent of a frame that it has not ended."""
        return max(map(len, self._open))

    def check_counters(self, missing: int, may_drop: Sequence[str]) -> Counter[str]:
        """Require the counters to show `drops`, and the `missing` packets in those of `may_drop`.

        Returns how many more each of those shows than was foreseen, which is added to `drops`.
        """
        most = (1 << self.router.counter_bits) - 1
        extra = Counter({cause: self.output(cause) - self.drops[cause] for cause in may_drop})
        self.drops += extra
        counted = {cause: self.output(cause) for cause in self.router.drop_notes}
        due = {cause: min(most, self.drops[cause]) for cause in counted}
        assert counted == due, f"The counters are {counted}, and should be {due}."
        saturated = any(counted[cause] == most for cause in may_drop)
        assert saturated or missing == extra.total(), f"{missing} are missing, and {extra} counted."
        return extra

    async def run(self, cycles: int, *, reset: bool = False) -> Trace:
        inputs = self.harness.pinout.inputs
        values = {name: [level] * cycles for name, level in (self.levels | {"rst": reset}).items()}
        for name, queued, share in zip(self._names, self._rows, self.stalling, strict=True):
            rows = queued[:cycles] + [{}] * (cycles - len(queued))
            for field in {field for row in rows for field in row}:
                values[f"s{name}_{field}"] = [row.get(field, 0) for row in rows]
            values[f"m{name}_tready"] = (self.rng.random(cycles) >= share).tolist()
        trace = await self.harness.play({n: to_column(v, inputs[n]) for n, v in values.items()})
        for port, name in enumerate(self._names):
            stalled = trace[f"s{name}_tvalid"] & ~trace[f"s{name}_tready"] & ~trace["rst"]
            assert port >= self.local or not stalled.any(), f"Link {port} stalled its sender."
            del self._rows[port][: cycles - int(stalled.sum())]
            self._gather(trace, port)
        self.cycle += cycles
        self.traces.append(trace)
        return trace

    def whole_trace(self) -> Trace:
        return {name: np.vstack([each[name] for each in self.traces]) for name in self.traces[0]}

    def _gather(self, trace: Trace, port: int) -> None:
        name, width = f"m{self._names[port]}", self.router.data_bits
        rows = transfers(trace, next(s for s in self.harness.pinout.streams if s.name == name))

        def column(field: str) -> list[int]:
            found = trace.get(f"{name}_{field}")
            return [0] * len(rows) if found is None else to_integers(found[rows])

        columns = map(column, ("tdata", "tkeep", "tlast", "tid", "tuser"))
        for row, data, keep, last, source, qos in zip(rows.tolist(), *columns, strict=True):
            beats = self._open[port]
            beats.append((data | (keep ^ (1 << width // 8) - 1) << width, self.cycle + row))
            if last:
                words, cycles = zip(*beats, strict=True)
                self.received[port].append(Frame([*words], cycles[0], cycles[-1], source, qos))
                beats.clear()
