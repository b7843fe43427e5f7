"""What the user chooses about a load balancer."""

from dataclasses import dataclass
from functools import cached_property

from amaranth.utils import ceil_log2

from ..parameters import ParameterError, number, option_name
from ..prng import LARGEST_SEED
from ..registers import RegisterMap, WithRegisters
from ..spp import SppParameters
from .formats import FLOWLET_BANKS, Formats
from .registers import balancer_map
from .schedule import Schedule

_LARGEST_CAM = 4
_FLOWLETS_PER_PORT = 64
_MAX_DEFAULT_FLOWLETS = 16384
_FLOWLET_DEFAULTS = {"gap_cycles": 1024, "depth_bits": 8}


@dataclass(frozen=True)
class BalancerParameters(WithRegisters):
    """Parameters of the load balancer."""

    ports: int = number(4, 1, 64, "Links to balance over.")
    destinations: int = number(
        8, 2, 4096, "Destinations (ECMP groups), each with a split of its own. A power of two."
    )
    tag_bits: int = number(8, 1, 256, "Width of the tag that a lookup passes on to its route.")
    flowlets: int = number(
        None,
        0,
        65536,
        "Entries of the flowlet table, which the destinations share equally: a power of two, or 0 "
        f"to leave the table out. By default, {_FLOWLETS_PER_PORT} for each port and destination, "
        f"up to {_MAX_DEFAULT_FLOWLETS} in all.",
    )
    gap_cycles: int = number(
        None,
        32,
        2**24,
        "Cycles for which a stream must be idle before it may change ports. To keep streams in "
        "order, give at least the largest difference between the ports' delays. "
        f"By default, {_FLOWLET_DEFAULTS['gap_cycles']}.",
    )
    depth_bits: int = number(
        None,
        1,
        16,
        "Width of each port's queue depth, in packets. "
        f"By default, {_FLOWLET_DEFAULTS['depth_bits']}.",
    )
    counter_bits: int = number(48, 4, 62, "Width of the counters, which stop at their maximum.")
    prng_seed: int = number(1, 1, LARGEST_SEED, "Seed of the random choices in learning.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_power_of_two("destinations", 1)
        if self.flowlets is None:
            ample = _FLOWLETS_PER_PORT * self.destinations << ceil_log2(self.ports)
            self._settle("flowlets", min(ample, _MAX_DEFAULT_FLOWLETS))
        if self.flowlets:
            self._require_power_of_two("flowlets", FLOWLET_BANKS * self.destinations)
        for name, default in _FLOWLET_DEFAULTS.items():
            if self.flowlets and getattr(self, name) is None:
                self._settle(name, default)
            elif not self.flowlets and getattr(self, name) is not None:
                raise ParameterError(
                    f"{option_name(name)} applies only to flowlets, but --flowlets is 0; "
                    "leave out one of the two."
                )

    def _require_power_of_two(self, name: str, least: int) -> None:
        value, option = getattr(self, name), option_name(name)
        if value != (next_size := max(least, 1 << ceil_log2(value))):
            bound = f", and at least {least // self.destinations} for each destination"
            raise ParameterError(
                f"{option} is {value}, but it must be a power of two{bound * (value < least)}; "
                f"give {option} {next_size}."
            )

    @cached_property
    def processor(self) -> SppParameters:
        """The smart packet processor inside, which has an entry for every destination.

        Keys that count up fill a hashed table evenly, so no destination is ever evicted. One lane
        is enough, because rewards for the same key cannot follow each other closely anyway.
        """
        return SppParameters(
            ports=self.ports,
            entries=self.destinations,
            key_bits=ceil_log2(self.destinations),
            lanes=1,
            table="cam" if self.destinations <= _LARGEST_CAM else "hashed",
            counter_bits=4,
            prng_seed=self.prng_seed,
        )

    @cached_property
    def formats(self) -> Formats:
        return Formats(self)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self)

    @cached_property
    def register_map(self) -> RegisterMap:
        return balancer_map(self)

    @property
    def timing(self) -> dict[str, int]:
        schedule = self.schedule
        flowlets = {"placement_lag": schedule.placement_lag} if self.flowlets else {}
        return {
            "lookup_interval": 1,
            "lookup_latency": schedule.lookup_latency,
            **flowlets,
            "report_interval": schedule.report_interval,
            "same_destination_interval": schedule.same_destination_interval,
            "summary_latency": schedule.summary_latency,
            "lookups_after_reset": schedule.clearing_flowlets,
            "clear_after_reset": schedule.clearing,
        }
