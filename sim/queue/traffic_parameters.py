"""What the user chooses about a queueing study's traffic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...hdl.parameters import ParameterError, Parameters, choice, document, number, option_name
from ..kernels import Integers
from ..study.fields import real
from .documents import LEAST_LOAD, checked_rates, checked_trace, load_of

ARRIVALS = ("bernoulli", "batch", "bursts")
BIT_PERMUTATIONS = ("bit-reversal", "complement", "shuffle", "transpose")
PATTERNS = (
    *("uniform", "identity", "shift", *BIT_PERMUTATIONS, "permutation"),
    *("diagonal", "hot-permutation", "hot-output", "matrix", "trace"),
)
MOST_HYBRID_PORTS = 1024

_READERS = "neuroswitch.api.traffic_files"


@dataclass(frozen=True)
class TrafficParameters(Parameters):
    """Where cells go, and when they come."""

    load: float = real(LEAST_LOAD, 1, "Cells a slot at the busiest input. By default 0.9.")
    traffic: str = choice(
        None, (*PATTERNS, *ARRIVALS), "By default uniform, which the last three names also mean."
    )
    arrivals: str = choice(None, ARRIVALS, "When cells come. By default Bernoulli.")
    burst: float = real(1, 1000, "Mean cells in a batch or a burst. By default 10.")
    shift: int = number(None, 0, MOST_HYBRID_PORTS, "Of shift traffic. By default 1.")
    hot_share: float = real(0, 1, "Share of hot traffic that is not uniform. By default 0.5.")
    high_share: float = real(0, 1, "Share of cells that have high priority. By default none.")
    rates: Sequence[Sequence[float]] | None = document(
        f"{_READERS}:read_rates", "A CSV file of cells a slot: a row an input, a column an output."
    )
    trace: Sequence[Sequence[int]] | None = document(
        f"{_READERS}:read_trace", "A CSV file of cells: slot, input, output and perhaps priority."
    )

    def _applies(self, name: str, applies: bool, default: Any, where: str) -> None:
        if not applies and getattr(self, name) is not None:
            raise ParameterError(f"{option_name(name)} applies only {where}; leave it out.")
        if applies and getattr(self, name) is None:
            self._settle(name, default)

    def _settle_traffic(self) -> None:
        if self.traffic in ARRIVALS:
            if self.arrivals not in (None, self.traffic):
                raise ParameterError(
                    f"--traffic {self.traffic} contradicts --arrivals {self.arrivals}; give one."
                )
            self._settle("arrivals", self.traffic)
            self._settle("traffic", "uniform")
        if self.rates is not None:
            self._settle("rates", checked_rates(self.rates))
        if self.trace is not None:
            self._settle("trace", tuple(zip(*self.trace_rows.T.tolist(), strict=True)))
        for name, kind in (("rates", "matrix"), ("trace", "trace")):
            if getattr(self, name) is not None:
                self._settle("traffic", self.traffic or kind)
            elif self.traffic == kind:
                raise ParameterError(
                    f"--traffic is {kind}, but there is no --{name}; give its file."
                )
            self._applies(name, self.traffic == kind, None, f"to --traffic {kind}")
        self._settle("traffic", self.traffic or "uniform")

        is_random = self.trace is None
        busiest = 0.9 if self.load or not self.rates else load_of(self.rates)
        for name, default in (("load", busiest), ("arrivals", "bernoulli"), ("high_share", 0.0)):
            self._applies(name, is_random, default, "to random traffic, not to a trace")
        self._applies("burst", self.arrivals in ("batch", "bursts"), 10.0, "to batches and bursts")
        self._applies("shift", self.traffic == "shift", 1, "to --traffic shift")
        self._applies("hot_share", self.traffic.startswith("hot"), 0.5, "to hot traffic")

    def _check_traffic(self, ports: int) -> None:
        if self.traffic in BIT_PERMUTATIONS and ports.bit_count() != 1:
            raise ParameterError(f"--traffic {self.traffic} needs --ports to be a power of two.")
        if self.rates and len(self.rates) != ports:
            raise ParameterError(
                f"--rates is for {len(self.rates)} ports, not {ports}; make the two agree."
            )
        if self.trace and self._trace_ports > ports:
            raise ParameterError(
                f"--trace uses port {self._trace_ports - 1}, but the ports are 0 to {ports - 1}; "
                "give more --ports."
            )

    @cached_property
    def trace_rows(self) -> Integers:
        """The trace as an array, which is empty if there is none."""
        return np.zeros((0, 4), np.int64) if self.trace is None else checked_trace(self.trace)

    @property
    def _trace_ports(self) -> int:
        return 1 + int(self.trace_rows[:, 1:3].max())

    @property
    def _trace_slots(self) -> int:
        return 1 + int(self.trace_rows[:, 0].max())

    @property
    def traffic_name(self) -> str:
        return f"{self.traffic} {self.arrivals}" if self.arrivals else self.traffic
