"""The balancer's inputs: random ones that visit its corners, and scripted ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...fpga.trace import Column, Trace, pack_fields, to_column
from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.formats import STREAM_BITS
from ...hdl.balancer.registers import Command
from ...hdl.balancer.rules import BUCKETS, CAUTION, COST_BITS, NO_ROUTE, TIE
from ..columns import narrow_column
from ..kernels import Integers
from ..registers.stimulus import Write, bus_stimulus, stray_writes, writes_of

_SPELL_CYCLES = 64
"""Rates and habits change this often."""
_STREAMS = 96
_STEADY_REPORTS = 8


def random_stimulus(
    parameters: BalancerParameters, rng: np.random.Generator, cycles: int, *, resets: int = 0
) -> Trace:
    """Return spells of light and saturated traffic, with stalls, over few streams and many."""
    ports, spell = parameters.ports, np.arange(cycles) // _SPELL_CYCLES

    def varying(*levels: float) -> np.ndarray:
        return rng.choice(levels, spell[-1] + 1)[spell]

    def flags(*rates: float) -> Column:
        return narrow_column(rng.random(cycles) < varying(*rates))

    # Most traffic is for a few destinations, so that lookups meet the rounds that change them.
    favourites = rng.permutation(parameters.destinations)

    def destinations(*counts: int) -> Column:
        return narrow_column(
            favourites[rng.integers(0, np.minimum(varying(*counts), len(favourites)))]
        )

    reset = np.arange(cycles) == 0
    reset[rng.integers(0, cycles, resets)] = True
    down = rng.random((cycles, ports)) < varying(0, 0, 0, 0.02, 0.4, 1 - 0.5 / ports)[:, None]
    streams = rng.integers(0, 1 << STREAM_BITS, _STREAMS)
    traffic = {
        "rst": narrow_column(reset),
        "link_up": pack_fields(~down, 1),
        "lookup_valid": flags(1, 1, 0.9, 0.5, 0.1),
        "lookup_destination": destinations(1, 1, 2, 3, len(favourites)),
        "lookup_stream": narrow_column(streams[rng.integers(0, varying(1, 3, 8, 32, _STREAMS))]),
        "lookup_tag": pack_fields(rng.random((cycles, parameters.tag_bits)) < 0.5, 1),
        "route_ready": flags(1, 1, 1, 0.9, 0.5, 0.1),
        # Reports are taken so seldom that a short run sees only one spell of their rows.
        "report_valid": narrow_column(rng.random(cycles) < 0.3),
        "report_destination": narrow_column(
            favourites[(rng.geometric(0.6, cycles) - 1) % len(favourites)]
        ),
        "report_cost": pack_fields(_costs(rng, cycles, ports), COST_BITS),
        "report_restart": flags(0.08),
        "summary_ready": flags(1, 1, 0.5, 0.03),
    }
    if parameters.flowlets:
        deepest = np.minimum(varying(1, 2, 8, 64, 2**16), 2**parameters.depth_bits)
        depths = rng.integers(0, deepest[:, None], (cycles, ports))
        traffic["queue_depth"] = pack_fields(depths, parameters.depth_bits)
    if parameters.registers:
        writes = _random_writes(parameters, rng, favourites[:3].tolist())
        traffic |= bus_stimulus(parameters.register_map, rng, cycles, writes)
    return traffic


def _costs(rng: np.random.Generator, count: int, ports: int) -> Integers:
    """Return costs of every size, which tie, nearly tie or differ widely, and some unusable.

    The ports keep their order for several reports, so that the processor can learn it, and most
    differences are of the size at which a bucket may or may not move.
    """
    least = rng.integers(0, NO_ROUTE, (count, 1)) >> rng.choice([0, 4, 8, 10, 16], (count, 1))
    wide = (least + CAUTION) * rng.choice([0.5, 4, 8, 16, 64], (count, 1))
    spread = np.where(rng.random((count, 1)) < 0.2, 2 * TIE, wide)
    order = rng.random((count, ports))[np.arange(count) // _STEADY_REPORTS]
    order -= order.min(axis=1, keepdims=True)
    costs = np.minimum(least + (spread * order).astype(np.int64), NO_ROUTE - 1)
    unusable = rng.random((count, ports)) < rng.choice([0] * 9 + [0.3, 0.5, 1], (count, 1))
    return np.where(unusable, NO_ROUTE, costs)


def _random_writes(
    parameters: BalancerParameters, rng: np.random.Generator, destinations: list[int]
) -> Iterator[Write]:
    """Yield commands for the destinations that the traffic uses most, among changes of settings."""
    registers = parameters.register_map
    strays = stray_writes(registers, rng, sparing=["force_down"])

    def any_mask() -> int:
        return int.from_bytes(rng.bytes(8)) % 2**parameters.ports

    while True:
        yield next(strays)
        settings = {
            "force_up": any_mask() & any_mask(),
            "force_down": any_mask() & any_mask() & any_mask(),
            "frozen": int(rng.integers(2)),
            "gap_cycles": int(rng.integers(100)),
            "split_usable": any_mask() | any_mask(),
        }
        for name in rng.permutation([name for name in settings if name in registers])[:2]:
            yield from writes_of(registers[name], settings[name])
        port, bucket = rng.integers([parameters.ports, BUCKETS]).tolist()
        yield from writes_of(registers["split_bucket"], port, bucket)
        yield from writes_of(registers["split_destination"], int(rng.choice(destinations)))
        yield from writes_of(registers["command"], int(rng.choice(list(Command))))


class Script:
    """Inputs written out cycle by cycle, with every link up at first and no stalls.

    With `reset`, it starts with one, and waits until both lookups and reports are accepted.
    """

    def __init__(self, parameters: BalancerParameters, *, reset: bool = True) -> None:
        self._parameters = parameters
        self._rows: list[dict[str, int]] = []
        self.link_up = 2**parameters.ports - 1
        """What `link_up` holds in the cycles that are added from now on."""
        self.queue_depth = [0] * parameters.ports
        """Likewise for the depth of each queue, if the core has flowlets."""
        if reset:
            self.cycle(rst=1)
            self.wait(parameters.schedule.startup)

    def cycle(self, **inputs: int) -> None:
        """Add one cycle with these inputs."""
        levels = {"rst": 0, "link_up": self.link_up, "route_ready": 1, "summary_ready": 1}
        if self._parameters.flowlets:
            levels["queue_depth"] = _packed(self.queue_depth, self._parameters.depth_bits)
        self._rows.append(levels | inputs)

    def wait(self, cycles: int) -> None:
        for _ in range(cycles):
            self.cycle()

    def lookup(self, destination: int, stream: int) -> None:
        self.cycle(lookup_valid=1, lookup_destination=destination, lookup_stream=stream)

    def report(self, destination: int, costs: Sequence[int], *, restart: bool = False) -> None:
        """Give a report, and wait until another for the same destination would start at once."""
        self.cycle(
            report_valid=1,
            report_destination=destination,
            report_cost=_packed(costs, COST_BITS),
            report_restart=restart,
        )
        self.wait(self._parameters.schedule.same_destination_interval - 1)

    def stimulus(self) -> Trace:
        """Return the cycles so far, and enough more for the last route to be counted."""
        parameters, formats = self._parameters, self._parameters.formats
        self.wait(parameters.schedule.lookup_latency + 2)
        widths = {"link_up": parameters.ports} | {
            f"{stream}_{name}": field.width
            for stream, layout in {"lookup": formats.lookup, "report": formats.report}.items()
            for name, field in layout
        }
        if parameters.flowlets:
            widths["queue_depth"] = formats.depths.size
        return {
            name: to_column((row.get(name, 0) for row in self._rows), widths.get(name, 1))
            for name in set().union(*self._rows)
        }


def _packed(values: Sequence[int], bits: int) -> int:
    return sum(value << bits * place for place, value in enumerate(values))
