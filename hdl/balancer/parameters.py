"""What the user chooses about a load balancer."""

from dataclasses import dataclass
from functools import cached_property

from amaranth.utils import ceil_log2

from ..parameters import ParameterError, Parameters, number, option_name
from ..prng import LARGEST_SEED
from ..spp import SppParameters
from .formats import Formats
from .schedule import Schedule

_LARGEST_CAM = 4


@dataclass(frozen=True)
class BalancerParameters(Parameters):
    """Parameters of the load balancer."""

    ports: int = number(4, 1, 64, "Links to balance over.")
    destinations: int = number(
        16, 2, 4096, "Destinations (ECMP groups), each with a split of its own. A power of two."
    )
    tag_bits: int = number(8, 1, 256, "Width of the tag that a lookup passes on to its route.")
    flowlets: int = number(0, 0, 0, "Entries of the flowlet table. 0 leaves the table out.")
    counter_bits: int = number(48, 4, 62, "Width of the counters, which stop at their maximum.")
    prng_seed: int = number(1, 1, LARGEST_SEED, "Seed of the random choices in learning.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_power_of_two("destinations")

    def _require_power_of_two(self, name: str) -> None:
        value = getattr(self, name)
        if value != (next_size := 1 << ceil_log2(value)):
            option = option_name(name)
            raise ParameterError(
                f"{option} is {value}, but it must be a power of two; give {option} {next_size}."
            )

    @cached_property
    def processor(self) -> SppParameters:
        """The smart packet processor inside, which has an entry for every destination.

        Keys that count up fill a hashed table evenly, so no destination is ever evicted.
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

    @property
    def timing(self) -> dict[str, int]:
        schedule = self.schedule
        return {
            "lookup_interval": 1,
            "lookup_latency": schedule.lookup_latency,
            "report_interval": schedule.report_interval,
            "same_destination_interval": schedule.same_destination_interval,
            "summary_latency": schedule.summary_latency,
            "clear_after_reset": schedule.clearing,
        }
