"""Any core's registers, by name."""

from numbers import Integral
from typing import Any, ClassVar

from ...fpga.checks import checked_bits
from ...hdl.errors import NeuroswitchError
from ...hdl.parameters import Parameters
from ...hdl.registers import Kind, Register, RegisterMap, register_map
from ...hdl.registers.description import WORD_BITS, word_of
from .bus import Bus


class RegisterError(NeuroswitchError, ValueError):
    """A driver does not match its core, or was asked for what the core cannot do."""


def required_map(parameters: Parameters) -> RegisterMap:
    if (registers := register_map(parameters)) is None:
        raise RegisterError("These parameters give a core with no registers; add --registers.")
    return registers


def checked(name: str, value: int, most: int) -> int:
    return checked_bits(name, value, 0, most, RegisterError)


class Driver:
    """Checks that `bus` leads to a core with these parameters' registers. Not for two threads."""

    TAG: ClassVar[str | None] = None
    """Of the one kind of core that it drives."""

    def __init__(self, parameters: Parameters, bus: Bus) -> None:
        self.parameters, self.bus, self.map = parameters, bus, required_map(parameters)
        if self.TAG not in (None, self.map.tag):
            raise RegisterError(
                f"{type(self).__name__} is not for the core of {type(parameters).__name__}; "
                'use driver_for, or give a router forwarding="source" to reach its table.'
            )
        for name, fault in {
            "identity": f"is not {self.map.tag}; check the base address and the kind of core",
            "version": "is another version of neuroswitch's; generate the core again",
            "layout": "is that of other parameters; give the ones that the core was made with",
        }.items():
            if (found := self.read(name)) != self.map[name].reset:
                raise RegisterError(f"The core's {name} reads {found:#010x}, which {fault}.")

    def read(self, name: str, *index: int) -> int:
        """A register, or one element of an array. A wide counter is read consistently."""
        register = self._find(name, index)
        return sum(
            self.bus.read(register.address_of(index, word)) << WORD_BITS * word
            for word in range(register.words)
        )

    def write(self, name: str, value: int, *index: int) -> None:
        register = self._find(name, index)
        if not (register.kind.stored or register.kind.acts):
            raise RegisterError(f"The register {name} can only be read.")
        value = checked(name, value, register.largest)
        for word in range(register.words):
            self.bus.write(register.address_of(index, word), word_of(value, word))

    def read_array(self, name: str, *index: int) -> Any:
        """Every element, as nested lists."""
        shape = self._find(name).shape
        if len(index) >= len(shape):
            return self.read(name, *index)
        return [self.read_array(name, *index, i) for i in range(shape[len(index)])]

    def read_fields(self, name: str, *index: int) -> dict[str, int]:
        word = self.read(name, *index)
        return {f.name: word >> f.low & (1 << f.bits) - 1 for f in self.map[name].fields}

    def write_fields(self, name: str, *index: int, **values: int) -> None:
        fields = self._find(name, index).fields
        if not fields:
            raise RegisterError(f"{name} has no fields; use write.")
        if values.keys() != {field.name for field in fields}:
            raise RegisterError(f"{name} has the fields {[field.name for field in fields]}.")
        word = sum(checked(f.name, values[f.name], 2**f.bits - 1) << f.low for f in fields)
        self.write(name, word, *index)

    def counters(self) -> dict[str, Any]:
        """Each counter by name, with a list for one that counts for each port."""
        return {r.name: self.read_array(r.name) for r in self.map if r.kind is Kind.COUNTER}

    def clear_counters(self) -> None:
        self.write("clear_counters", 1)

    def _find(self, name: str, index: tuple[int, ...] | None = None) -> Register:
        if name not in self.map:
            known = ", ".join(register.name for register in self.map)
            raise RegisterError(f"There is no register {name!r}; give one of: {known}.")
        shape = self.map[name].shape
        inside = (
            isinstance(i, Integral) and 0 <= i < n for i, n in zip(index or (), shape, strict=True)
        )
        if index is not None and not (len(index) == len(shape) and all(inside)):
            wanted = " and ".join(f"an index from 0 to {size - 1}" for size in shape) or "no index"
            raise RegisterError(f"{name} takes {wanted}, not {list(index)}.")
        return self.map[name]
