"""The further loads at which a study runs for its curve."""

from collections.abc import Iterable
from itertools import islice

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.study.fields import checked_real

MOST_LOADS = 100


def loads_between(loads: Iterable[float], least: float, most: float) -> list[float]:
    if isinstance(loads, str) or not isinstance(loads, Iterable):
        raise ParameterError(f"loads is {loads!r}; give a list of numbers, as in [0.5, 0.7].")
    if len(loads := list(islice(loads, MOST_LOADS + 1))) > MOST_LOADS:
        raise ParameterError(f"There are too many --loads; give at most {MOST_LOADS}.")
    return [checked_real("One of --loads", load, least, most) for load in loads]
