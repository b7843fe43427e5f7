"""What the user chooses about a training run."""

from dataclasses import dataclass, fields

from ...hdl.array.parameters import ArrayParameters
from ...hdl.parameters import ParameterError, choice, number
from ...hdl.prng import LARGEST_SEED
from ..study.fields import real, settle_reals

MOST_PATTERNS = 10_000_000


@dataclass(frozen=True)
class TrainParameters(ArrayParameters):
    """The chip, and how it is taught and tested."""

    error_seed: int = number(
        None, 1, LARGEST_SEED, "Seed of the injected errors. By default it follows --seed."
    )
    cycles: int = number(10_000, 0, MOST_PATTERNS, "Learning cycles, of one pattern each.")
    tests: int = number(20_000, 1, MOST_PATTERNS, "Fresh patterns on which the array is scored.")
    density: float = real(0, 1, "The chance that an input is 1. Default 0.3.")
    target: str = choice(
        "balanced",
        ("balanced", "nearest", "arbitrary"),
        "Which optimal answer is taught. Balanced is nearest, and evens out ties.",
    )
    first: str = choice("biases", ("biases", "all"), "What learns in the first half of the cycles.")
    start: str = choice("built-in", ("built-in", "random"), "The weights before learning.")
    seed: int = number(1, 0, LARGEST_SEED, "Seed of the patterns, and of the injected errors.")
    engine: str = choice("model", ("model", "rtl"), "The array's model, or its compiled RTL.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.density is None:
            self._settle("density", 0.3)
        settle_reals(self)
        if self.weights is not None and self.start == "random":
            raise ParameterError("--start random would discard --weights; leave out one of them.")

    def _defaults(self) -> dict[str, int]:
        return super()._defaults() | {"error_seed": self.seed or LARGEST_SEED}

    @property
    def chip(self) -> ArrayParameters:
        return ArrayParameters(**{f.name: getattr(self, f.name) for f in fields(ArrayParameters)})
