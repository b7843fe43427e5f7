"""Checked parameters: one description for the RTL, the model, the options and the datasheet."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from .errors import NeuroswitchError


class ParameterError(NeuroswitchError, ValueError):
    """A core cannot be built with these parameters."""


def number(default: int | None, low: int, high: int, help: str) -> Any:
    """A whole-number field. A default of None is derived from the other fields."""
    return field(default=default, metadata={"help": help, "range": (low, high)})


def choice(default: str | None, choices: tuple[str, ...], help: str) -> Any:
    """A field that takes one of a few names. A default of None is derived from the others."""
    return field(default=default, metadata={"help": help, "choices": choices})


def flag(help: str) -> Any:
    """A field that is off unless it is asked for by name."""
    return field(default=False, kw_only=True, metadata={"help": help})


def document(reader: str, help: str) -> Any:
    """A field that is given as data in Python, and as a file on the command line.

    `reader` is the `module:function` that turns the file's path into that data.
    """
    return field(default=None, metadata={"help": help, "reader": reader})


def option_name(field_name: str) -> str:
    """The command-line spelling of a field."""
    return "--" + field_name.replace("_", "-")


def checked_whole(option: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not (isinstance(value, Integral) and low <= int(value) <= high):
        raise ParameterError(
            f"{option} is {value!r:.60}; give a whole number from {low} to {high}."
        )
    return int(value)


@dataclass(frozen=True)
class Parameters:
    """Base of every core's parameters. After construction None means “does not apply”."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, option = getattr(self, spec.name), option_name(spec.name)
            if value is None and spec.default is None:
                continue
            if "range" in spec.metadata:
                self._settle(spec.name, checked_whole(option, value, *spec.metadata["range"]))
            elif spec.default is False and not isinstance(value, bool):
                raise ParameterError(f"{option} is {value!r}; give True or False.")
            elif "choices" in spec.metadata:
                choices = spec.metadata["choices"]
                if str(value).lower() not in choices:
                    raise ParameterError(
                        f"{option} is {value!r}; give one of: {', '.join(choices)}."
                    )
                self._settle(spec.name, str(value).lower())

    @classmethod
    def most(cls, name: str) -> int:
        """The top of a numeric field's range."""
        return cls.__dataclass_fields__[name].metadata["range"][1]

    def _settle(self, name: str, value: object) -> None:
        """Set a field during construction."""
        object.__setattr__(self, name, value)

    def summary(self) -> dict[str, Any]:
        """The fields that apply and the flags that are on. A document is only identified."""
        values = {}
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is None or (value is False and spec.default is False):
                continue
            if "reader" in spec.metadata:
                digest = hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
                value = f"({len(value)} rows, in the manifest; digest {digest})"
            values[spec.name] = value
        return values

    @property
    def timing(self) -> dict[str, int]:
        """The core's cycle counts, by name."""
        raise NotImplementedError
