"""Kinds of parameter that studies have and cores do not."""

from dataclasses import field, fields
from numbers import Real
from typing import Any

from ...hdl.parameters import ParameterError, Parameters, option_name


def real(low: float, high: float, help: str) -> Any:
    """A real-valued field, which `settle_reals` checks. Its default is derived from the others."""
    text = f"{help} [{low:g} to {high:g}]"
    return field(default=None, metadata={"help": text, "real_range": (low, high)})


def borrowed(core: type[Parameters], name: str) -> Any:
    """A core's field, with its help and limits. Left out, it is for the core to settle."""
    return field(default=None, metadata=core.__dataclass_fields__[name].metadata)


def settle_reals(parameters: Parameters) -> None:
    for spec in fields(parameters):
        value = getattr(parameters, spec.name)
        if value is not None and "real_range" in spec.metadata:
            checked = checked_real(option_name(spec.name), value, *spec.metadata["real_range"])
            object.__setattr__(parameters, spec.name, checked)


def checked_real(option: str, value: Any, low: float, high: float) -> float:
    is_real: bool = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_real and low <= value <= high):
        raise ParameterError(f"{option} is {value!r:.60}; give a number from {low:g} to {high:g}.")
    return float(value)
